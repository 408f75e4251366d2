"""Reads the plan of a migration: two columns of old and new URLs or paths, as a spreadsheet saves them."""

import csv
import io
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from webcrawl.errors import UsageError
from webcrawl.options.files import read_text
from webcrawl.options.start_file import cell_at, is_address
from webcrawl.urls.resolve import as_requested, from_address_bar, resolve

_OLD = re.compile(r"\b(?:old|from|source|alt|ancien|before|original)", re.IGNORECASE)
_NEW = re.compile(r"\b(?:new|to\b|target|dest|neu|nouve|after)", re.IGNORECASE)

_MEANT_AS_PLACE = re.compile(r"/.*|\S*[./]\w\S*")

_Rows = list[tuple[int, list[str]]]  # each with its line


class Move(NamedTuple):
    old: str
    new: str
    line: int


def read_moves(path: Path, site: str) -> list[Move]:
    """Paths count from `site`, or without one from the first whole URL in the file."""
    text = read_text("moves", path)
    try:
        rows = max((_rows(text, delimiter) for delimiter in "\t;,| "), key=_count_pairs)
        old, new = _columns(rows)
        first = next(
            place
            for place, (_, cells) in enumerate(rows)
            if _MEANT_AS_PLACE.fullmatch(cell_at(cells, old)) or _is_place(cell_at(cells, new))
        )
        if any(
            _NEW.search(cell_at(cells, old)) and _OLD.search(cell_at(cells, new)) for _, cells in rows[:first]
        ):
            old, new = new, old
        whole = (
            cell for column in (old, new) for _, cells in rows if is_address(cell := cell_at(cells, column))
        )
        if not (site := site or next(whole, "")):
            raise ValueError("it has only paths, so name the site too: audit URL --moves FILE")
        site = from_address_bar(site).href
        return [
            Move(_url(cell_at(cells, old), site, line), _url(cell_at(cells, new), site, line), line)
            for line, cells in rows[first:]
        ]
    except (ValueError, csv.Error) as error:
        raise UsageError(f"moves {path}: {error}.") from None


def _rows(text: str, delimiter: str) -> _Rows:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip(" \t\xa0\ufeff\u200b\x1a") for cell in cells]) for cells in reader)
    return [(line, cells) for line, cells in rows if any(cells) and not re.match(r"#(?!\d)", cells[0])]


def _count_pairs(rows: _Rows) -> int:
    return sum(sum(map(_is_place, cells)) >= 2 for _, cells in rows)


def _columns(rows: _Rows) -> tuple[int, int]:
    counts = Counter(column for _, cells in rows for column, cell in enumerate(cells) if _is_place(cell))
    ranked = counts.most_common(3)
    if len(ranked) < 2:
        raise ValueError("it needs two columns, as in /old/,/new/")
    if len(ranked) == 3 and 2 * ranked[2][1] > ranked[1][1]:
        raise ValueError("it has addresses in more than two columns; keep the old and the new")
    old, new = sorted(column for column, _ in ranked[:2])
    return old, new


def _url(cell: str, site: str, line: int) -> str:
    if "\ufffd" in cell:
        raise ValueError(f"line {line} is not UTF-8; save the file as UTF-8")
    if "\n" in cell:
        raise ValueError(f"a double quote before line {line} is not closed")
    if "*" in cell or not _is_place(cell):
        raise ValueError(f"line {line} needs an old and a new address, each a URL or a path such as /about/")
    return as_requested((cell[0] == "/" and resolve(cell, site)) or from_address_bar(cell).href)


def _is_place(cell: str) -> bool:
    """A bare about.html looks like a host's name, but is far more likely a path that lacks its slash."""
    return cell.startswith("/") or (
        is_address(cell) and not re.fullmatch(r"[^/]*\.(?:html?|php|aspx?|pdf)", cell)
    )
