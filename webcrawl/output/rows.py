"""The edge row, as feeds, links.jsonl and exports all write it."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from webcrawl.extract.text import without_controls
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
PAGE_TEXTS = ("text", "markdown", "language", "author", "published", "reserved", "license")
FORMULA_START = "[\\s\v\xa0\u2000-\u200a\u3000]*[-=+@＝＋－＠]"  # as Python and DuckDB both read it
_starts_as_formula = re.compile(FORMULA_START).match


class Edge(msgspec.Struct, gc=False, rename={"source": "from"}):
    source: str
    to: str
    kind: str
    text: str
    internal: bool
    nofollow: bool
    link: str


_encode_lines = msgspec.json.Encoder().encode_lines
_decode_lines = msgspec.json.Decoder(Edge).decode_lines


class Rows:
    """One page's edges. They wait for the commit as JSON, which is faster to make while the page is in the cache."""

    def __init__(self, page: Page, scope: Scope, position: int | None = None) -> None:
        self.url, self.is_redirect, self.count = page.url, bool(page.location), len(page.edges)
        self.json_lines, self._scope_size = _encode_lines(edges_of(page, scope)), scope.size
        self.position = position  # of a page that is replayed from the store
        self.for_feeds: list[Any] | None = None  # in place of the edges

    @property
    def edges(self) -> list[Edge]:
        return _decode_lines(self.json_lines)

    def judge_again(self, scope: Scope) -> None:
        """Which edges are internal, if a start URL has led somewhere that widened the scope."""
        if self._scope_size != scope.size:
            edges = [replace(edge, internal=scope.covers(edge.to)) for edge in self.edges]
            self.json_lines, self._scope_size = _encode_lines(edges), scope.size


def edges_of(page: Page, scope: Scope) -> list[Edge]:
    url, start, root, covers = page.url, link_line(page.url, ""), scope.first_root, scope.covers
    return [
        Edge(url, e.url, e.kind, e.text, e.url.startswith(root) or covers(e.url), e.nofollow, start + e.url)
        for e in page.edges
    ]


def page_row(page: Page, options: Options) -> dict[str, Any]:
    """Return the row that the feeds get with rows=pages."""
    row = {name: getattr(page, name) for name in PAGE_FACTS}
    row |= {name: page.fields.get(name) for name, _ in options.fields}
    if options.corpus:
        row |= {name: getattr(page, name) for name in PAGE_TEXTS if name not in row}  # a field's name wins
        row["corpus"] = page.verdict
    return row


def link_line(source: str, target: str) -> str:
    return f"LINK: {source} ==> {target}"


def tab_separated(values: Iterable[object]) -> str:
    return "\t".join(
        "" if value is None else without_controls(" ".join(str(value).split())) for value in values
    )


def spreadsheet_safe(value: object) -> object:
    """A leading apostrophe makes a spreadsheet show as text what it would run as a formula."""
    return f"'{value}" if isinstance(value, str) and _starts_as_formula(value) else value
