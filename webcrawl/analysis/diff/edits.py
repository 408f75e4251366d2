"""Which parts of a page changed."""

import json

from webcrawl.analysis.nodes import Node
from webcrawl.items import UNCLICKED_KINDS, Link, Page

SURROUNDINGS = "only the surroundings"


def links_of(node: Node) -> dict[str, Link]:
    """Assets are left out, as in `Page.differs_from`: their URLs carry build tokens."""
    return {link.url: link for link in node.edges if link.kind not in UNCLICKED_KINDS}


def edited_fields(before: Page, after: Page, names: list[str]) -> list[str]:
    """Such as `price: "9.90" -> "12.00"`. A selector that finds nothing gives null."""
    pairs = (
        (name, before.fields[name], after.fields[name])
        for name in names
        if name in before.fields.keys() & after.fields
    )
    return [f"{name}: {_quoted(was)} -> {_quoted(now)}" for name, was, now in pairs if was != now]


def _quoted(value: str | None) -> str:
    return json.dumps(value, ensure_ascii=False)


def edited_parts(before: Page, after: Page, was: dict[str, Link], now: dict[str, Link]) -> str:
    """Such as "title and main text", or nothing. `was` and `now` are the page's links."""
    if before.status != after.status:
        return f"status {before.status} -> {after.status}"
    if before.location != after.location:
        return f"it now redirects to {after.location}"
    if not (before.reading and after.reading) or before.is_xhtml != after.is_xhtml:
        return ""
    both = was | now
    moved = [both[url] for url in was.keys() ^ now.keys()]
    has_other_text = before.text_hash != after.text_hash
    parts = {"title": before.title != after.title}
    if before.content_sum is None or after.content_sum is None:  # no HTML, or an older reader's
        parts |= {"text": has_other_text, "links": bool(moved)}
    else:
        parts |= {
            "description": before.description != after.description,
            "h1": before.h1 != after.h1,
            "main text": has_other_text and before.content_sum != after.content_sum,
            "links": any(link.position == "content" for link in moved),
        }
    *others, last = [part for part, differs in parts.items() if differs] or [
        SURROUNDINGS * bool(has_other_text or moved)
    ]
    return f"{', '.join(others)} and {last}" if others else last
