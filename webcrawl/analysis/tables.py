"""Writes typed rows as JSON lines, CSV, Parquet or a workbook."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import islice

import msgspec

from webcrawl.analysis.output import Output
from webcrawl.output.rows import FORMULA_SIGNS, spreadsheet_safe

TABLE_FORMATS = ("jsonl", "csv")
_MAY_HOLD_FORMULA = re.compile(rf',"?\s*[{re.escape("".join(FORMULA_SIGNS))}]')


def write_table(output: Output, row_type: type[msgspec.Struct], rows: Iterable[msgspec.Struct]) -> None:
    if output.format == "xlsx":
        from webcrawl.analysis.workbook import Sheet, write_workbook

        cells = map(msgspec.structs.astuple, rows)
        write_workbook(output, [Sheet("Rows", row_type.__struct_encode_fields__, cells)])
        return
    if output.format == "parquet":
        from webcrawl.analysis.parquet import write_parquet

        write_parquet(output, row_type, rows)
        return
    with output.open_text() as write:
        if output.format == "csv":
            write(_csv([row_type.__struct_encode_fields__]))
            for batch in _batches(rows):
                write(_csv(map(msgspec.structs.astuple, batch)))
        else:
            encode = msgspec.json.Encoder().encode_lines
            for batch in _batches(rows):
                write(encode(batch))


def write_lines(output: Output, lines: Iterable[str]) -> None:
    remaining = iter(lines)
    with output.open_text() as write:
        while batch := list(islice(remaining, 200)):
            write("\n".join([*batch, ""]).encode())


def _batches(rows: Iterable[msgspec.Struct]) -> Iterator[list[msgspec.Struct]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, 500)):
        yield batch


def _csv(rows: Iterable[Sequence[object]]) -> bytes:
    table = list(rows)
    text = _joined(table)
    # Few cells look like a formula, and one search of the whole text is quicker than a test of each.
    return (
        _joined(map(spreadsheet_safe, row) for row in table)
        if _MAY_HOLD_FORMULA.search("," + text.replace("\n", ","))
        else text
    ).encode()


def _joined(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(text := StringIO()).writerows(rows)
    return text.getvalue()
