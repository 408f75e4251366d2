"""Writes tables as an .xlsx workbook, in which text is never taken for a formula, a number or a link."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, count, islice
from tempfile import TemporaryDirectory
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from webcrawl.output.destination import Destination

MAX_ROWS = 1_048_575  # of a sheet, below its header
_MAX_TEXT = 32_767
_MAX_DIGITS = 15
_WIDTHS = range(10, 71)


@dataclass(frozen=True)
class Sheet:
    name: str
    header: Sequence[str]
    rows: Iterable[Sequence[object]]


def write_workbook(destination: Destination, sheets: Iterable[Sheet]) -> None:
    """Rows beyond a sheet's limit continue on another."""
    with destination.open() as file, TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        for sheet in sheets:
            rows = iter(sheet.rows)
            for number in count(1):
                first = list(islice(rows, min(200, MAX_ROWS)))
                if number > 1 and not first:
                    break
                tab = book.add_worksheet(sheet.name if number == 1 else f"{sheet.name} {number}")
                for column, cells in enumerate(zip(sheet.header, *first, strict=True)):
                    longest = max(len(str(cell)) for cell in cells) + 3
                    tab.set_column(column, column, min(max(longest, _WIDTHS[0]), _WIDTHS[-1]))
                _fill(book, tab, sheet.header, islice(chain(first, rows), MAX_ROWS))
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _fill(book: Any, tab: Any, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    bold, plain = book.add_format({"bold": True}), book.add_format()
    number = 0
    for number, row in enumerate(chain([header], rows)):
        style = None if number else bold
        for column, value in enumerate(row):
            if _is_number(value):
                tab.write(number, column, value)
            elif value is None or value == "":
                continue
            elif (text := str(value)[:_MAX_TEXT]).startswith("<r>"):
                # XlsxWriter would take it for markup of its own, and not escape it.
                tab.write_rich_string(number, column, "<", plain, text[1:])
            else:
                tab.write_string(number, column, text, style)
    tab.freeze_panes(1, 0)
    tab.autofilter(0, 0, number, len(header) - 1)


def _is_number(value: object) -> bool:
    """Return whether a cell can hold it as one. A spreadsheet keeps 15 digits, and has no infinity."""
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) <= _MAX_DIGITS
