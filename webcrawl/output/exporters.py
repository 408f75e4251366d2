"""The formats of feeds that are not Scrapy's own. They write by the same rules as the exports."""

from collections.abc import Iterator
from contextlib import closing
from io import BytesIO
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import Any, ClassVar

import msgspec
from scrapy.exporters import BaseItemExporter, CsvItemExporter
from scrapy.utils.serialize import ScrapyJSONEncoder

from webcrawl.output.rows import spreadsheet_safe, tab_separated


class SpreadsheetExporter(CsvItemExporter):
    """No text from a page becomes a formula."""

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        return spreadsheet_safe(super().serialize_field(field, name, value))


class LinkLineExporter(BaseItemExporter):
    def __init__(self, file: BytesIO, **options: Any) -> None:
        super().__init__(dont_fail=True, **options)
        self._file = file

    def export_item(self, item: Any) -> None:
        """A spider's own item has no LINK line, and is written as its values."""
        line = item.get("link") if isinstance(item, dict) and "to" in item else None
        line = line or tab_separated(value for _, value in self.get_serialized_fields(item))
        self._file.write(f"{line}\n".encode(self.encoding or "utf-8"))


class _TableExporter(BaseItemExporter):
    """A column's type is known only after the last row, so the rows wait in a file."""

    format: ClassVar[str]

    def __init__(self, file: BytesIO, **options: Any) -> None:
        super().__init__(dont_fail=True, **options)
        self._file, self._rows = file, TemporaryFile()  # noqa: SIM115
        self._encode = msgspec.json.Encoder(enc_hook=ScrapyJSONEncoder().default).encode

    def export_item(self, item: Any) -> None:
        self._rows.write(self._encode(dict(self.get_serialized_fields(item))) + b"\n")

    def finish_exporting(self) -> None:
        from webcrawl.output.destination import Destination
        from webcrawl.output.duck import Duck, plain_failures
        from webcrawl.output.table import Table
        from webcrawl.output.writers import write_table

        with self._rows, plain_failures(), closing(Duck()) as duck:
            write_table(
                Destination(str(path := duck.new_path()), self.format), Table.of_items(duck, self._items)
            )
            with path.open("rb") as written:
                copyfileobj(written, self._file)

    def _items(self) -> Iterator[Any]:
        self._rows.seek(0)
        return map(msgspec.json.decode, self._rows)


class WorkbookExporter(_TableExporter):
    format = "xlsx"


class ParquetExporter(_TableExporter):
    format = "parquet"
