"""Writes typed rows as JSON lines or CSV."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import BinaryIO

import msgspec

from webcrawl.analysis.output import Output
from webcrawl.rows import spreadsheet_safe

TABLE_FORMATS = ("jsonl", "csv")


def write_table(output: Output, row_type: type[msgspec.Struct], rows: Iterable[msgspec.Struct]) -> None:
    with output.open() as file:
        if output.format == "csv":
            _write_csv(file, [row_type.__struct_encode_fields__])
            for batch in _batches(rows):
                _write_csv(file, map(_cells, batch))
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


def _cells(row: msgspec.Struct) -> list[object]:
    # Most cells are numbers and URLs: they skip a call that would double the time.
    return [
        spreadsheet_safe(cell) if type(cell) is str and not cell[:1].isalnum() else cell
        for cell in msgspec.structs.astuple(row)
    ]


def _write_csv(file: BinaryIO, rows: Iterable[Iterable[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    file.write(text.getvalue().encode())
