"""The index behind the duplicate filters."""

from collections.abc import Sequence

from webcrawl.store.database import Database

_MAX_CANDIDATES = 200  # bounds the work when many texts share a key


class Fingerprints:
    """What is added waits in memory, and is saved in the transaction that saves its page."""

    def __init__(self, db: Database, run: int) -> None:
        self._db = db
        self._run = run
        self._unsaved: dict[int, list[tuple[str, bytes]]] = {}

    def find(self, keys: Sequence[int]) -> list[bytes]:
        saved = self._db.query(
            "SELECT min(url), value FROM fingerprints WHERE run = ? AND key IN LIST"
            " GROUP BY value ORDER BY count(*) DESC LIMIT ?",
            self._run,
            list(keys),
            _MAX_CANDIDATES,
        )
        return [value for _, value in saved + [pair for key in keys for pair in self._unsaved.get(key, ())]]

    def add(self, url: str, keys: Sequence[int], value: bytes) -> None:
        for key in keys:
            self._unsaved.setdefault(key, []).append((url, value))

    def save(self, ids: dict[str, int]) -> None:
        """`ids` are those of the pages being saved."""
        rows = [
            (self._run, key, ids[url], value)
            for key, pairs in self._unsaved.items()
            for url, value in pairs
            if url in ids
        ]
        self._db.many("INSERT INTO fingerprints VALUES (?, ?, ?, ?)", rows)
        self._unsaved = {
            key: rest
            for key, pairs in self._unsaved.items()
            if (rest := [p for p in pairs if p[0] not in ids])
        }

    def forget_unsaved(self) -> None:
        self._unsaved.clear()
