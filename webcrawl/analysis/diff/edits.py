"""Which parts of a page changed."""

import json
from collections.abc import Iterator
from enum import StrEnum

from webcrawl.analysis.diff.rows import Change, Edit
from webcrawl.items import UNCLICKED_KINDS, Link, Page

_SUM_MODULUS = 65521  # of Page.text_sum


class Part(StrEnum):
    TITLE = "title"
    DESCRIPTION = "description"
    H1 = "h1"
    TEXT = "text"
    MAIN_TEXT = "main text"
    LINKS = "links"
    SURROUNDINGS = "only the surroundings"


_OF_A_MENU = {Part.TEXT, Part.MAIN_TEXT, Part.LINKS, Part.SURROUNDINGS}


def links_of(page: Page) -> dict[str, Link]:
    """Assets are left out, as in `Page.differs_from`: their URLs carry build tokens."""
    return {link.url: link for link in page.edges if link.kind not in UNCLICKED_KINDS}


def edits(before: Page, after: Page, fields: list[str], *, compares_links: bool) -> Iterator[Change]:
    """Yield the page's change and those of its links, or nothing if a reader would see none."""
    was, now = (links_of(before), links_of(after)) if compares_links else ({}, {})
    said, parts = _edited_fields(before, after, fields), []
    if before.status != after.status:
        said.append(f"status {before.status} -> {after.status}")
    elif before.location != after.location:
        said.append(f"it now redirects to {after.location}")
    elif before.reading and after.reading and before.is_xhtml == after.is_xhtml:
        parts = _edited_parts(
            before, after, [link for url, link in (was | now).items() if (url in was) != (url in now)]
        )
    if not (said or parts):
        return
    listed = [" and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))] if parts else []
    yield Edit(
        *("page_changed", after.url, None, after.title, "; ".join(said + listed)),
        is_of_surroundings=not said and parts == [Part.SURROUNDINGS],
        may_be_a_menus=not said and _OF_A_MENU.issuperset(parts),
        shift=None
        if before.text_sum is None or after.text_sum is None
        else (after.text_sum - before.text_sum) % _SUM_MODULUS,
    )
    yield from (Change("link_added", url, after.url, now[url].text) for url in now.keys() - was.keys())
    yield from (Change("link_removed", url, after.url, was[url].text) for url in was.keys() - now.keys())


def _edited_fields(before: Page, after: Page, names: list[str]) -> list[str]:
    """Such as `price: "9.90" -> "12.00"`. A selector that finds nothing gives null."""
    shared = before.fields.keys() & after.fields
    pairs = ((name, before.fields[name], after.fields[name]) for name in names if name in shared)
    return [f"{name}: {_quoted(was)} -> {_quoted(now)}" for name, was, now in pairs if was != now]


def _quoted(value: str | None) -> str:
    return json.dumps(value, ensure_ascii=False)


def _edited_parts(before: Page, after: Page, moved: list[Link]) -> list[Part]:
    """`moved` are the links that came or went."""
    has_other_text = before.text_hash != after.text_hash
    parts = {Part.TITLE: before.title != after.title}
    if before.content_sum is None or after.content_sum is None:  # no HTML, or the first reader's
        parts |= {Part.TEXT: has_other_text, Part.LINKS: bool(moved)}
    else:
        parts |= {
            Part.DESCRIPTION: before.description != after.description,
            Part.H1: before.h1 != after.h1,
            Part.MAIN_TEXT: has_other_text and before.content_sum != after.content_sum,
            Part.LINKS: any(link.position == "content" for link in moved),
        }
    edited = [part for part, differs in parts.items() if differs]
    return [Part.SURROUNDINGS] if not edited and (has_other_text or moved) else edited
