"""Reads a run for analysis."""

from collections.abc import Iterator
from itertools import starmap
from typing import Any

import msgspec

from webcrawl.items import Outcome, Reason
from webcrawl.store.database import Database
from webcrawl.store.entries import Via
from webcrawl.store.results import ACCEPTED
from webcrawl.store.values import unpack_value


class Visit(msgspec.Struct, gc=False):
    """One URL in one run, with what it answered still packed."""

    id: int
    url: str
    outcome: Outcome
    detail: str
    reason: Reason
    milliseconds: int | None
    via: int
    depth: int
    version: int | None
    checked: int | None
    verdict: str | None
    facts: bytes | None
    links: bytes | None


class RunReader:
    def __init__(self, db: Database, run: int) -> None:
        self._db = db
        self._run = run

    def visits(self, *, fetched_only: bool = False) -> Iterator[Visit]:
        after, join = 0, "JOIN" if fetched_only else "LEFT JOIN"
        while rows := self._db.query(
            "SELECT v.url, u.url, v.outcome, v.detail, v.reason, v.milliseconds, v.via, v.depth, v.version, v.checked,"
            " v.verdict, p.facts, p.links FROM visits v JOIN urls u ON u.id = v.url"
            f" {join} versions p ON p.id = v.version WHERE v.run = ? AND v.url > ?"
            f" AND v.via <> {Via.REQUEST} ORDER BY v.url LIMIT 1000",
            self._run,
            after,
        ):
            yield from starmap(Visit, rows)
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
        order = "SELECT url FROM visits WHERE run = ? AND items IS NOT NULL ORDER BY position, url"
        for (id_,) in self._db.query(order, self._run):
            packed = self._db.value("SELECT items FROM visits WHERE run = ? AND url = ?", self._run, id_)
            yield from (unpack_value(item, as_dicts=True) for item in msgspec.msgpack.decode(packed))

    def documents(self) -> list[tuple[str, int, int, float]]:
        """URL, version, time checked and score of each accepted page, by URL."""
        sql = "SELECT u.url, v.version, v.checked, v.score FROM visits v JOIN urls u ON u.id = v.url"
        return sorted(self._db.query(f"{sql} WHERE v.run = ? AND v.verdict = ?", self._run, ACCEPTED))
