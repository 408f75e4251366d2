"""What a corpus or a ranker needs of a page: its main text, language, author and dates."""

import time
from typing import Any

from turbohtml import Document

from webcrawl.extract.dates import iso_day, page_date
from webcrawl.extract.document import parse
from webcrawl.extract.headers import header
from webcrawl.extract.languages import language_of
from webcrawl.extract.main_text import main_text
from webcrawl.extract.metadata import read_metadata
from webcrawl.extract.pdf import parse_pdf
from webcrawl.extract.response import Response
from webcrawl.extract.text import one_line, without_controls
from webcrawl.items import Page
from webcrawl.urls.resolve import Base, resolve


def read_html(page: Page, tree: Document, response: Response, *, markdown: bool = False) -> None:
    """This takes the tree apart, so read everything else first."""
    page.modified = page_date(tree, response.body, time.time()) or page.modified
    stated = read_metadata(tree, _json_ld(response))
    page.author, page.published = stated.author, stated.published
    declared = tree.root and (tree.root.attr("lang") or tree.root.attr("xml:lang"))
    main = main_text(tree, is_article=stated.is_article, base=_base(tree, response) if markdown else None)
    page.text, page.markdown = main.text, main.markdown
    page.link_text_share = round(main.link_share, 3)
    page.language = language_of(main.prose or main.text, declared or header(response, b"Content-Language"))


def read_plain(page: Page, text: str) -> None:
    page.text = without_controls(text.replace("\r\n", "\n")).strip()
    page.language = language_of(page.text, page.headers.get("content-language", ""))


def read_pdf(page: Page, body: bytes) -> None:
    """Call it only if `can_read_pdf()`."""
    pdf = parse_pdf(body)
    page.title, page.author = one_line(pdf.title), one_line(pdf.author)
    page.published = iso_day(pdf.created[:8])
    read_plain(page, pdf.text)


def _json_ld(response: Response) -> list[Any]:
    """The tree has lost its scripts by now, so a page that has JSON-LD is parsed again."""
    try:
        return parse(response).json_ld() if b"application/ld+json" in response.body else []
    except RecursionError:
        return []


def _base(tree: Document, response: Response) -> Base:
    encoding = tree.encoding or "UTF-8"
    element = tree.select_one("base[href]")
    url = element and resolve(element.attr("href") or "", response.url, encoding)
    return Base(url or response.url, encoding)
