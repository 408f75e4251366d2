"""The rows that a writer is given."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any, Self

import msgspec
from duckdb import DuckDBPyConnection

from webcrawl.output.duck import Duck, Row, batched, fetch, quoted


@dataclass(frozen=True)
class Table:
    """Rows that are read once, and in pieces, so that no step holds all of them."""

    duck: Duck
    cursor: DuckDBPyConnection
    header: Sequence[str]  # unlike DuckDB's names, two of these may differ only in case
    pieces: Iterable[str]  # queries, at least one

    @classmethod
    def of(cls, duck: Duck, row_type: type[msgspec.Struct], rows: Iterable[msgspec.Struct]) -> Self:
        pieces = duck.pieces(row_type, batched(rows, 50))
        return cls(duck, duck.cursor(), row_type.__struct_encode_fields__, pieces)

    @classmethod
    def of_items(cls, duck: Duck, items: Callable[[], Iterable[Any]]) -> Self:
        """Each key is a column, of the type that all its values have. `items` is called twice."""
        kinds: dict[str, set[type]] = {}
        for cells in map(_cells, items()):
            for name, value in cells.items():
                kinds.setdefault(name, set()).update(() if value is None else [_kind_of(value)])
        types = {name: _column_type(found) for name, found in kinds.items()} or {"item": str}
        row_type = msgspec.defstruct("Item", [(f"column_{n}", kind) for n, kind in enumerate(types.values())])
        rows = (
            row_type(*[None if (v := cells.get(name)) is None else kind(v) for name, kind in types.items()])
            for cells in map(_cells, items())
        )
        return cls(duck, duck.cursor(), list(types), duck.pieces(row_type, batched(rows, 50)))

    def named_pieces(self) -> Iterator[str]:
        """The pieces, with the header's names as nearly as DuckDB allows."""
        names = ", ".join(quoted(name or "_") for name in self.header)
        return (f"SELECT * FROM ({piece}) AS piece ({names})" for piece in self.pieces)

    def rows(self) -> Iterator[Row]:
        for piece in self.pieces:
            # In another thread, as Python would not hear of Ctrl-C while this one waits inside DuckDB.
            (answered,) = self.duck.one_ahead(self.cursor.execute, [piece])
            yield from fetch(answered)

    def dicts(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.header, row, strict=True)) for row in self.rows())

    def kept(self) -> Self:
        """Return the same rows as a table that can be read again."""
        self.store_as(name := f"kept_{self.duck.new_path().name}")
        return replace(self, pieces=[f"FROM {name}"])

    def store_as(self, name: str) -> None:
        self.cursor.begin()  # so that the pieces are written once, and not to a log first
        starts = chain([f"CREATE OR REPLACE TABLE {name} AS"], repeat(f"INSERT INTO {name}"))
        statements = (f"{start} {piece}" for start, piece in zip(starts, self.named_pieces(), strict=False))
        deque(self.duck.one_ahead(self.cursor.execute, statements), maxlen=0)
        self.cursor.commit()


def _cells(item: Any) -> dict[str, Any]:
    """A list or a dict within an item becomes JSON."""
    plain = msgspec.to_builtins(item, str_keys=True)
    return {k: msgspec.json.encode(v).decode() if _is_compound(v) else v for k, v in plain.items()}


def _is_compound(value: object) -> bool:
    return isinstance(value, list | tuple | dict) or (isinstance(value, int) and abs(value) >= 2**63)


class _Long(int):
    """Stands for a whole number that a float would round."""


def _kind_of(value: object) -> type:
    return _Long if type(value) is int and abs(value) > 2**53 else type(value)


def _column_type(found: set[type]) -> type:
    if found and found <= {int, _Long}:
        return int
    return float if found == {int, float} else found.pop() if len(found) == 1 else str
