"""The seam between the SQL and the engine that runs it.

Statements are written once, with `?` for a value and `IN LIST` for a list of values. `EACH TEXT AS given` is a table
of a list's texts, in the column `value`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from webcrawl.errors import StoreError

if TYPE_CHECKING:
    from webcrawl.store.leases import Leases

Row = tuple[Any, ...]
Later = Callable[[], list[Row]]


class Database(Protocol):
    name: str  # for messages; never holds a password
    shared: bool  # whether several workers may write to it

    def query(self, sql: str, *values: object) -> list[Row]: ...
    def many(self, sql: str, rows: Sequence[Sequence[object]]) -> None: ...  # only inside `writing`
    def now(self) -> float: ...  # by the one clock that all workers agree on
    def format(self) -> int: ...
    def set_format(self, number: int) -> None: ...
    def compact(self) -> None: ...
    def close(self) -> None: ...
    def snapshot(self) -> None: ...  # from here on, see the store as it is now, whatever a running crawl adds
    def _begin(self, *, alone: bool) -> None: ...
    def _end(self, verb: str) -> None: ...

    @contextmanager
    def writing(self, *, alone: bool = True) -> Iterator[None]:
        """A transaction. One that is not `alone` may write only the rows of its worker's own hosts."""
        try:
            self._begin(alone=alone)
            yield
            self._end("COMMIT")
        except BaseException:
            with suppress(StoreError):
                self._end("ROLLBACK")
            raise

    def leases(self, run: int, timeout: float) -> "Leases":
        """Only a shared store has them. A worker that is silent for `timeout` seconds loses its hosts."""
        raise StoreError(f"{self.name} cannot be shared between workers.")

    def later(self, sql: str, *values: object) -> Later:
        """A query whose rows are not needed yet. A remote store sends all such queries in one round trip."""
        return partial(self.query, sql, *values)

    def change(self, sql: str, *values: object) -> None:
        self.many(sql, [values])

    def value(self, sql: str, *values: object) -> Any:
        rows = self.query(sql, *values)
        return rows[0][0] if rows else None

    def new_ids(self, table: str, count: int) -> Sequence[int]:
        first = self.value(f"SELECT coalesce(max(id), 0) + 1 FROM {table}") if count else 0
        return range(first, first + count)
