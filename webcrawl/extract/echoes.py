"""Masks the crawl's own passwords and tokens wherever a page repeats them."""

from collections.abc import Collection
from typing import Any

from webcrawl.items import Occurrence, Page, pack_occurrences
from webcrawl.signatures.secrets import MASK, holds_secret, pattern_of

# The fields that hold a page's own words. URLs have rules of their own, in urls/masking.py.
_OF_A_PAGE = (
    *("title", "description", "h1", "content", "surroundings", "code", "images_without_alt"),
    *("anchors", "own_fragments", "malformed", "text", "markdown", "headings", "author", "license"),
)
_OF_A_LINK = ("text", "context", "fragments", "fragment_texts")


def hide_secrets(page: Page, secrets: Collection[str]) -> None:
    pattern = pattern_of(secrets)

    def hidden(value: Any) -> Any:
        match value:
            case str():
                return pattern.sub(MASK, value)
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
        if name == "content-type" or not holds_secret(value.encode(), secrets)
    }
    page.packed_strays = page.packed_strays and pack_occurrences(hidden(page.strays))
    for link in page.links:
        for name in _OF_A_LINK:
            setattr(link, name, hidden(getattr(link, name)))
        if holds_secret(link.packed_occurrences, secrets):
            link.packed_occurrences = pack_occurrences(hidden(link.occurrences))
