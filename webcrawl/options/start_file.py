"""Reads start URLs from a list, or from a spreadsheet's CSV with the URLs in one column."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ada_url import URL

from webcrawl.errors import UsageError
from webcrawl.options.files import read_text
from webcrawl.urls.resolve import from_address_bar

_HAS_ADDRESS = re.compile(r"://|www\.")
_FULL = re.compile(r"https?://", re.IGNORECASE)
_BARE = re.compile(
    r"(?:localhost|\d+(?:\.\d+){3}|\[[\da-f:]+\]|(?:[\w\ufffd-]+\.)+[^\W\d_][\w-]+\.?)(?::\d+)?(?:[/?#].*)?",
    re.IGNORECASE,
)
_COMMENT = re.compile(r'[ \t"]*#(?!(?:\d+|N/A|[A-Z/0]+[!?])"?[,;\t])')  # a cell such as #12 or #N/A is none
_MAY_END_AT_A_COMMA = re.compile(r"^https?://[^\s,;?=]*,[^\W\d]")
_NOTE = re.compile(r"\s+#(?:\s.*|(?<=\s#)\w.*)?$")


@dataclass(frozen=True)
class _Row:
    number: int
    cells: list[str]


def read_start_file(path: Path) -> list[URL]:
    text = read_text("the start file", path)
    lines = [
        (number, line.strip(" \ufeff\xa0\x1a"))
        for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1)
        if line.strip() and not _COMMENT.match(line)
    ]
    try:
        rows = _rows(lines)
        column = _url_column(rows)
        # Whatever stands above the first address is a title or a header.
        first = next(i for i, row in enumerate(rows) if _is_meant_as_address(cell_at(row.cells, column)))
        is_list = all(len(row.cells) == 1 for row in rows)
        for place, row in enumerate(rows[:first]):
            if _HAS_ADDRESS.search(cell_at(row.cells, column)) or (is_list and place):
                _address(row, column)  # which says what is wrong with it
        return [_address(row, column) for row in rows[first:] if any(row.cells)]
    except (ValueError, csv.Error) as error:
        raise UsageError(f"the start file {path}: {error}.") from None


def _rows(lines: list[tuple[int, str]]) -> list[_Row]:
    likelihoods = {sign: _likelihood(lines, sign) for sign in "\t;,|"}
    signs = sorted(likelihoods, key=likelihoods.__getitem__, reverse=True)
    is_tie = signs[0] != "," and likelihoods[signs[0]] == likelihoods[","] == (len(lines), 0)
    if lines and is_tie and all(_MAY_END_AT_A_COMMA.search(line) for _, line in lines):
        raise ValueError(
            f'line {lines[0][0]} may be split at its comma or later; add a header line such as "url,name"'
        )
    for delimiter in signs:
        if _is_table(lines, delimiter):
            reader = csv.reader((line for _, line in lines), delimiter=delimiter, skipinitialspace=True)
            rows: list[_Row] = []
            read = 0
            for cells in reader:
                if sum("://" in line for _, line in lines[read : reader.line_num]) > 1:
                    before = rows[-1].number if rows else lines[0][0] - 1
                    raise ValueError(f"a double quote after line {before} is not closed")
                read = reader.line_num
                rows.append(_Row(lines[read - 1][0], [cell.strip() for cell in cells]))
            return rows
    return [_Row(number, [_unquoted(_NOTE.sub("", line).strip())]) for number, line in lines]


def _likelihood(lines: list[tuple[int, str]], delimiter: str) -> tuple[int, int]:
    """Other cells may hold another sign. The delimiter is on more lines, or else stands where an address ends."""
    texts = [re.sub(r'"[^"]*"', "", line) for _, line in lines]
    after_address = re.compile(
        rf"://[^/\s,;|]*(?:/(?:[^\s,;|]*/)?|/[^\s,;|]*\.[a-z]+)?{re.escape(delimiter)}"
    )
    return sum(delimiter in text for text in texts), sum(bool(after_address.search(text)) for text in texts)


def _unquoted(line: str) -> str:
    return line[1:-1].replace('""', '"').strip() if line[:1] == line[-1:] == '"' else line


def _is_table(lines: list[tuple[int, str]], delimiter: str) -> bool:
    """A comma or a semicolon may also be part of a URL, so it takes more than its presence."""
    texts = [_NOTE.sub("", line) for _, line in lines]
    rows = list(csv.reader(texts, delimiter=delimiter, skipinitialspace=True))
    data = [row for row in rows if any(is_address(cell.strip()) for cell in row)]
    split = [row for row in data if len(row) > 1]
    if not split:
        return False
    has_header = any(len(row) > 1 for row in rows[: rows.index(data[0])])
    leads_with_other = any(not is_address(row[0].strip()) for row in split)
    # In a URL, no space or quote stands next to one, and none follows the host or ends the line.
    apart = re.compile(rf'["\s]{re.escape(delimiter)}|{re.escape(delimiter)}(?:["\s]|$|https?://)')
    if delimiter == "\t" or has_header or leads_with_other or any(map(apart.search, texts)):
        return True
    if any(
        " " in cell or "\t" in cell or "/" not in row[0].partition("//")[2]
        for row in split
        for cell in row[1:]
    ):
        return True
    if len(split) == len(data) and not any(re.search(r"\?|=", delimiter.join(row)) for row in split):
        number = next(number for number, line in lines if delimiter in line)
        raise ValueError(
            f'line {number} may be one URL or several columns; add a header line such as "url{delimiter}name", '
            "or put each URL in double quotes"
        )
    return False


def _url_column(rows: list[_Row]) -> int:
    full = Counter(i for row in rows for i, cell in enumerate(row.cells) if _FULL.match(cell))
    found = full or Counter(i for row in rows for i, cell in enumerate(row.cells) if is_address(cell))
    if not found:
        raise ValueError("it holds no web address; put one on each line, such as https://example.com/")
    (column, most), *others = found.most_common()
    if others and others[0][1] * 2 > most:
        row = next(row for row in rows if is_address(cell_at(row.cells, others[0][0])))
        raise ValueError(f"line {row.number} has addresses in more than one column; keep only one of them")
    return column


def _address(row: _Row, column: int) -> URL:
    cell = cell_at(row.cells, column)
    try:
        if "\ufffd" in cell:
            raise ValueError("it is not UTF-8; save the file as UTF-8")
        if re.search(r"\shttps?://", cell):
            raise ValueError("put each address on a line of its own")
        if not cell:
            raise ValueError("it has no address; add one, or start the line with #")
        if not _is_meant_as_address(cell) or re.search("/ ", cell):
            shown = re.sub(r"[^/]*@", "", cell)[:60]  # without any password
            raise ValueError(f"{shown!r} is not a web address; mend it, or start the line with #")
        return from_address_bar(cell)
    except ValueError as error:
        raise ValueError(f"line {row.number}: {error}") from None


def cell_at(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def is_address(cell: str) -> bool:
    return bool(_FULL.match(cell) or _BARE.fullmatch(cell))


def _is_meant_as_address(cell: str) -> bool:
    return is_address(cell) or re.match(r"\S*(?::/|//)|\w+:\d+(?:/|$)", cell) is not None
