"""The text layer of a PDF, through pypdfium2. Importing this module loads no library."""

import re
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pypdfium2 import PdfDocument

PDF_TYPE = "application/pdf"

_MAX_TEXT = 20_000_000  # characters; a small file can repeat one compressed page without end
_SPLIT_WORD = re.compile("[\x02\ufffe]\n?")  # PDFium's marks for a hyphen at the end of a line


@dataclass(frozen=True)
class Pdf:
    text: str = ""  # pages are a blank line apart
    title: str = ""
    author: str = ""
    created: str = ""  # as 20240531120000Z


@cache
def can_read_pdf() -> bool:
    """Whether the `pdf` extra is installed."""
    return find_spec("pypdfium2") is not None


def parse_pdf(body: bytes) -> Pdf:
    """A file that is damaged, or that needs a password, has no text."""
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(body)) as document:
            pages, size = [], 0
            for number in range(len(document)):
                with closing(document[number]) as page, closing(page.get_textpage()) as layer:
                    pages.append(_SPLIT_WORD.sub("", layer.get_text_range().replace("\r\n", "\n")).strip())
                size += len(pages[-1])
                if size > _MAX_TEXT:
                    break
            title, author, created = (_stated(document, key) for key in ("Title", "Author", "CreationDate"))
    except pypdfium2.PdfiumError:
        return Pdf()
    return Pdf("\n\n".join(filter(None, pages)), title, author, created.removeprefix("D:"))


def _stated(document: "PdfDocument", key: str) -> str:
    try:
        return str(document.get_metadata_value(key))
    except UnicodeDecodeError:
        return ""
