"""Writes typed rows as JSON lines or CSV."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import msgspec

from webcrawl.analysis.output import Output
from webcrawl.rows import spreadsheet_safe

TABLE_FORMATS = ("jsonl", "csv")

_SPECIAL = ',"\r\n'
_needs_quotes = re.compile(f"[{_SPECIAL}]").search


def write_table(output: Output, row_type: type[msgspec.Struct], rows: Iterable[msgspec.Struct]) -> None:
    with output.open() as file:
        if output.format == "csv":
            file.write(_csv([row_type.__struct_encode_fields__]))
            for batch in _batches(rows):
                file.write(_csv(map(msgspec.structs.astuple, batch)))
        else:
            encode = msgspec.json.Encoder().encode_lines
            for batch in _batches(rows):
                file.write(encode(batch))


def write_lines(output: Output, lines: Iterable[str]) -> None:
    remaining = iter(lines)
    with output.open() as file:
        while batch := list(islice(remaining, 2000)):
            file.write("\n".join([*batch, ""]).encode())


def _batches(rows: Iterable[msgspec.Struct]) -> Iterator[list[msgspec.Struct]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, 500)):
        yield batch


def _csv(rows: Iterable[Sequence[object]]) -> bytes:
    """RFC 4180, a column at a time. The csv module would double the time of a large export."""
    cells = map(_cells, zip(*rows, strict=True))
    return "\r\n".join([*map(",".join, zip(*cells, strict=True)), ""]).encode()


def _cells(column: Sequence[Any]) -> Iterable[str]:
    distinct = set(column)
    if set(map(type, distinct)) == {str}:
        together, initials = "".join(distinct), "".join([value[:1] for value in distinct])
        if initials.isalnum() and not any(special in together for special in _SPECIAL):
            return column
    return map({value: _cell(value) for value in distinct}.__getitem__, column)


def _cell(value: object) -> str:
    text = "" if value is None else str(spreadsheet_safe(value))
    return '"' + text.replace('"', '""') + '"' if _needs_quotes(text) else text
