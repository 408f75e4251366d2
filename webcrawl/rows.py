"""The edge row, as feeds, links.jsonl and exports all write it."""

from collections.abc import Callable

import msgspec

from webcrawl.items import Page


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

    def __init__(self, page: Page, is_internal: Callable[[str], bool], position: int | None = None) -> None:
        self.edges = edges_of(page, is_internal)
        self.position = position  # of a page that is replayed from the store
        self._json_lines = b""

    @property
    def json_lines(self) -> bytes:
        self._json_lines = self._json_lines or _encode_lines(self.edges)
        return self._json_lines


_encode_lines = msgspec.json.Encoder().encode_lines


def edges_of(page: Page, is_internal: Callable[[str], bool]) -> list[Edge]:
    url, start = page.url, link_line(page.url, "")
    return [
        Edge(url, e.url, e.kind, e.text, is_internal(e.url), e.nofollow, start + e.url) for e in page.edges
    ]


def link_line(source: str, target: str) -> str:
    return f"LINK: {source} ==> {target}"


def spreadsheet_safe(value: object) -> object:
    """A leading apostrophe makes a spreadsheet show as text what it would run as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(
        ("=", "+", "-", "@", "＝", "＋", "－", "＠")
    )
    return f"'{value}" if is_formula else value
