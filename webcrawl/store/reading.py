"""Reads a run for analysis."""

from array import array
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from webcrawl.items import Outcome, Page, Reason
from webcrawl.store.database import Database
from webcrawl.store.entries import Via
from webcrawl.store.results import ACCEPTED
from webcrawl.store.values import unpack_value
from webcrawl.store.versions import pages_where, unpack

_CHUNK = 500


class Visit(msgspec.Struct, gc=False):
    """One URL in one run, with what it answered still packed."""

    id: int
    outcome: Outcome
    via: int
    depth: int = 0
    detail: str = ""
    reason: Reason = Reason.NONE
    milliseconds: int | None = None
    version: int | None = None
    checked: int | None = None
    verdict: str | None = None
    facts: bytes | None = None
    links: bytes | None = None

    def page(self, url: str) -> Page:
        """Return the page without its text."""
        if not self.facts:
            return Page(url, self.outcome, detail=self.detail, reason=self.reason)
        page = unpack(url, self.facts, self.links or b"")
        page.outcome = self.outcome
        return page


class RunReader:
    def __init__(self, db: Database, run: int) -> None:
        self._db = db
        self._run = run

    def urls(self) -> tuple[list[str], Sequence[int]]:
        """Return the URLs of the graph in order, and the id of each."""
        ids: dict[str, int] = {}
        after = 0
        while rows := self._db.query(
            "SELECT u.url, v.url FROM visits v JOIN urls u ON u.id = v.url"
            f" WHERE v.run = ? AND v.url > ? AND v.via <> {Via.REQUEST} ORDER BY v.url LIMIT 10000",
            *(self._run, after),
        ):
            ids.update(rows)
            after = rows[-1][1]
        return (urls := sorted(ids)), array("q", map(ids.__getitem__, urls))

    def visits(self, ids: Sequence[int]) -> Iterator[Visit]:
        for start in range(0, len(ids), _CHUNK):
            rows = self._db.query(
                "SELECT v.url, v.outcome, v.via, v.depth, v.detail, v.reason, v.milliseconds, v.version, v.checked,"
                " v.verdict, p.facts, p.links FROM visits v LEFT JOIN versions p ON p.id = v.version"
                " WHERE v.run = ? AND v.url IN LIST",
                *(self._run, wanted := list(ids[start : start + _CHUNK])),
            )
            found = {row[0]: row for row in rows}
            yield from (Visit(*found[id_]) for id_ in wanted)

    def outcomes(self) -> dict[str, str]:
        """Return each URL's outcome."""
        sql = "SELECT u.url, v.outcome FROM visits v JOIN urls u ON u.id = v.url WHERE v.run = ?"
        return dict(self._db.query(sql, self._run))

    def old_addresses(self, earlier: int) -> list[str]:
        """Return the earlier run's pages that this one has not met, and whose text it has found at a new URL."""
        new = {text for _, text in self._texts_only_in(self._run, earlier)}
        return [url for url, text in self._texts_only_in(earlier, self._run) if text in new] if new else []

    def _texts_only_in(self, run: int, other: int) -> Iterator[tuple[str, int]]:
        """Yield the URL and the content's sum of each indexable page of one run that the other has not met."""
        is_new = "NOT EXISTS (SELECT 1 FROM visits o WHERE o.run = ? AND o.url = v.url)"
        for _, page in pages_where(
            self._db, run, f"v.outcome = 'ok' AND v.via = {Via.LINK} AND {is_new}", other
        ):
            # A query may hold a session or a time, so its page has not moved.
            if page.content_sum and not page.noindex and "?" not in page.url:
                yield page.url, page.content_sum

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
