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

    def save(self, urls: Collection[str]) -> set[str]:
        """`urls` are those of the pages being saved. Returns those whose exact text another worker has saved first."""
        db, added = self._db, [a for a in self._added if a[0] in urls]
        numbered = list(zip(db.new_ids("sketches", len(added)), added, strict=True))
        db.many("INSERT INTO sketches VALUES (?, ?, ?)", [(n, self._run, a[2]) for n, a in numbered])
        # In one order for all workers, or two with the same keys could deadlock.
        rows = sorted((self._run, key, n) for n, (_, keys, _) in numbered for key in keys)
        db.many("INSERT INTO fingerprints VALUES (?, ?, ?) ON CONFLICT DO NOTHING", rows)
        self.forget(urls)
        exact = {keys[0]: (n, url) for n, (url, keys, _) in numbered if len(keys) == 1 and db.shared}
        sql = "SELECT key, sketch FROM fingerprints WHERE run = ? AND key IN LIST"
        owners = db.query(sql, self._run, list(exact)) if exact else []
        return {exact[key][1] for key, sketch in owners if sketch != exact[key][0]}

    def forget(self, urls: Collection[str]) -> None:
        """Drop what was added for these pages and not saved."""
        kept, self._added, self._unsaved = [a for a in self._added if a[0] not in urls], [], {}
        for added in kept:
            self.add(*added)

    def is_empty(self) -> bool:
        return not self._db.query("SELECT 1 FROM fingerprints WHERE run = ? LIMIT 1", self._run)
