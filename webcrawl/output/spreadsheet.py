"""The .csv feed."""

from typing import Any

from scrapy.exporters import CsvItemExporter

from webcrawl.output.rows import spreadsheet_safe


class SpreadsheetExporter(CsvItemExporter):
    """No text from a page becomes a formula."""

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        return spreadsheet_safe(super().serialize_field(field, name, value))
