"""The frontier and the seen set: a row of `visits` for every URL that a run has met.

A row has a `host` exactly while it is pending, which keeps the frontier's index small.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from webcrawl.entries import CHECK, LAST, TOO_DEEP, Entry, Previous, Waiting, Window
from webcrawl.store.database import Database, Row
from webcrawl.urls.hosts import host_of

_ENTRY = (
    "u.url, v.reach, v.outcome, v.detail, v.score, v.spelling, v.rule, v.hops, v.suspicion, v.streak, v.url"
)
_IN_WINDOW = f"(v.reach <= ? OR v.reach = {CHECK}) AND (v.score > ? OR v.reach = {CHECK})"
_CHUNK = 5000


@dataclass
class Change:
    """What a set of offers did."""

    waiting: int = 0  # how many more URLs are pending
    best: dict[str, float] = field(default_factory=dict)  # host: best score among its new or raised URLs
    nearer: list[tuple[Entry, int, int]] = field(default_factory=list)  # fetched: entry, old reach, version

    def note(self, host: str, score: float) -> None:
        self.best[host] = max(score, self.best.get(host, score))


class Queue:
    def __init__(self, db: Database, run: int) -> None:
        self._db = db
        self._run = run

    def offer(self, offers: Iterable[Entry], change: Change) -> None:
        """Add URLs, and lower the reach or raise the score of known ones."""
        merged: dict[str, Entry] = {}
        for offer in offers:
            other = merged.setdefault(offer.url, offer)
            if other is not offer:
                merged[offer.url] = _better(other, offer) or other
        urls = list(merged)
        for start in range(0, len(urls), _CHUNK):
            self._offer({url: merged[url] for url in urls[start : start + _CHUNK]}, change)

    def _offer(self, offers: dict[str, Entry], change: Change) -> None:
        known = self._db.query(
            f"SELECT {_ENTRY}, v.version, u.id FROM urls u"
            " LEFT JOIN visits v ON v.run = ? AND v.url = u.id WHERE u.url IN LIST",
            self._run,
            list(offers),
        )
        changed = []
        for *columns, version, id_ in known:
            if columns[1] is None:  # met in another run only
                offers[columns[0]].id = id_
                continue
            old = Entry(*columns)
            new = _better(old, offers.pop(old.url))
            if new is None:
                continue
            if version is not None and old.outcome != "pending":
                if new.reach == old.reach:
                    continue
                new.outcome, new.detail, new.score = old.outcome, old.detail, old.score
                change.nearer.append((new, old.reach, version))
            change.waiting += (new.outcome == "pending") - (old.outcome == "pending")
            changed.append((*self._columns(new, change), self._run, id_))
        self._db.many(
            "UPDATE visits SET reach = ?, outcome = ?, detail = ?, host = ?, score = ?, spelling = ?,"
            " rule = ?, hops = ?, suspicion = ?, streak = ? WHERE run = ? AND url = ?",
            changed,
        )
        if offers:
            self._insert(offers.values(), change)

    def _insert(self, offers: Collection[Entry], change: Change) -> None:
        unknown = [offer for offer in offers if not offer.id]
        for id_, offer in enumerate(unknown, self._db.next_id("urls")):
            offer.id = id_
        self._db.many("INSERT INTO urls VALUES (?, ?)", [(offer.id, offer.url) for offer in unknown])
        self._db.many(
            "INSERT INTO visits (run, url, reach, outcome, detail, host, score, spelling, rule, hops,"
            " suspicion, streak) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(self._run, offer.id, *self._columns(offer, change)) for offer in offers],
        )
        change.waiting += sum(offer.outcome == "pending" for offer in offers)

    def _columns(self, e: Entry, change: Change) -> Row:
        host = host_of(e.url) if e.outcome == "pending" else None
        if host:
            change.note(host, e.score)
        return e.reach, e.outcome, e.detail, host, e.score, e.spelling, e.rule, e.hops, e.suspicion, e.streak

    def refuse(self, entries: Sequence[Entry]) -> None:
        """Give pending URLs the outcome that their entries now have, with no request made."""
        self._db.many(
            "UPDATE visits SET outcome = ?, detail = ?, host = NULL, spelling = '',"
            f" reach = CASE WHEN ? > {TOO_DEEP} THEN ? ELSE reach END WHERE run = ? AND url = ?",
            [(e.outcome, e.detail, e.reach, e.reach, self._run, e.id) for e in entries],
        )

    def postpone(self, entries: Sequence[Entry]) -> None:
        self._db.many(
            "UPDATE visits SET detail = ?, score = ? WHERE run = ? AND url = ? AND host IS NOT NULL",
            [(e.detail, LAST, self._run, e.id) for e in entries],
        )

    def again(self, entry: Entry, change: Change) -> None:
        """Make a fetched URL pending once more. It keeps its version until it has another."""
        host = host_of(entry.url)
        if self._db.query(
            "UPDATE visits SET outcome = 'pending', host = ?, spelling = ?"
            " WHERE run = ? AND url = ? AND host IS NULL RETURNING url",
            host,
            entry.spelling,
            self._run,
            entry.id,
        ):
            change.waiting += 1
            change.note(host, entry.score)

    def entries(self, ids: list[int]) -> dict[int, Entry]:
        rows = self._db.query(
            f"SELECT {_ENTRY} FROM visits v JOIN urls u ON u.id = v.url WHERE v.run = ? AND v.url IN LIST",
            self._run,
            ids,
        )
        return {row[-1]: Entry(*row) for row in rows}

    def best(self, host: str, window: Window, limit: int) -> list[Waiting]:
        rows = self._db.query(
            f"SELECT {_ENTRY}, v.version,"
            " h.version, h.reading, h.etag, h.last_modified, h.checked, h.failed, h.planned_for"
            " FROM visits v JOIN urls u ON u.id = v.url LEFT JOIN history h ON h.url = v.url"
            f" WHERE v.run = ? AND v.host = ? AND {_IN_WINDOW} ORDER BY v.score DESC, v.reach, v.url LIMIT ?",
            self._run,
            host,
            window.max_depth,
            window.min_score,
            limit,
        )
        return [Waiting(Entry(*row[:11]), Previous(*row[12:]) if row[12] else None, row[11]) for row in rows]

    def hosts(self, window: Window) -> list[str]:
        """The hosts with work. It skips from host to host along the index, whatever waits on each."""
        rows = self._db.query(
            "WITH RECURSIVE found (host) AS ("
            " SELECT min(host) FROM visits WHERE run = ? AND host IS NOT NULL"
            " UNION ALL SELECT (SELECT min(host) FROM visits WHERE run = ? AND host > found.host)"
            " FROM found WHERE found.host IS NOT NULL)"
            " SELECT host FROM found WHERE EXISTS"
            f" (SELECT 1 FROM visits v WHERE v.run = ? AND v.host = found.host AND {_IN_WINDOW})",
            *[self._run] * 3,
            window.max_depth,
            window.min_score,
        )
        return [host for (host,) in rows]

    def shallowest(self) -> int | None:
        reach = self._db.value("SELECT min(reach) FROM visits WHERE run = ? AND host IS NOT NULL", self._run)
        return None if reach is None else max(int(reach), 0)

    def fetched(self, after: int, limit: int, outcome: str | None = None) -> list[tuple[Entry, int]]:
        """Entries that have a version, with that version, in order of id."""
        rows = self._db.query(
            f"SELECT {_ENTRY}, v.version FROM visits v JOIN urls u ON u.id = v.url WHERE v.run = ?"
            " AND v.url > ? AND v.version IS NOT NULL AND v.outcome = coalesce(?, v.outcome)"
            " ORDER BY v.url LIMIT ?",
            self._run,
            after,
            outcome,
            limit,
        )
        return [(Entry(*row[:-1]), row[-1]) for row in rows]

    def redirect(self, url: str) -> tuple[Entry, int] | None:
        rows = self._db.query(
            f"SELECT {_ENTRY}, v.version FROM urls u JOIN visits v ON v.run = ? AND v.url = u.id"
            " WHERE u.url = ? AND v.outcome = 'redirect'",
            self._run,
            url,
        )
        return (Entry(*rows[0][:-1]), rows[0][-1]) if rows else None

    def suspects(self) -> list[Row]:
        """URL, trap rule and likeness of what was fetched under suspicion, in the order of fetching."""
        return self._db.query(
            "SELECT u.url, v.suspicion, v.likeness FROM visits v JOIN urls u ON u.id = v.url WHERE v.run = ?"
            " AND v.version IS NOT NULL AND (v.suspicion <> '' OR v.likeness IS NOT NULL) ORDER BY v.position",
            self._run,
        )


def _better(old: Entry, offer: Entry) -> Entry | None:
    """The entry that results, or None if the offer adds nothing. The first spelling and rule stay."""
    if offer.reach < old.reach:
        if old.reach <= CHECK:
            offer.score = max(offer.score, old.score)
        if old.reach < CHECK:
            offer.rule = old.rule
        if old.outcome in ("pending", "too_deep"):
            offer.spelling = old.spelling
        return offer
    if old.outcome == offer.outcome == "pending" and offer.score > old.score:
        old.score = offer.score
        return old
    return None
