"""The text layer of a PDF, through pypdfium2. Importing this module loads no library."""

import re
from contextlib import closing
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from webcrawl.extract.dates import iso_day
from webcrawl.extract.text import one_line
from webcrawl.items import Page

if TYPE_CHECKING:
    from pypdfium2 import PdfDocument

PDF_TYPE = "application/pdf"

_MAX_TEXT = 20_000_000  # characters; a small file can repeat one compressed page without end
_SPLIT_WORD = re.compile("[\x02\ufffe]\n?")  # PDFium's marks for a hyphen at the end of a line


@cache
def can_read_pdf() -> bool:
    """Whether the `pdf` extra is installed."""
    return find_spec("pypdfium2") is not None


def read_pdf(page: Page, body: bytes) -> str:
    """Note its title, author and date, and return its text. A file that is damaged or needs a password has none."""
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(body)) as document:
            pages, size = [], 0
            for number in range(len(document)):
                with closing(document[number]) as sheet, closing(sheet.get_textpage()) as layer:
                    pages.append(_SPLIT_WORD.sub("", layer.get_text_range().replace("\r\n", "\n")).strip())
                size += len(pages[-1])
                if size > _MAX_TEXT:
                    break
            page.title, page.author = _stated(document, "Title"), _stated(document, "Author")
            page.published = iso_day(_stated(document, "CreationDate").removeprefix("D:")[:8])
    except pypdfium2.PdfiumError:
        return ""
    return "\n\n".join(filter(None, pages))


def _stated(document: "PdfDocument", key: str) -> str:
    try:
        return one_line(document.get_metadata_value(key))
    except UnicodeDecodeError:
        return ""
