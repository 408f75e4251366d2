"""Writes what was fetched, and reads it back for a resumed run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import msgspec

from webcrawl.items import Link, Page
from webcrawl.store.database import Database
from webcrawl.store.entries import REQUEST, Entry, Previous, Route
from webcrawl.store.history import ChangeHistory
from webcrawl.store.packing import decode_links
from webcrawl.store.versions import Version, Versions, unpack

ACCEPTED = "accepted"  # the verdict on a corpus document; any other is the name of a filter


CALLBACK_RAISED = "its callback raised"


@dataclass(slots=True)
class Output:
    """What a user's code made of one response. It is committed with the page."""

    items: list[bytes] = field(default_factory=list)  # packed, as they left the pipelines
    requests: list[Entry] = field(default_factory=list)  # with their URLs as they were given
    shaped: Page | None = None  # the page as it left the pipelines, which is not stored
    has_raised: bool = False

    @property
    def packed_items(self) -> bytes | None:
        return msgspec.msgpack.encode(self.items) if self.items and not self.has_raised else None


@dataclass(slots=True)
class Result:
    """A page that waits for its commit. It holds its links only packed, as keeping them as objects costs 3%."""

    entry: Entry
    facts: Page  # without its links
    version: Version
    previous: Previous | None
    checked: float
    asked: bool = True  # False if it was not due, and the stored version stands in
    position: int = 0
    output: Output | None = None

    def whole_page(self) -> Page:
        return replace(self.facts, links=decode_links(self.version.links, Link))


class Results:
    def __init__(self, db: Database, run: int, worker: str | None = None) -> None:
        self._db = db
        self._run = run
        self._worker = worker
        self.versions = Versions(db)

    def settle(self, results: Sequence[Result]) -> None:
        digests = self.versions.digests(r.previous.version for r in results if r.previous)
        ids = {
            r.entry.id: r.previous.version
            for r in results
            if r.previous and digests[r.previous.version] == r.version.digest
        }
        new = [r for r in results if r.entry.id not in ids]
        ids.update(zip((r.entry.id for r in new), self.versions.add([r.version for r in new]), strict=True))
        self._db.many(
            "UPDATE visits SET outcome = ?, detail = ?, host = NULL, original = '', request = NULL, items = ?,"
            " version = ?, position = ?, checked = ?, worker = ?, verdict = ?, likeness = ?, milliseconds = ?"
            " WHERE run = ? AND url = ?",
            [
                (
                    r.facts.outcome,
                    CALLBACK_RAISED if r.output and r.output.has_raised else "",
                    r.output and r.output.packed_items,
                    ids[r.entry.id],
                    r.position,
                    int(r.checked),
                    self._worker,
                    r.facts.verdict,
                    r.facts.likeness or None,
                    None if r.facts.seconds is None else round(1000 * r.facts.seconds),
                    self._run,
                    r.entry.id,
                )
                for r in results
            ],
        )
        history = ChangeHistory(self._db, self._run)
        for r in (r for r in results if r.asked and r.entry.route != REQUEST):
            version, changed, last = ids[r.entry.id], False, r.previous.checked if r.previous else None
            if r.previous and r.previous.version != version:
                changed = r.whole_page().differs_from(self.versions.page(r.facts.url, r.previous.version))
            history.observe(
                r.entry.id,
                r.facts,
                version,
                links=r.version.link_count,
                checked=r.checked,
                last=last,
                changed=changed,
            )
        history.save()

    def replay(self, *, with_text: bool = False) -> Iterator[tuple[Page, int, Route, list[bytes]]]:
        """What this worker has committed, in that order: each page with its position, route and items."""
        order = "SELECT url FROM visits WHERE run = ? AND position > 0 AND coalesce(worker, '') = ? ORDER BY position"
        ids = [id_ for (id_,) in self._db.query(order, self._run, self._worker or "")]
        for start in range(0, len(ids), 200):
            for position, via, verdict, items, url, *parts in self._db.query(
                f"SELECT v.position, v.via, v.verdict, v.items, u.url, p.facts, p.links{', p.content' * with_text}"
                " FROM visits v JOIN urls u ON u.id = v.url JOIN versions p ON p.id = v.version"
                " WHERE v.run = ? AND v.url IN LIST ORDER BY v.position",
                *(self._run, ids[start : start + 200]),
            ):
                page = unpack(url, *parts)
                page.verdict = verdict
                yield page, position, Route(via), msgspec.msgpack.decode(items) if items else []
