"""The seam between the SQL and the engine that runs it.

Statements are written once, with `?` for a value and `IN LIST` for a list of values.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from webcrawl.errors import StoreError

Row = tuple[Any, ...]


class Database(ABC):
    name: str  # for messages; never holds a password
    shared: bool  # whether several workers may write to it

    @abstractmethod
    def query(self, sql: str, *values: object) -> list[Row]: ...

    @abstractmethod
    def many(self, sql: str, rows: Sequence[Sequence[object]]) -> None: ...

    @abstractmethod
    def now(self) -> float:
        """The one clock that all workers agree on."""

    @abstractmethod
    def format(self) -> int: ...

    @abstractmethod
    def set_format(self, number: int) -> None: ...

    @abstractmethod
    def compact(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def snapshot(self) -> None:
        """From here on, see the store as it is now, whatever a running crawl adds."""

    @abstractmethod
    def _begin(self) -> None:
        """Start a transaction, once every other writer's has ended."""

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
