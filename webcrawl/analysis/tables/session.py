"""One run's tables, open for queries."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from importlib.resources import files
from pathlib import Path
from secrets import token_hex
from typing import Any

import duckdb
import msgspec

from webcrawl.analysis.crawls import StoredCrawl
from webcrawl.analysis.tables.cache import Cache
from webcrawl.analysis.tables.graph import GraphLoader
from webcrawl.analysis.tables.parts import PARTS, load_part
from webcrawl.items import Page
from webcrawl.output.duck import Duck, Row, batched, fetch, literal
from webcrawl.output.table import Table
from webcrawl.store.builds import Build, read_build
from webcrawl.store.runs import Run
from webcrawl.store.versions import Versions

_SORTED_AT_A_TIME = 150_000  # edges
_LEAST_MEMORY = 220  # MB for DuckDB, and one more for each 5,000 URLs


class _Text(msgspec.Struct, gc=False):
    text: str


class Tables:
    def __init__(
        self,
        crawl: StoredCrawl,
        run: Run,
        *,
        accepted: Collection[int] = (),
        beside: "Tables | None" = None,
        as_last_known: bool = False,
    ) -> None:
        """`accepted` are statuses that count as working. `beside` is a later run that this one is compared with.

        With `as_last_known`, a URL that was unreachable has the verdict of the last run that knew.
        """
        self.crawl, self.db, self.run = crawl, crawl.db, run
        self.accepted: Collection[int] = beside.accepted if beside else accepted
        self.duck: Duck = beside.duck if beside else Duck(_LEAST_MEMORY + run.tally.settled // 5000)
        self.schema = "before" if beside else "main"
        self._cache = Cache(crawl.folder, run)
        self._parts: set[str] = set()
        self.duck.connection.execute(f"CREATE SCHEMA IF NOT EXISTS {self.schema}")
        views = files(__package__).joinpath("graph.sql").read_text(encoding="utf-8")
        graph = self._attach("graph", lambda new: GraphLoader(self.duck, self.db, run).load(new))
        self.execute(views.format(graph=graph, accepted=[0, *self.accepted], as_last_known=as_last_known))

    def close(self) -> None:
        """Close the database, which the runs beside this one share."""
        self.duck.close()

    @cached_property
    def build(self) -> Build | None:
        """The folder that the run has read, if any."""
        return read_build(self.db, self.run.id)

    @cached_property
    def has_html_pages(self) -> bool:
        return self.has("true", "html_pages")

    def cursor(self) -> duckdb.DuckDBPyConnection:
        """Each query that is read bit by bit needs its own."""
        return self.duck.cursor().execute(f"USE memory.{self.schema}")

    def execute(self, sql: str, *values: object) -> duckdb.DuckDBPyConnection:
        return self.cursor().execute(sql, values)

    def rows(self, sql: str, *values: object) -> Iterator[Row]:
        return fetch(self.execute(sql, *values))

    def value(self, sql: str, *values: object) -> Any:
        row = self.execute(sql, *values).fetchone()
        return row[0] if row else None

    def pairs(self, sql: str, *values: object) -> dict[Any, Any]:
        """Return the second column by the first."""
        return dict(self.execute(sql, *values).fetchall())

    def has(self, condition: str, among: str = "nodes") -> bool:
        return bool(self.value(f"SELECT true FROM {among} WHERE {condition} LIMIT 1"))

    def table(self, *pieces: str) -> Table:
        cursor = self.cursor()
        return Table(
            self.duck,
            cursor,
            [name for name, *_ in cursor.execute(f"DESCRIBE {pieces[0]}").fetchall()],
            pieces,
        )

    def keep(self, name: str, row_type: type[msgspec.Struct], rows: Iterable[msgspec.Struct]) -> None:
        """Make rows from Python a table that queries can name."""
        Table.of(self.duck, row_type, rows).store_as(f"memory.{self.schema}.{name}")

    def keep_texts(self, name: str, texts: Iterable[str]) -> None:
        """Make a table of one column, for a condition such as `url IN (FROM name)`."""
        self.keep(name, _Text, map(_Text, texts))

    def source_ranges(self, edges: int = _SORTED_AT_A_TIME) -> list[str]:
        """Return conditions that each choose about so many edges, in order. Sorting those needs little memory."""
        sums = f"SELECT id, sum(outlinks) OVER (ORDER BY id) // {edges} AS piece FROM nodes"
        ranges = self.rows(f"SELECT min(id), max(id) FROM ({sums}) GROUP BY piece ORDER BY piece")
        return [f"source BETWEEN {first} AND {last}" for first, last in ranges] or ["false"]

    def edge_rows(self, sql: str) -> Iterator[Row]:
        """Run a query over all the edges, a range of sources at a time. `{}` stands for the range's condition."""
        for sources in self.source_ranges():
            yield from self.rows(sql.format(sources))

    def pages(
        self, condition: str, among: str = "nodes", *, with_links: bool = True, with_text: bool = True
    ) -> Iterator[tuple[int, Page]]:
        """Yield the id and the whole page of each of these nodes, from the store."""
        sql = f"SELECT id, url, version, seconds FROM {among} WHERE version IS NOT NULL AND ({condition}) ORDER BY id"
        versions = Versions(self.db)
        for batch in batched(self.rows(sql), 50):
            wanted = [(url, version) for _, url, version, _ in batch]
            pages = versions.several(wanted, with_links=with_links, with_text=with_text)
            for (id_, _, _, seconds), page in zip(batch, pages, strict=True):
                page.seconds = seconds
                yield id_, page

    def need(self, *parts: str) -> None:
        """Make these tables of parts.py known to queries."""
        for part in parts:
            if part not in self._parts:
                self.execute(f"CREATE VIEW {part} AS FROM {self.cached(part, partial(load_part, part))}")
                self._parts.add(part)

    def leave_parts_empty(self) -> None:
        """For a look at their columns, which need not wait for their rows."""
        for part, (row_type, _) in PARTS.items():
            self.keep(part, row_type, ())
            self._parts.add(part)

    def cached(self, part: str, load: "Callable[[Tables], Table]") -> str:
        """Return the name of a table that is loaded only once for each run."""
        catalog = self._attach(part, lambda new: load(self).store_as(f"{new}.{part}"))
        return f"{catalog}.{part}"

    def _attach(self, part: str, fill: Callable[[str], None]) -> str:
        """`fill` is given the name of an empty database."""
        catalog, path = f"{self.schema}_{part}", self._cache.path(part)
        attach = f"ATTACH IF NOT EXISTS {literal(str(path))} AS {catalog} (READ_ONLY, TYPE duckdb)"
        for _ in range(3):  # another command may remove it just after it is built
            with suppress(duckdb.IOException, duckdb.SerializationException):  # it is missing, or damaged
                self.duck.connection.execute(attach)
                return catalog
            self._build(part, path, fill)
        self.duck.connection.execute(attach)
        return catalog

    def _build(self, part: str, path: Path, fill: Callable[[str], None]) -> None:
        """Build the file aside and rename it, so that no other command sees half of it."""
        staged, catalog = path.with_suffix(f".{token_hex(4)}.part"), f"new_{self.schema}_{part}"
        rows = 2048 if part in ("texts", "documents", "items") else 32_768  # that are compressed at a time
        self._cache.make_room(path.parent)
        try:
            self.duck.connection.execute(
                f"ATTACH {literal(str(staged))} AS {catalog} (TYPE duckdb, ROW_GROUP_SIZE {rows})"
            )
            fill(catalog)
            self.duck.connection.execute(f"CHECKPOINT {catalog}; DETACH {catalog}")
            with suppress(FileNotFoundError):  # the cache was deleted meanwhile
                staged.replace(path)
        finally:
            for leftover in (staged, Path(f"{staged}.wal")):
                leftover.unlink(missing_ok=True)
