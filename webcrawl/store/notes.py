"""Small facts about a run's hosts, which a resumed run or another worker would otherwise have to ask for."""

import hashlib
from typing import Literal

from webcrawl.store.ahead import ReadAhead
from webcrawl.store.database import Database

Topic = Literal["start_page", "build", "robots", "cookies", "pause", "canary", "ledger", "unstored", "errors"]
HOST_TOPICS: tuple[Topic, ...] = ("pause", "cookies", "canary", "ledger")
_GET = "SELECT value, noted FROM notes WHERE run = ? AND topic = ? AND name = ?"


class Notes:
    """What is put waits in memory, and is saved with the next pages."""

    def __init__(self, db: Database, run: int) -> None:
        self._db = db
        self._run = run
        self.unsaved: dict[tuple[Topic, str], bytes] = {}
        self._saved = ReadAhead(db, _GET, 10_000)

    def put(self, topic: Topic, name: str, value: bytes = b"") -> None:
        self.unsaved[topic, name] = value
        self._saved.forget(self._run, topic, _key(name))

    def expect(self, topic: Topic, name: str) -> None:
        """Read a note ahead. Another worker may have changed it since it was last expected."""
        self._saved.forget(self._run, topic, _key(name))
        if (topic, name) not in self.unsaved:
            self._saved.expect(self._run, topic, _key(name))

    def get(self, topic: Topic, name: str) -> tuple[bytes, float] | None:
        """The value, and its age in seconds. A clock that was set back makes it no younger than new."""
        if (topic, name) in self.unsaved:
            return self.unsaved[topic, name], 0.0
        rows = self._saved.get(self._run, topic, _key(name))
        self._saved.forget(self._run, topic, _key(name))
        return (rows[0][0], max(self._db.now() - rows[0][1], 0.0)) if rows else None

    def save(self) -> None:
        """In one order for all workers: two may note the same robots.txt, and would otherwise deadlock."""
        now = self._db.now()
        self._db.many(
            "INSERT INTO notes VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (run, topic, name) DO UPDATE SET value = excluded.value, noted = excluded.noted",
            [
                (self._run, topic, _key(name), value, now)
                for (topic, name), value in sorted(self.unsaved.items())
            ],
        )
        self.unsaved.clear()


def _key(name: str) -> str:
    """PostgreSQL's index refuses a long one."""
    return name if len(name) < 500 else hashlib.sha256(name.encode()).hexdigest()
