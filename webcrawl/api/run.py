"""A stored run, read as the exports read it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from webcrawl.analysis.audit.kinds import Selection
from webcrawl.analysis.audit.problems import find_problems
from webcrawl.analysis.audit.twins import without_twins
from webcrawl.analysis.crawls import open_crawl
from webcrawl.analysis.exports.corpus import Corpus
from webcrawl.analysis.exports.links import link_rows
from webcrawl.analysis.exports.pages import page_table
from webcrawl.analysis.graph import Graph
from webcrawl.analysis.summary import summarize
from webcrawl.store import runs
from webcrawl.store.database import Database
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
        return self._rows(lambda db, run: link_rows(Graph(db, run, fetched_only=True)))

    def pages(self) -> _Rows:
        return self._rows(lambda db, run: page_table(Graph(db, run))[1])

    def problems(self, checks: Iterable[str] = ()) -> _Rows:
        chosen = Selection([checks] if isinstance(checks, str) else checks).checks

        def read(db: Database, run: runs.Run) -> Iterable[Any]:
            return without_twins(find_problems(graph := Graph(db, run), chosen), graph)

        return self._rows(read)

    def documents(self) -> _Rows:
        return self._rows(lambda db, run: Corpus(db, run, sample="", top=None).rows())

    def items(self) -> _Rows:
        return self._rows(lambda db, run: RunReader(db, run.id).items())

    def _rows(self, read: Callable[[Database, runs.Run], Iterable[Any]]) -> _Rows:
        crawl = open_crawl(self._crawl, self._store)
        with closing(crawl.db):
            for row in read(crawl.db, crawl.run(self.summary["run"])):
                yield msgspec.to_builtins(row) if isinstance(row, msgspec.Struct) else row


def load(
    crawl: str | PathLike[str] | None = None, *, run: int | None = None, store: str | None = None
) -> Run:
    """`crawl` is a crawl's folder, name or start URL. `run` is the newest unless it is given."""
    stored = open_crawl(str(crawl) if crawl else None, store)
    with closing(stored.db) as db:
        found = stored.run(run)
        scope = runs.Runs(db).scope(found)
        summary = summarize(found, read_totals(db, found.id, scope.covers))
    return Run(stored.name if store else str(Path(stored.name).absolute()), store, summary)
