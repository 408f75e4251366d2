"""Small facts about a run's hosts, which a resumed run or another worker would otherwise have to ask for."""

import hashlib
from typing import Literal

from webcrawl.store.database import Database, Later

Topic = Literal["start_page", "robots", "cookies", "pause", "canary", "unstored"]
HOST_TOPICS: tuple[Topic, ...] = ("pause", "cookies", "canary")
_GET = "SELECT value, noted FROM notes WHERE run = ? AND topic = ? AND name = ?"
_MAX_EXPECTED = 10_000


class Notes:
    """What is put waits in memory, and is saved with the next pages."""

    def __init__(self, db: Database, run: int) -> None:
        self._db = db
        self._run = run
        self.unsaved: dict[tuple[Topic, str], bytes] = {}
        self._expected: dict[tuple[Topic, str], Later] = {}

    def put(self, topic: Topic, name: str, value: bytes = b"") -> None:
        self.unsaved[topic, name] = value
        self._expected.pop((topic, name), None)

    def expect(self, topic: Topic, name: str) -> None:
        """It will be wanted soon, so a remote store is asked for it along with other things."""
        if self._db.shared and (topic, name) not in self.unsaved:
            if len(self._expected) >= _MAX_EXPECTED:
                del self._expected[next(iter(self._expected))]
            self._expected[topic, name] = self._db.later(_GET, self._run, topic, _key(name))

    def get(self, topic: Topic, name: str) -> tuple[bytes, float] | None:
        """The value, and its age in seconds."""
        if (topic, name) in self.unsaved:
            return self.unsaved[topic, name], 0.0
        expected = self._expected.pop((topic, name), None)
        rows = expected() if expected else self._db.query(_GET, self._run, topic, _key(name))
        return (rows[0][0], self._db.now() - rows[0][1]) if rows else None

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
