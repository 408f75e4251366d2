"""Writes what was fetched, and reads it back for a resumed run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import msgspec

from webcrawl.items import Page, Reason
from webcrawl.store.database import Database
from webcrawl.store.entries import REQUEST, Entry, Previous, Route
from webcrawl.store.history import ChangeHistory
from webcrawl.store.packing import decode_links
from webcrawl.store.versions import Version, Versions, unpack

ACCEPTED = "accepted"  # the verdict on a corpus document; any other is the name of a filter


@dataclass(slots=True)
class Output:
    """What a user's code made of one response. It is committed with the page."""

    items: list[bytes] = field(default_factory=list)  # packed, as they left the pipelines
    requests: list[Entry] = field(default_factory=list)  # with their URLs as they were given
    is_dropped: bool = False  # a pipeline kept the page from the feeds
    shaped: Page | None = None  # the page as it left the pipelines, if they changed it; it is not stored
    has_raised: bool = False

    @property
    def kept_items(self) -> list[bytes]:
        """A callback that raised may have yielded only some of its items, so none of them counts."""
        return [] if self.has_raised else self.items


@dataclass(slots=True)
class Accepted:
    """A page that waits for its commit. It holds its links only packed, as keeping them as objects costs 3%."""

    entry: Entry
    facts: Page  # without its links
    version: Version
    previous: Previous | None
    checked: float
    asked: bool = True  # False if it was not due, and the stored version stands in
    position: int = 0
    output: Output = field(default_factory=Output)
    # The page as it was read, if limits, rules or middlewares have changed it since. A later 304 stands for this.
    as_read: tuple[Page, Version] | None = None

    def whole_page(self) -> Page:
        return replace(self.facts, links=decode_links(self.version.links))


class ResultTables:
    def __init__(self, db: Database, run: int, worker: str | None = None) -> None:
        self._db = db
        self._run = run
        self._worker = worker
        self.versions = Versions(db)

    def settle(self, pages: Sequence[Accepted]) -> None:
        ids = self._save_versions(pages)
        self._db.many(
            "UPDATE visits SET outcome = ?, detail = ?, reason = ?, host = NULL, original = '', request = NULL,"
            " items = ?, version = ?, position = ?, checked = ?, worker = ?, verdict = ?, likeness = ?,"
            " milliseconds = ? WHERE run = ? AND url = ?",
            [
                (
                    page.facts.outcome,
                    "its callback raised" if page.output.has_raised else "",
                    str(Reason.CALLBACK_RAISED) if page.output.has_raised else "",
                    msgspec.msgpack.encode(page.output.items) if page.output.kept_items else None,
                    ids[page.entry.id, page.version.digest],
                    page.position,
                    int(page.checked),
                    self._worker,
                    page.facts.verdict,
                    page.facts.likeness or None,
                    None if page.facts.seconds is None else round(1000 * page.facts.seconds),
                    self._run,
                    page.entry.id,
                )
                for page in pages
            ],
        )
        history = ChangeHistory(self._db, self._run)
        for page in pages:
            if page.asked and page.entry.route != REQUEST:
                facts, version = page.as_read or (page.facts, page.version)
                id_, previous = ids[page.entry.id, version.digest], page.previous
                changed = False
                if previous and previous.version != id_:
                    whole = replace(facts, links=decode_links(version.links))
                    changed = whole.differs_from(self.versions.page(facts.url, previous.version))
                history.observe(
                    page.entry.id,
                    facts,
                    id_,
                    links=version.link_count,
                    checked=page.checked,
                    last=previous.checked if previous else None,
                    changed=changed,
                )
        history.save()

    def _save_versions(self, pages: Sequence[Accepted]) -> dict[tuple[int, bytes], int]:
        """Return the id of each version, by its URL's id and its digest."""
        digests = self.versions.digests(page.previous.version for page in pages if page.previous)
        ids = {(p.entry.id, digests[p.previous.version]): p.previous.version for p in pages if p.previous}
        wanted = {(page.entry.id, page.version.digest): page.version for page in pages}
        wanted |= {(page.entry.id, page.as_read[1].digest): page.as_read[1] for page in pages if page.as_read}
        new = {key: version for key, version in wanted.items() if key not in ids}
        return ids | dict(zip(new, self.versions.add(list(new.values())), strict=True))

    def replay(self, *, with_text: bool = False) -> Iterator[tuple[Page, int, Route, list[bytes]]]:
        """What this worker has committed, in that order: each page with its position, route and items."""
        order = "SELECT url FROM visits WHERE run = ? AND position > 0 AND coalesce(worker, '') = ? ORDER BY position"
        ids = [id_ for (id_,) in self._db.query(order, self._run, self._worker or "")]
        content = "p.content" if with_text else "NULL"
        for start in range(0, len(ids), 200):
            for position, via, verdict, items, url, *parts in self._db.query(
                f"SELECT v.position, v.via, v.verdict, v.items, u.url, p.facts, p.links, {content}"
                " FROM visits v JOIN urls u ON u.id = v.url JOIN versions p ON p.id = v.version"
                " WHERE v.run = ? AND v.url IN LIST ORDER BY v.position",
                *(self._run, ids[start : start + 200]),
            ):
                page = unpack(url, *parts)
                page.verdict = verdict
                yield page, position, Route(via), msgspec.msgpack.decode(items) if items else []
