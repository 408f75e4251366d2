"""What a corpus or a ranker needs of a page: its main text, language and dates."""

import time

from scrapy.http import Response
from turbohtml import Document
from turbohtml.detect import detect_language

from webcrawl.extract.dates import page_date
from webcrawl.extract.languages import CODES
from webcrawl.extract.main_text import main_text
from webcrawl.extract.text import without_controls
from webcrawl.items import Page


def read_html(page: Page, tree: Document, response: Response) -> None:
    """This takes the tree apart, so read everything else first."""
    page.modified = page_date(tree, response.body, time.time()) or page.modified
    main = main_text(tree)
    page.link_text_share = round(main.link_share, 3)
    _set_text(page, main.text)


def read_plain(page: Page, text: str) -> None:
    _set_text(page, without_controls(text.replace("\r\n", "\n")).strip())


def _set_text(page: Page, text: str) -> None:
    page.text = text
    page.language = CODES.get(detect_language(text[:1000]).language or "", "")
