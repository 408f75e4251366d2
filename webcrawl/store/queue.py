"""The frontier and the seen set: a row of `visits` for every URL that a run has met.

A row has a `host` exactly while it is pending, which keeps the frontier's index small.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from webcrawl.items import Cause, Page, Reason
from webcrawl.store.database import Database, Row
from webcrawl.store.entries import CHECK, FILE, LAST, UNREACHED, Entry, Previous, Route, Via, Waiting, Window
from webcrawl.store.versions import unpack
from webcrawl.urls.hosts import host_of

_COLUMNS = ("via", "depth", *Entry.__struct_fields__[2:-1])  # all that follows its route, but for its id
_ENTRY = f"u.url, v.{', v.'.join(_COLUMNS)}, u.id"
_SIZE = len(_COLUMNS) + 2
_UPDATE = f"UPDATE visits SET {' = ?, '.join(_COLUMNS)} = ?, host = ? WHERE run = ? AND url = ?"
# As a join, each URL is one lookup. PostgreSQL would read all of a hash index for `url IN LIST`.
_GIVEN_URLS = "EACH TEXT AS given JOIN urls u ON u.url = given.value"
_FROM = "FROM visits v JOIN urls u ON u.id = v.url"
_IN_WINDOW = f"v.depth <= ? AND (v.score > ? OR v.via = {Via.CHECK})"
_CHUNK = 5000


@dataclass
class QueueUpdate:
    """What adding some entries did."""

    waiting: int = 0  # how many more URLs are pending
    best: dict[str, float] = field(default_factory=dict)  # host: best score among its new or raised URLs
    nearer: list[tuple[Entry, int]] = field(default_factory=list)  # fetched entries, with their versions

    def note(self, host: str, score: float) -> None:
        self.best[host] = max(score, self.best.get(host, score))


class Queue:
    def __init__(self, db: Database, run: int) -> None:
        self._db = db
        self._run = run

    def add(self, entries: Iterable[Entry], update: QueueUpdate) -> None:
        """Add new URLs, and give known ones the better route and score."""
        merged: dict[str, Entry] = {}
        for entry in entries:
            other = merged.setdefault(entry.url, entry)
            if other is not entry:
                merged[entry.url] = _better(other, entry) or other
        urls = list(merged)
        for start in range(0, len(urls), _CHUNK):
            self._add({url: merged[url] for url in urls[start : start + _CHUNK]}, update)

    def _add(self, entries: dict[str, Entry], update: QueueUpdate) -> None:
        known = self._db.query(
            f"SELECT {_ENTRY}, v.version FROM {_GIVEN_URLS} LEFT JOIN visits v ON v.run = ? AND v.url = u.id",
            list(entries),
            self._run,
        )
        changed = []
        for row in known:
            old, version = _entry(row), row[-1]
            entries[old.url].id = old.id
            if row[1] is None or (new := _better(old, entries.pop(old.url))) is None:
                continue  # met in another run only, or nothing new
            if version is not None and old.outcome != "pending":
                new.leave_out(Cause(old.outcome, old.detail, old.reason))
                new.score = old.score
                update.nearer.append((new, version))
            update.waiting += (new.outcome == "pending") - (old.outcome == "pending")
            changed.append(self._row(new, update))
        self._db.many(_UPDATE, changed)
        if entries:
            self._insert(entries.values(), update)

    def _insert(self, entries: Collection[Entry], update: QueueUpdate) -> None:
        unknown = [entry for entry in entries if not entry.id]
        for id_, entry in zip(self._db.new_ids("urls", len(unknown)), unknown, strict=True):
            entry.id = id_
        self._db.many("INSERT INTO urls VALUES (?, ?)", [(entry.id, entry.url) for entry in unknown])
        self._db.many(
            f"INSERT INTO visits ({', '.join(_COLUMNS)}, host, run, url) VALUES ({'?, ' * _SIZE}?)",
            [self._row(entry, update) for entry in entries],
        )
        update.waiting += sum(entry.outcome == "pending" for entry in entries)

    def _row(self, e: Entry, update: QueueUpdate) -> Row:
        host = host_of(e.url) if e.outcome == "pending" else None
        if host:
            update.note(host, e.score)
        return (
            *(int(e.route.via), e.route.depth, e.outcome, e.detail, e.score, e.original, e.rule),
            *(e.hops, e.suspicion, e.streak, e.failures, e.request, str(e.reason), e.alias, e.distance),
            *(host, self._run, e.id),
        )

    def add_if_new(self, entry: Entry, update: QueueUpdate) -> bool:
        self._add({entry.url: entry}, own := QueueUpdate())
        update.waiting += own.waiting
        return own.waiting > 0

    def refuse(self, entries: Sequence[Entry]) -> None:
        """Give pending URLs the outcome that their entries now have, with no request made."""
        self._db.many(
            "UPDATE visits SET outcome = ?, detail = ?, reason = ?, host = NULL, original = '', request = NULL"
            " WHERE run = ? AND url = ?",
            [(e.outcome, e.detail, str(e.reason), self._run, e.id) for e in entries],
        )

    def exclude(self, host: str, detail: str) -> int:
        """Returns how many URLs waited there."""
        rows = "WHERE run = ? AND host = ?"
        count = int(self._db.value(f"SELECT count(*) FROM visits {rows}", self._run, host))
        self._db.change(
            f"UPDATE visits SET outcome = 'excluded', detail = ?, reason = ?, host = NULL {rows}",
            *(detail, str(Reason.HOST_LEFT_OUT), self._run, host),
        )
        return count

    def postpone(self, entries: Sequence[Entry]) -> None:
        self._db.many(
            "UPDATE visits SET failures = ?, score = ? WHERE run = ? AND url = ? AND host IS NOT NULL",
            [(e.failures, LAST, self._run, e.id) for e in entries],
        )

    def again(self, entry: Entry, update: QueueUpdate) -> None:
        """Make a fetched URL pending once more. It keeps its version until it has another."""
        host, row = host_of(entry.url), "WHERE run = ? AND url = ? AND host IS NULL"
        if self._db.query(f"SELECT 1 FROM visits {row}", self._run, entry.id):
            sql = f"UPDATE visits SET outcome = 'pending', host = ?, original = ?, request = ? {row}"
            self._db.change(sql, host, entry.original, entry.request, self._run, entry.id)
            update.waiting += 1
            update.note(host, entry.score)

    def nearer(self, entries: Sequence[Entry]) -> list[Entry]:
        """As they are now, those for which a shorter route has turned up since they were handed out."""
        known = {entry.id: (entry.route, entry.distance) for entry in entries}
        sql = "SELECT url, via, depth, distance FROM visits WHERE run = ? AND url IN LIST"
        rows = self._db.query(sql, self._run, list(known))
        ids = [id_ for id_, via, depth, distance in rows if (Route(via, depth), distance) < known[id_]]
        sql = f"SELECT {_ENTRY} {_FROM} WHERE v.run = ? AND v.url IN LIST"
        return list(map(_entry, self._db.query(sql, self._run, ids))) if ids else []

    def best(self, host: str, window: Window, limit: int, *, of_files: bool) -> Callable[[], list[Waiting]]:
        """Ask for several hosts before calling the first result: that takes one round trip."""
        rows = self._db.later(
            f"SELECT {_ENTRY}, h.version, h.reader, h.reading, h.etag, h.last_modified, h.checked, h.failed,"
            f" h.planned_for, v.version {_FROM} LEFT JOIN history h ON h.url = v.url"
            f" WHERE v.run = ? AND v.host = ? AND v.score {'=' if of_files else '>'} ? AND {_IN_WINDOW}"
            " ORDER BY v.score DESC, v.via, v.depth, v.url LIMIT ?",
            *(self._run, host, FILE, window.max_depth, window.min_score, limit),
        )
        return lambda: [
            Waiting(_entry(r), Previous(*r[_SIZE:-1]) if r[_SIZE] else None, r[-1]) for r in rows()
        ]

    def hosts(self, window: Window) -> list[str]:
        sql, values = hosts_with_work(self._run, window)
        return [host for (host,) in self._db.query(sql, *values)]

    def longest(self) -> Row:
        """Return the host with the most waiting pages, how many those are, and how many files wait beside them."""
        counts = "count(*) FILTER (WHERE score > ?), count(*) FILTER (WHERE score <= ?)"
        sql = f"SELECT host, {counts} FROM visits WHERE run = ? AND host IS NOT NULL GROUP BY host"
        rows = self._db.query(f"{sql} ORDER BY 2 DESC, 3 DESC LIMIT 1", FILE, FILE, self._run)
        return rows[0] if rows else ("", 0, 0)

    def shallowest(self) -> int | None:
        depth = self._db.value("SELECT min(depth) FROM visits WHERE run = ? AND host IS NOT NULL", self._run)
        return None if depth is None else int(depth)

    def fetched(self, after: int, limit: int, outcome: str | None = None) -> list[tuple[Entry, int]]:
        """Entries that have a version, with that version, in order of id."""
        rows = self._db.query(
            f"SELECT {_ENTRY}, v.version {_FROM} WHERE v.run = ? AND v.url > ? AND v.version IS NOT NULL"
            " AND v.outcome = coalesce(?, v.outcome) ORDER BY v.url LIMIT ?",
            *(self._run, after, outcome, limit),
        )
        return [(_entry(row), row[-1]) for row in rows]

    def answered(self, url: str) -> tuple[Entry, Page] | None:
        """Return the URL's entry and its page without the text, if it has given a page or a redirect."""
        rows = self._db.query(
            f"SELECT {_ENTRY}, p.facts, p.links {_FROM} JOIN versions p ON p.id = v.version"
            " WHERE v.run = ? AND u.url = ? AND v.outcome IN ('ok', 'redirect')",
            *(self._run, url),
        )
        return next(((_entry(row), unpack(url, *row[_SIZE:])) for row in rows), None)

    def gists(self, urls: list[str]) -> Iterator[tuple[str, str]]:
        """Each of these URLs that has answered, with the gist of its page."""
        for start in range(0, len(urls), _CHUNK):
            rows = self._db.query(
                "SELECT u.url, (SELECT p.facts FROM visits v JOIN versions p ON p.id = v.version"
                " WHERE v.run = ? AND v.url = u.id) FROM " + _GIVEN_URLS,
                *(self._run, urls[start : start + _CHUNK]),
            )
            yield from ((url, unpack(url, facts).gist) for url, facts in rows if facts)

    def suspects(self) -> list[Row]:
        """URL, trap rule and likeness of what was fetched under suspicion, in the order of fetching."""
        return self._db.query(
            f"SELECT u.url, v.suspicion, v.likeness {_FROM} WHERE v.run = ? AND v.version IS NOT NULL"
            " AND (v.suspicion <> '' OR v.likeness IS NOT NULL) ORDER BY v.position",
            self._run,
        )


def hosts_with_work(run: int, window: Window) -> tuple[str, Row]:
    """A query and its values. It skips from host to host along the index, whatever waits on each."""
    return (
        "WITH RECURSIVE found (host) AS ("
        " SELECT min(host) FROM visits WHERE run = ? AND host IS NOT NULL"
        " UNION ALL SELECT (SELECT min(host) FROM visits WHERE run = ? AND host > found.host)"
        " FROM found WHERE found.host IS NOT NULL)"
        " SELECT host FROM found WHERE (SELECT 1 FROM visits v"
        f" WHERE v.run = ? AND v.host = found.host AND {_IN_WINDOW} LIMIT 1) = 1"
    ), (run, run, run, window.max_depth, window.min_score)


def _entry(row: Row) -> Entry:
    return Entry(row[0], Route(row[1], row[2]), *row[3:_SIZE])


def _better(old: Entry, new: Entry) -> Entry | None:
    """The entry that results, or None if the new one adds nothing. The first original URL and rule stay."""
    is_nearer = new.route < UNREACHED and new.distance < old.distance
    if new.route < old.route:
        if old.route < UNREACHED:
            new.distance = min(new.distance, old.distance)
        if old.route <= CHECK:
            new.score = max(new.score, old.score)
        if old.route < CHECK:
            new.rule = old.rule
        if old.outcome in ("pending", "too_deep"):
            new.original = old.original
            new.request = old.request or new.request
        return new
    is_raised = old.outcome == new.outcome == "pending" and new.score > old.score
    if is_raised:
        old.score = new.score
    if is_nearer:
        old.distance = new.distance
    return old if is_raised or is_nearer else None
