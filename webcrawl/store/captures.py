"""Which WARC record holds each URL's body, so that a later run can refer to it."""

import hashlib
from typing import NamedTuple

from webcrawl.store.database import Database
from webcrawl.store.entries import Previous


class Capture(NamedTuple):
    file: str
    record: str  # its id
    target: str
    date: str
    digest: str  # of the payload
    etag: str
    last_modified: str


_SAVE = (
    f"INSERT INTO captures VALUES (?{', ?' * len(Capture._fields)}) ON CONFLICT (key) DO UPDATE SET"
    f" {', '.join(f'{name} = excluded.{name}' for name in Capture._fields)}"
)


class Captures:
    """A URL has up to two: a passing error or redirect must not displace the page that a 304 confirms."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._unsaved: dict[str, Capture] = {}
        self.files: set[str] = set()  # in this crawl's folder; a record in any other counts as lost

    def put(self, url: str, capture: Capture, *, is_ok: bool) -> None:
        self._unsaved[_key(url, is_ok)] = capture

    def get(self, url: str, *, is_ok: bool) -> Capture | None:
        if (key := _key(url, is_ok)) in self._unsaved:
            return self._unsaved[key]
        rows = self._db.query(f"SELECT {', '.join(Capture._fields)} FROM captures WHERE key = ?", key)
        return Capture(*rows[0]) if rows and rows[0][0] in self.files else None

    def holds(self, url: str, previous: Previous) -> bool:
        """Whether the answer that an earlier run got is archived. A run without an archive may have got a newer one."""
        captures = filter(None, (self.get(url, is_ok=is_ok) for is_ok in (True, False)))
        return any((c.etag, c.last_modified) == (previous.etag, previous.last_modified) for c in captures)

    def save(self) -> None:
        self._db.many(_SAVE, [(key, *capture) for key, capture in sorted(self._unsaved.items())])
        self._unsaved.clear()


def _key(url: str, is_ok: bool) -> str:
    """A hash, as PostgreSQL's index refuses a long URL."""
    return hashlib.sha256(f"{is_ok} {url}".encode()).hexdigest()[:32]
