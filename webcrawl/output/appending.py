"""How rows must be written so that they fit the file that they are added to."""

import codecs
import csv
import gzip
from contextlib import suppress
from pathlib import Path
from typing import Any

from itemadapter import ItemAdapter

_WITHOUT_MARK = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}


def without_byte_order_mark(encoding: str) -> str:
    """The mark belongs only at the start of a file."""
    return _WITHOUT_MARK.get(codecs.lookup(encoding).name, encoding)


def header_of(path: Path, encoding: str, delimiter: str) -> list[str]:
    """Return the first row of a CSV file, or nothing if it cannot be read."""
    encoding = "utf-8-sig" if encoding == "utf-8" else encoding  # as Excel saves it
    opened = gzip.open if path.suffix == ".gz" else open
    with (
        suppress(OSError, EOFError, ValueError, csv.Error),
        opened(path, "rt", encoding=encoding, newline="") as file,
    ):
        return [name.strip() for name in next(csv.reader(file, delimiter=delimiter), [])]
    return []


def columns_under(header: list[str], item: Any) -> list[str]:
    """Return the columns for an item that is added to a file with this header. None of its values is left out."""
    names = list(ItemAdapter(item).field_names())
    by_lower_case = {str(name).lower(): name for name in names}
    header = [name if name in names else by_lower_case.get(name.lower(), name) for name in header]
    return names if set(header).isdisjoint(names) else list(dict.fromkeys([*header, *names]))
