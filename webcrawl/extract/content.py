"""What a corpus or a ranker needs of a page: its main text, language, author and dates."""

import time

from webcrawl.extract.dates import page_date
from webcrawl.extract.document import Document
from webcrawl.extract.headers import header
from webcrawl.extract.languages import language_of
from webcrawl.extract.main.text import main_text
from webcrawl.extract.metadata import read_metadata
from webcrawl.extract.text import without_controls
from webcrawl.items import Page


def read_html(page: Page, document: Document) -> None:
    """This takes the tree apart, so read everything else first."""
    tree, response = document.tree, document.response
    page.modified = page_date(tree, response.body, time.time()) or page.modified
    stated = read_metadata(tree, document.json_ld)
    page.author, page.published = stated.author, stated.published
    declared = tree.root and (tree.root.attr("lang") or tree.root.attr("xml:lang"))
    reading = document.reading
    main = main_text(tree, stated, document.base if reading.documents else None, longest=reading.longest_text)
    page.headings, page.prose_words = main.headings, main.prose_words
    page.unread_length = main.unread_length
    page.text, page.markdown = main.text, main.markdown
    page.link_text_share = round(main.link_share, 3)
    page.language = language_of(main.prose or main.text, declared or header(response, b"Content-Language"))


def read_plain(page: Page, text: str) -> None:
    page.text = without_controls(text.replace("\r\n", "\n")).strip()
    page.language = language_of(page.text, page.headers.get("content-language", ""))
