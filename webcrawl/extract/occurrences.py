"""Notes where a page has written a link, and how."""

from turbohtml import Element

from webcrawl.extract.text import one_line, without_controls
from webcrawl.items import Occurrence, Position
from webcrawl.urls.masking import masked_href


def occurrence_of(element: Element, href: str, text: str, position: Position) -> Occurrence:
    rel = element.attr("rel")
    return Occurrence(
        as_written(href), text, element.source_line, position, one_line(rel).lower() if rel else ""
    )


def as_written(href: str) -> str:
    if "=" in href or "@" in href:
        href = masked_href(href)
    return href if href.isprintable() else without_controls(href)
