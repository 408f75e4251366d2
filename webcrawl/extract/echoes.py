"""Masks the crawl's own passwords and tokens wherever a page repeats them."""

from collections.abc import Collection
from typing import Any

import msgspec

from webcrawl.items import Occurrence, Page, pack_occurrences, row_of
from webcrawl.signatures.secrets import maybe_in, without_secrets

# The fields that hold a page's own words. URLs have rules of their own, in urls/masking.py.
_OF_A_PAGE = (
    *("title", "description", "h1", "content", "surroundings", "code", "images_without_alt"),
    *("anchors", "own_fragments", "malformed", "text", "markdown", "headings", "author", "license"),
    *("robots_tag", "etag"),
)
_OF_A_LINK = ("text", "context", "fragments", "fragment_texts")


def hide_secrets(page: Page, secrets: Collection[str]) -> None:
    as_read = msgspec.msgpack.encode(row_of(page))
    if suspects := maybe_in(as_read, secrets):
        _hide(page, suspects)
        if msgspec.msgpack.encode(row_of(page)) != as_read:
            page.etag = page.last_modified = ""  # a 304 would keep the masks for a run that has other secrets


def _hide(page: Page, secrets: Collection[str]) -> None:
    def hidden(value: Any) -> Any:
        match value:
            case str():
                return without_secrets(value, secrets)
            case list() | tuple():
                return type(value)(map(hidden, value))
            case dict():
                return dict(map(hidden, value.items()))
            case Occurrence():
                return Occurrence(
                    hidden(value.href), hidden(value.text), value.line, value.position, value.rel
                )
        return value

    for name in _OF_A_PAGE:
        setattr(page, name, hidden(getattr(page, name)))
    page.fields = {name: hidden(value) for name, value in page.fields.items()}
    page.flaws = [[check, hidden(detail), line, hidden(href)] for check, detail, line, href in page.flaws]
    page.headers = {
        name: value
        for name, value in page.headers.items()
        if name == "content-type" or hidden(value) == value
    }
    page.packed_strays = page.packed_strays and pack_occurrences(hidden(page.strays))
    for link in page.links:
        for name in _OF_A_LINK:
            setattr(link, name, hidden(getattr(link, name)))
        if link.packed_occurrences:
            link.packed_occurrences = pack_occurrences(hidden(link.occurrences))
