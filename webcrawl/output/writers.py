"""Writes a table as JSON lines, CSV, Parquet, a workbook or plain lines."""

import csv
from collections.abc import Callable
from functools import partial
from io import StringIO
from pathlib import Path

import msgspec

from webcrawl.output.destination import Destination
from webcrawl.output.duck import literal, quoted
from webcrawl.output.rows import FORMULA_START, spreadsheet_safe, tab_separated
from webcrawl.output.table import Table

_CSV = r"FORMAT csv, HEADER false, NEW_LINE '\r\n'"
_PARQUET = "FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 10240"


def write_table(destination: Destination, table: Table) -> None:
    _WRITERS[destination.format](destination, table)


def _write_json_lines(destination: Destination, table: Table) -> None:
    if len({name.lower() for name in table.header}) < len(table.header):  # DuckDB would rename one
        destination.write_lines(msgspec.json.encode(row).decode() for row in table.dicts())
        return
    with destination.open_text() as write:
        for path in table.duck.one_ahead(
            partial(_copy_cells, table, _json_cell, "FORMAT json"), table.named_pieces()
        ):
            _pour(path, write)


def _json_cell(column: str, kind: str) -> str:
    """JSON has no NaN and no infinity."""
    return f"if(isfinite({column}), {column}, NULL)" if kind in ("DOUBLE", "FLOAT") else column


def _write_csv(destination: Destination, table: Table) -> None:
    csv.writer(header := StringIO()).writerow(map(spreadsheet_safe, table.header))
    with destination.open_text() as write:
        write(header.getvalue().encode())
        for path in table.duck.one_ahead(partial(_copy_cells, table, _csv_cell, _CSV), table.named_pieces()):
            _pour(path, write)


def _csv_cell(column: str, kind: str) -> str:
    if kind == "BOOLEAN":
        return f"CASE {column} WHEN true THEN 'True' WHEN false THEN 'False' END"
    if kind == "VARCHAR[]":
        return f"to_json({column})"
    if kind not in ("VARCHAR", "JSON", "BLOB", "VARIANT") and not kind.startswith(("ENUM", "UNION")):
        return column
    text = f"{column}::VARCHAR"
    # Most cells start with a letter or a digit, which is far quicker to test than the pattern.
    is_formula = (
        f"unicode({text}) NOT BETWEEN 65 AND 122 AND regexp_matches({text}, {literal('^' + FORMULA_START)})"
    )
    return f"CASE WHEN {is_formula} THEN '''' || {text} ELSE nullif({text}, '') END"


def _write_parquet(destination: Destination, table: Table) -> None:
    files = [_copy_cells(table, _parquet_cell, _PARQUET, piece) for piece in table.named_pieces()]
    names = ", ".join(literal(str(file)) for file in files)
    whole = files[0] if len(files) == 1 else _copy(table, f"FROM read_parquet([{names}])", _PARQUET)
    destination.copy(whole)


def _parquet_cell(column: str, kind: str) -> str:
    """A sum is a HUGEINT, which DuckDB would write as a float."""
    return f"{column}::BIGINT" if kind == "HUGEINT" else column


def _write_workbook(destination: Destination, table: Table) -> None:
    from webcrawl.output.workbook import Sheet, write_workbook

    write_workbook(destination, [Sheet("Rows", table.header, table.rows())])


def _write_text(destination: Destination, table: Table) -> None:
    destination.write_lines(map(tab_separated, table.rows()))


def _copy_cells(table: Table, cell: Callable[[str, str], str], options: str, piece: str) -> Path:
    """`cell` makes an expression of a column's name and type."""
    columns = [
        (quoted(name), kind) for name, kind, *_ in table.cursor.execute(f"DESCRIBE {piece}").fetchall()
    ]
    cells = ", ".join(f"{cell(name, kind)} AS {name}" for name, kind in columns)
    return _copy(table, f"SELECT {cells} FROM ({piece})", options)


def _copy(table: Table, query: str, options: str) -> Path:
    path = table.duck.new_path()
    table.cursor.execute(f"COPY ({query}) TO {literal(str(path))} ({options})")
    return path


def _pour(path: Path, write: Callable[[bytes], object]) -> None:
    with path.open("rb") as file:
        while lines := file.read(1 << 20) + file.readline():  # so that no character is cut in two
            write(lines)
    path.unlink()


_WRITERS = {
    "jsonl": _write_json_lines,
    "csv": _write_csv,
    "parquet": _write_parquet,
    "xlsx": _write_workbook,
    "txt": _write_text,
}
