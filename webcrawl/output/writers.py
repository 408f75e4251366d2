"""Writes a table as JSON lines, CSV, Parquet, a workbook or plain lines."""

import csv
from collections.abc import Callable
from io import StringIO
from pathlib import Path

from webcrawl.output.destination import Destination
from webcrawl.output.duck import literal, one_ahead, quoted
from webcrawl.output.rows import FORMULA_START, spreadsheet_safe, tab_separated
from webcrawl.output.table import Table

TABLE_FORMATS = ("jsonl", "csv", "xlsx", "parquet")
_PARQUET = "FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 10240"


def write_table(destination: Destination, table: Table) -> None:
    _WRITERS[destination.format](destination, table)


def _write_json_lines(destination: Destination, table: Table) -> None:
    with destination.open_text() as write:
        for path in one_ahead(lambda piece: _copy(table, piece, "FORMAT json"), table.named_pieces()):
            _pour(path, write)


def _write_csv(destination: Destination, table: Table) -> None:
    def copy(piece: str) -> Path:
        columns = table.cursor.execute(f"DESCRIBE {piece}").fetchall()
        cells = ", ".join(_csv_cell(quoted(name), kind) for name, kind, *_ in columns)
        return _copy(table, f"SELECT {cells} FROM ({piece})", r"FORMAT csv, HEADER false, NEW_LINE '\r\n'")

    csv.writer(header := StringIO()).writerow(map(spreadsheet_safe, table.header))
    with destination.open_text() as write:
        write(header.getvalue().encode())
        for path in one_ahead(copy, table.named_pieces()):
            _pour(path, write)


def _csv_cell(column: str, kind: str) -> str:
    if kind == "BOOLEAN":
        return f"CASE {column} WHEN true THEN 'True' WHEN false THEN 'False' END"
    if kind not in ("VARCHAR", "JSON", "BLOB", "VARIANT") and not kind.startswith(("ENUM", "UNION")):
        return column
    text = f"{column}::VARCHAR"
    # Most cells start with a letter or a digit, which is far quicker to test than the pattern.
    is_formula = (
        f"unicode({text}) NOT BETWEEN 65 AND 122 AND regexp_matches({text}, {literal('^' + FORMULA_START)})"
    )
    return f"CASE WHEN {is_formula} THEN '''' || {text} ELSE nullif({text}, '') END"


def _write_parquet(destination: Destination, table: Table) -> None:
    files = [_copy(table, piece, _PARQUET) for piece in table.named_pieces()]
    names = ", ".join(literal(str(file)) for file in files)
    whole = files[0] if len(files) == 1 else _copy(table, f"FROM read_parquet([{names}])", _PARQUET)
    destination.copy(whole)


def _write_workbook(destination: Destination, table: Table) -> None:
    from webcrawl.output.workbook import Sheet, write_workbook

    write_workbook(destination, [Sheet("Rows", table.header, table.rows())])


def _write_text(destination: Destination, table: Table) -> None:
    destination.write_lines(map(tab_separated, table.rows()))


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
