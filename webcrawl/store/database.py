"""The seam between the SQL and the engine that runs it.

Statements are written once, with `?` for a value and `IN LIST` for a list of values.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Protocol

from webcrawl.errors import StoreError

Row = tuple[Any, ...]


class Database(Protocol):
    name: str  # for messages; never holds a password
    shared: bool  # whether several workers may write to it

    def query(self, sql: str, *values: object) -> list[Row]: ...
    def many(self, sql: str, rows: Sequence[Sequence[object]]) -> None: ...
    def now(self) -> float: ...  # by the one clock that all workers agree on
    def format(self) -> int: ...
    def set_format(self, number: int) -> None: ...
    def compact(self) -> None: ...
    def close(self) -> None: ...
    def snapshot(self) -> None: ...  # from here on, see the store as it is now, whatever a running crawl adds
    def _begin(self) -> None: ...  # starts a transaction, once every other writer's has ended

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            self._begin()
            yield
            self.query("COMMIT")
        except BaseException:
            with suppress(StoreError):
                self.query("ROLLBACK")
            raise

    def value(self, sql: str, *values: object) -> Any:
        rows = self.query(sql, *values)
        return rows[0][0] if rows else None

    def next_id(self, table: str) -> int:
        """Writers take turns, so no sequence is needed."""
        return int(self.value(f"SELECT max(id) FROM {table}") or 0) + 1
