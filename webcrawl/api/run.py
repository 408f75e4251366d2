"""A stored run, read as the exports read it."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from webcrawl.analysis.audit.kinds import AuditOptions, Selection
from webcrawl.analysis.audit.problems import find_problems, sorted_problems
from webcrawl.analysis.corpus import Corpus
from webcrawl.analysis.crawls import StoredCrawl, open_crawl
from webcrawl.analysis.summary import summarize
from webcrawl.analysis.tables.public import sorted_links, sorted_pages
from webcrawl.analysis.tables.queries import add_tables, blamed, run_query
from webcrawl.analysis.tables.session import Tables
from webcrawl.analysis.tables.sites import By, Sites
from webcrawl.output.duck import plain_failures
from webcrawl.store import runs
from webcrawl.store.reading import RunReader
from webcrawl.store.totals import read_totals

_Rows = Iterator[dict[str, Any]]


class Run:
    """Each iterator opens the store for itself, so a Run needs no closing and may go to any thread."""

    def __init__(self, crawl: str, store: str | None, summary: dict[str, Any]) -> None:
        self._crawl, self._store = crawl, store
        self.summary = summary

    def __repr__(self) -> str:
        return f"<Run {self.summary['run']} of {self._crawl}: {self.summary['pages']:,} pages>"

    def links(self) -> _Rows:
        with self._tables() as tables:
            yield from sorted_links(tables).dicts()

    def pages(self) -> _Rows:
        with self._tables() as tables:
            yield from sorted_pages(tables).dicts()

    def sites(self, by: By = "host") -> _Rows:
        if by not in ("host", "domain"):
            raise ValueError(f'by is "host" or "domain", and not {by!r}')
        return self._sites(by)

    def problems(self, checks: Iterable[str] = ()) -> _Rows:
        return self._problems(
            Selection(AuditOptions(checks=[checks] if isinstance(checks, str) else list(checks)))
        )

    def sql(self, query: str, *values: object) -> list[dict[str, Any]]:
        """Query the tables that `webcrawl sql` has. Each `?` stands for one of the values."""
        with self._tables() as tables:
            add_tables(tables, query, lambda _: find_problems(tables, Selection()))
            with blamed():
                return list(run_query(tables, query, *values).dicts())

    def documents(self) -> _Rows:
        with self._opened() as (crawl, run):
            yield from map(msgspec.to_builtins, Corpus(crawl.db, run).rows())

    def items(self) -> _Rows:
        with self._opened() as (crawl, run):
            yield from RunReader(crawl.db, run.id).items()

    def _sites(self, by: By) -> _Rows:
        with self._tables() as tables:
            yield from tables.table(f"FROM {Sites(tables, by).ranked}").dicts()

    def _problems(self, selection: Selection) -> _Rows:
        with self._tables() as tables:
            find_problems(tables, selection)
            yield from sorted_problems(tables).dicts()

    @contextmanager
    def _opened(self) -> Iterator[tuple[StoredCrawl, runs.Run]]:
        crawl = open_crawl(self._crawl, self._store)
        with closing(crawl.db):
            yield crawl, crawl.run(self.summary["run"])

    @contextmanager
    def _tables(self) -> Iterator[Tables]:
        with self._opened() as (crawl, run), plain_failures(), closing(Tables(crawl, run)) as tables:
            yield tables


def load(
    crawl: str | PathLike[str] | None = None, *, run: int | None = None, store: str | None = None
) -> Run:
    """`crawl` is a crawl's folder, name or start URL. `run` is the newest unless it is given."""
    stored = open_crawl(str(crawl) if crawl else None, store)
    with closing(stored.db) as db:
        found = stored.run(run)
        scope = runs.Runs(db).scope(found)
        summary = summarize(found, read_totals(db, found, scope.covers))
    return Run(stored.name if store else str(Path(stored.name).absolute()), store, summary)
