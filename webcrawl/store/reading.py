"""Reads a run for analysis."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from webcrawl.items import Link, Page
from webcrawl.store.database import Database
from webcrawl.store.entries import Route, Via
from webcrawl.store.results import ACCEPTED
from webcrawl.store.values import unpack_value
from webcrawl.store.versions import decode_links, unpack


@dataclass(slots=True)
class Visit:
    """One URL in one run. Its links stay packed until they are asked for."""

    page: Page  # without links or text
    route: Route
    score: float
    version: int | None
    checked: int | None
    verdict: str | None
    packed_links: bytes | None

    @property
    def links(self) -> list[Link]:
        return decode_links(self.packed_links) if self.packed_links else []


class RunReader:
    def __init__(self, db: Database, run: int) -> None:
        self._db = db
        self._run = run

    def visits(self, *, fetched_only: bool = False) -> Iterator[Visit]:
        after, join = 0, "JOIN" if fetched_only else "LEFT JOIN"
        while rows := self._db.query(
            "SELECT v.url, u.url, v.outcome, v.detail, p.facts, v.milliseconds, v.via, v.depth, v.score,"
            " v.version, v.checked, v.verdict, p.links FROM visits v JOIN urls u ON u.id = v.url"
            f" {join} versions p ON p.id = v.version WHERE v.run = ? AND v.url > ?"
            f" AND v.via <> {Via.REQUEST} ORDER BY v.url LIMIT 5000",
            self._run,
            after,
        ):
            for _, url, outcome, detail, facts, milliseconds, via, depth, *rest in rows:
                page = unpack(url, facts) if facts else Page(url, detail=detail)
                page.outcome, page.seconds = outcome, None if milliseconds is None else milliseconds / 1000
                yield Visit(page, Route(via, depth), *rest)
            after = rows[-1][0]

    def outcomes(self) -> dict[str, str]:
        """By URL."""
        sql = "SELECT u.url, v.outcome FROM visits v JOIN urls u ON u.id = v.url WHERE v.run = ?"
        return dict(self._db.query(sql, self._run))

    def has_pages(self) -> bool:
        sql = "SELECT 1 FROM visits WHERE run = ? AND outcome = 'ok' AND via NOT IN (?, ?) LIMIT 1"
        return bool(self._db.query(sql, self._run, Via.SITEMAP, Via.REQUEST))

    def items(self) -> Iterator[Any]:
        """A spider's own, as dicts, in the order in which they were committed."""
        order = "SELECT url FROM visits WHERE run = ? AND items IS NOT NULL ORDER BY position"
        for (id_,) in self._db.query(order, self._run):
            packed = self._db.value("SELECT items FROM visits WHERE run = ? AND url = ?", self._run, id_)
            yield from (unpack_value(item, as_dicts=True) for item in msgspec.msgpack.decode(packed))

    def documents(self) -> list[tuple[str, int, int, float]]:
        """URL, version, time checked and score of each accepted page, by URL."""
        sql = "SELECT u.url, v.version, v.checked, v.score FROM visits v JOIN urls u ON u.id = v.url"
        return sorted(self._db.query(f"{sql} WHERE v.run = ? AND v.verdict = ?", self._run, ACCEPTED))
