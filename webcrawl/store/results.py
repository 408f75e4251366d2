"""Writes what was fetched, and reads it back for a resumed run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from webcrawl.items import Page
from webcrawl.store.database import Database
from webcrawl.store.entries import Entry, Previous
from webcrawl.store.history import ChangeHistory
from webcrawl.store.versions import Version, Versions, unpack

ACCEPTED = "accepted"  # the verdict on a corpus document; any other is the name of a filter


@dataclass(slots=True)
class Result:
    entry: Entry
    page: Page
    version: Version
    previous: Previous | None
    checked: float
    asked: bool = True  # False if it was not due, and the stored version stands in
    position: int = 0


class Results:
    def __init__(self, db: Database, run: int, worker: str | None = None) -> None:
        self._db = db
        self._run = run
        self._worker = worker
        self._versions = Versions(db)

    def settle(self, results: Sequence[Result]) -> None:
        digests = self._versions.digests(r.previous.version for r in results if r.previous)
        ids = {
            r.entry.id: r.previous.version
            for r in results
            if r.previous and digests[r.previous.version] == r.version.digest
        }
        new = [r for r in results if r.entry.id not in ids]
        ids.update(zip((r.entry.id for r in new), self._versions.add([r.version for r in new]), strict=True))
        self._db.many(
            "UPDATE visits SET outcome = ?, detail = '', host = NULL, original = '', version = ?, position = ?,"
            " checked = ?, worker = ?, verdict = ?, likeness = ? WHERE run = ? AND url = ?",
            [
                (
                    *(r.page.outcome, ids[r.entry.id], r.position, int(r.checked), self._worker),
                    *(r.page.verdict, r.page.likeness or None, self._run, r.entry.id),
                )
                for r in results
            ],
        )
        history = ChangeHistory(self._db, self._run)
        for r in (r for r in results if r.asked):
            version, changed, last = ids[r.entry.id], False, r.previous.checked if r.previous else None
            if r.previous and r.previous.version != version:
                changed = r.page.differs_from(self._versions.page(r.page.url, r.previous.version))
            history.observe(r.entry.id, r.page, version, checked=r.checked, last=last, changed=changed)
        history.save()

    def replay(self) -> Iterator[tuple[Page, int]]:
        """The pages that this worker has committed, with their positions."""
        after = 0
        while rows := self._db.query(
            "SELECT v.url, u.url, p.facts, p.links, v.position FROM visits v JOIN urls u ON u.id = v.url"
            " JOIN versions p ON p.id = v.version WHERE v.run = ? AND v.url > ?"
            " AND coalesce(v.worker, '') = ? ORDER BY v.url LIMIT 200",
            self._run,
            after,
            self._worker or "",
        ):
            for _, url, facts, links, position in rows:
                yield unpack(url, facts, links), position
            after = rows[-1][0]
