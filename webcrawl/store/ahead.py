"""Asks a remote store for rows before they are needed, so that many lookups share one round trip."""

from webcrawl.store.database import Database, Later, Row


class ReadAhead:
    def __init__(self, db: Database, sql: str, most: int) -> None:
        """Beyond `most` lookups the oldest is forgotten, and is made again if it is wanted after all."""
        self._db, self._sql, self._most = db, sql, most
        self._asked: dict[Row, Later] = {}

    def expect(self, *values: object) -> None:
        if self._db.shared and values not in self._asked:
            if len(self._asked) >= self._most:
                del self._asked[next(iter(self._asked))]
            self._asked[values] = self._db.later(self._sql, *values)

    def get(self, *values: object) -> list[Row]:
        asked = self._asked.get(values)
        return asked() if asked else self._db.query(self._sql, *values)

    def forget(self, *values: object) -> None:
        self._asked.pop(values, None)
