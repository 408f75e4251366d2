"""Finds the crawl and the run that the user means."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from webcrawl.errors import CrawlError, UsageError
from webcrawl.options.starts import crawl_name, requested
from webcrawl.store.database import Database
from webcrawl.store.folder import CRAWLS
from webcrawl.store.opening import connect_shared
from webcrawl.store.reading import RunReader
from webcrawl.store.runs import Run, Runs
from webcrawl.store.schema import FORMAT
from webcrawl.store.sqlite import FILE_NAME, SQLite, TemporaryCopy
from webcrawl.urls.resolve import from_address_bar

_HOW_TO_CRAWL = "Make one with `scrapy crawl site -a start_url=URL`"


@dataclass(frozen=True)
class StoredCrawl:
    """A store as it was when it was opened, whatever a running crawl adds."""

    name: str
    db: Database
    runs: list[Run]
    folder: Path | None  # a shared store has none

    def run(self, number: int | None) -> Run:
        if not self.runs:
            raise UsageError(f"{self.name} has no run yet. {_HOW_TO_CRAWL}.")
        if number is None:
            return self.runs[-1]
        for run in self.runs:
            if run.id == number:
                return run
        raise UsageError(f"{self.name} has no run {number}. Its runs are {_numbers(self.runs)}.")

    def run_with_pages(self, number: int | None) -> Run:
        run = self.run(number)
        if RunReader(self.db, run.id).has_pages():
            return run
        others = [other for other in self.runs if RunReader(self.db, other.id).has_pages()]
        remedy = f"Choose another with --run: {_numbers(others)}" if others else "Crawl again"
        raise CrawlError(f"run {run.id} of {self.name} has no pages; `export pages -` shows why. {remedy}.")

    def pair(self, old: int | None, new: int | None) -> tuple[Run | None, Run]:
        """Two runs to compare: unless they are named, the last two that finished."""
        if new is None:
            new = max((run.id for run in self.runs if run.state == "finished"), default=None)
        run = self.run(new)
        return self.finished_before(run) if old is None else self.run(old), run

    def finished_before(self, run: Run) -> Run | None:
        return next((r for r in reversed(self.runs) if r.id < run.id and r.state == "finished"), None)


def open_crawl(typed: str | None, store: str | None) -> StoredCrawl:
    folder: Path | None = None
    if store:
        name, db = connect(typed, store, write=False)
    else:
        name, db = str(folder := find_folder(typed)), SQLite(folder / FILE_NAME, write=False)
    db.snapshot()
    return StoredCrawl(name, db, Runs(db).all(), folder)


def find_folder(typed: str | None) -> Path:
    if typed:
        for folder in (Path(typed).expanduser(), *(CRAWLS / name for name in _names(typed))):
            with suppress(OSError):  # a URL may be too long for a path
                if (folder / FILE_NAME).is_file():
                    return folder
    folders = sorted(str(path.parent) for path in CRAWLS.glob(f"*/{FILE_NAME}"))
    return Path(_only(folders, typed, f"under {CRAWLS}/"))


def connect(typed: str | None, store: str, *, write: bool) -> tuple[str, Database]:
    db = connect_shared(store)
    known = db.crawls()
    meant = [name for name in _names(typed) if name in known] if typed else []
    name = meant[0] if meant else _only(known, typed, f"in {db.name}")
    db.enter(name, write=write)
    if db.format() == FORMAT:
        return name, db
    with closing(db):  # workers of the older version may still be using it
        return name, TemporaryCopy(db)


def _names(typed: str) -> list[str]:
    """What a crawl may be called, if `typed` is its name, its folder, its start file or its start URL."""
    names = [] if "://" in typed else [typed.removeprefix(f"{CRAWLS}/").rstrip("/")]
    with suppress(ValueError):
        names.append(crawl_name(requested(from_address_bar(typed))))
    return names


def _only(known: Sequence[str], typed: str | None, where: str) -> str:
    if len(known) == 1 and not typed:
        return known[0]
    # What stands before an @ may be a password.
    problem = f"there is no crawl {typed.rpartition('@')[2]}" if typed else f"there is no crawl {where}"
    if not known:
        raise UsageError(f"{problem}. {_HOW_TO_CRAWL}, or name its folder with --crawl.")
    if not typed:
        problem = f"there are {len(known)} crawls {where}"
    raise UsageError(f"{problem}. Choose one with --crawl: {', '.join(known)}")


def _numbers(runs: Sequence[Run]) -> str:
    numbers = [str(run.id) for run in runs]
    return ", ".join(numbers if len(numbers) <= 12 else [*numbers[:2], "...", *numbers[-8:]])
