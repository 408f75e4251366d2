"""The .txt feed: bare LINK lines."""

from io import BytesIO
from typing import Any

from scrapy.exporters import BaseItemExporter

from webcrawl.extract.text import one_line


class LinkLineExporter(BaseItemExporter):
    def __init__(self, file: BytesIO, **options: Any) -> None:
        super().__init__(dont_fail=True, **options)
        self._file = file

    def export_item(self, item: Any) -> None:
        """A spider's own item has no such line, and is written as its values, tab-separated."""
        line = item.get("link") if isinstance(item, dict) and "to" in item else None
        line = line or "\t".join(one_line(str(value)) for _, value in self.get_serialized_fields(item))
        self._file.write(f"{line}\n".encode(self.encoding or "utf-8"))
