"""The items of a spider's own callbacks."""

from collections.abc import Iterator
from typing import Any

import msgspec

from webcrawl.analysis.output import Output
from webcrawl.analysis.tables import write_lines, write_table
from webcrawl.store.reading import RunReader


def export_items(run: RunReader, output: Output) -> None:
    if output.format == "jsonl":
        write_lines(output, (msgspec.json.encode(item).decode() for item in run.items()))
        return
    kinds: dict[str, set[type]] = {}  # of the values in each column
    for cells in _cells(run):
        for name, value in cells.items():
            kinds.setdefault(name, set()).update(() if value is None else [type(value)])
    types = {name: _column_type(found) for name, found in kinds.items()}
    names = {f"column_{n}": name for n, name in enumerate(types)}
    row_type = msgspec.defstruct("Row", [(one, types[name]) for one, name in names.items()], rename=names)
    rows = (
        [None if (v := cells.get(name)) is None else kind(v) for name, kind in types.items()]
        for cells in _cells(run)
    )
    write_table(output, row_type, (row_type(*row) for row in rows))


def _cells(run: RunReader) -> Iterator[dict[str, Any]]:
    """A list or a dict within an item becomes JSON."""
    for item in run.items():
        plain = msgspec.to_builtins(item, str_keys=True)
        yield {k: msgspec.json.encode(v).decode() if _is_compound(v) else v for k, v in plain.items()}


def _is_compound(value: object) -> bool:
    return isinstance(value, list | tuple | dict) or (isinstance(value, int) and abs(value) >= 2**63)


def _column_type(found: set[type]) -> type:
    return float if found == {int, float} else found.pop() if len(found) == 1 else str
