"""Lists a crawl's runs, and drops old ones."""

from contextlib import ExitStack
from typing import Self

import msgspec
from msgspec.structs import astuple, replace

from webcrawl.analysis.crawls import connect, find_folder
from webcrawl.analysis.tables.cache import Cache
from webcrawl.analysis.wording import columns, timestamp, why_stopped
from webcrawl.store.folder import Folder
from webcrawl.store.runs import Run, Runs
from webcrawl.store.sqlite import FILE_NAME, SQLite


class RunRow(msgspec.Struct):
    run: int
    started: str
    seconds: float
    fetched: int
    links: int
    pending: int
    state: str
    reason: str

    @classmethod
    def of(cls, run: Run) -> Self:
        counts = run.tally.settled, run.tally.links, run.tally.waiting
        return cls(run.id, timestamp(run.started), round(run.elapsed, 2), *counts, run.state, run.reason)


def table(runs: list[Run]) -> list[str]:
    formats = ("", "", ",.1f", ",", ",", ",", "", "")
    shown = (replace(RunRow.of(run), reason=why_stopped(run.reason)) for run in runs)
    rows = [list(map(format, astuple(row), formats)) for row in shown]
    return columns([RunRow.__struct_fields__, *rows], right=(2, 3, 4, 5))


def drop_old_runs(typed: str | None, store: str | None, keep: int) -> int:
    """Returns how many were dropped."""
    with ExitStack() as stack:
        path = None if store else find_folder(typed)
        if path is None:
            _, db = connect(typed, str(store), write=True)
        else:
            folder = Folder(path)
            stack.callback(folder.release)
            db = SQLite(folder.path / FILE_NAME, write=True)
        stack.callback(db.close)
        with db.writing():
            runs = Runs(db).all()
            # A few bad nights must not push out the last good one.
            last_good = max((run.id for run in runs if run.state == "finished"), default=None)
            old = [run for run in runs[:-keep] if run.id != last_good]
            if old:
                Runs(db).drop([run.id for run in old])
        if old:
            db.compact()
    for run in old:
        Cache(path, run).drop()
    return len(old)
