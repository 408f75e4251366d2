"""The index behind the duplicate filters."""

from collections.abc import Collection, Sequence

from webcrawl.store.database import Database


class Fingerprints:
    """A key belongs to the first text that had it, so a lookup costs the same however many texts are alike.

    What is added waits in memory, and is saved in the transaction that saves its page.
    """

    def __init__(self, db: Database, run: int) -> None:
        self._db = db
        self._run = run
        self._added: list[tuple[str, Sequence[int], bytes]] = []
        self._unsaved: dict[int, bytes] = {}

    def find(self, keys: Sequence[int]) -> list[bytes]:
        saved = self._db.query(
            "SELECT value FROM sketches WHERE id IN (SELECT sketch FROM fingerprints WHERE run = ? AND key IN LIST)",
            self._run,
            list(keys),
        )
        return [value for (value,) in saved] + list(set(filter(None, map(self._unsaved.get, keys))))

    def add(self, url: str, keys: Sequence[int], value: bytes) -> None:
        self._added.append((url, keys, value))
        for key in keys:
            self._unsaved.setdefault(key, value)

    def taken(self) -> set[str]:
        """The URLs whose only key, that of an exact text, has been saved since they were added."""
        urls = {keys[0]: url for url, keys, _ in self._added if len(keys) == 1}
        sql = "SELECT key FROM fingerprints WHERE run = ? AND key IN LIST"
        return {urls[key] for (key,) in self._db.query(sql, self._run, list(urls))} if urls else set()

    def save(self, urls: Collection[str]) -> None:
        """`urls` are those of the pages being saved."""
        if not urls:
            return
        added = list(enumerate((a for a in self._added if a[0] in urls), self._db.next_id("sketches")))
        self._db.many("INSERT INTO sketches VALUES (?, ?, ?)", [(n, self._run, a[2]) for n, a in added])
        self._db.many(
            "INSERT INTO fingerprints VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            [(self._run, key, n) for n, (_, keys, _) in added for key in keys],
        )
        self.forget(urls)

    def forget(self, urls: Collection[str]) -> None:
        """Drop what was added for these pages and not saved."""
        kept, self._added, self._unsaved = [a for a in self._added if a[0] not in urls], [], {}
        for added in kept:
            self.add(*added)

    def is_empty(self) -> bool:
        return not self._db.query("SELECT 1 FROM fingerprints WHERE run = ? LIMIT 1", self._run)
