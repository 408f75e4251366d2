"""The edge row, as feeds, links.jsonl and exports all write it."""

from typing import Any

import msgspec

from webcrawl.items import Page
from webcrawl.options import Options
from webcrawl.urls.scope import Scope

PAGE_FACTS = (
    "url",
    "outcome",
    "status",
    "detail",
    "title",
    "description",
    "h1",
    "canonical",
    "lang",
    "content_type",
    "noindex",
)
PAGE_TEXTS = ("text", "markdown", "language", "author", "published")
FORMULA_SIGNS = tuple("=+-@＝＋－＠")


class Edge(msgspec.Struct, gc=False, rename={"source": "from"}):
    source: str
    to: str
    kind: str
    text: str
    internal: bool
    nofollow: bool
    link: str


class Rows:
    """One page's edges. Each form of them is made once, however many outputs take it."""

    def __init__(self, page: Page, scope: Scope, position: int | None = None) -> None:
        url, start = page.url, link_line(page.url, "")
        root, covers = scope.first_root, scope.covers
        self.url, self.is_redirect = url, bool(page.location)
        self.edges = [
            Edge(
                url, e.url, e.kind, e.text, e.url.startswith(root) or covers(e.url), e.nofollow, start + e.url
            )
            for e in page.edges
        ]
        self.position = position  # of a page that is replayed from the store
        self.for_feeds: list[Any] | None = None  # in place of the edges
        self._json_lines = b""

    @property
    def json_lines(self) -> bytes:
        self._json_lines = self._json_lines or _encode_lines(self.edges)
        return self._json_lines


_encode_lines = msgspec.json.Encoder().encode_lines


def page_row(page: Page, options: Options) -> dict[str, Any]:
    """For rows=pages."""
    row = {name: getattr(page, name) for name in PAGE_FACTS}
    row |= {name: page.fields.get(name) for name, _ in options.fields}
    if options.corpus:
        row |= {name: getattr(page, name) for name in PAGE_TEXTS} | {"corpus": page.verdict}
    return row


def link_line(source: str, target: str) -> str:
    return f"LINK: {source} ==> {target}"


def spreadsheet_safe(value: object) -> object:
    """A leading apostrophe makes a spreadsheet show as text what it would run as a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(FORMULA_SIGNS) else value
