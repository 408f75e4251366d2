"""Which parts of a page changed, and how."""

import json
from collections.abc import Iterator
from enum import StrEnum

from webcrawl.analysis.diff.passages import changed_passages, reindented, without_clocks, without_numbers
from webcrawl.analysis.diff.rows import Change, Edit
from webcrawl.items import UNCLICKED_KINDS, Link, Page
from webcrawl.urls.actions import A_TOKEN, action_in

_SUM_MODULUS = 65521  # of Page.text_sum

_Sides = tuple[str, str] | None  # before and after, if they can be shown


class Part(StrEnum):
    TITLE = "title"
    DESCRIPTION = "description"
    H1 = "h1"
    CANONICAL = "canonical"
    TEXT = "text"
    MAIN_TEXT = "main text"
    LINKS = "links"
    SURROUNDINGS = "only the surroundings"


_OF_A_MENU = {Part.TEXT, Part.MAIN_TEXT, Part.LINKS, Part.SURROUNDINGS}


def links_of(page: Page) -> dict[str, Link]:
    """Leave out assets, whose URLs carry build tokens, and the query of a link with a token that each login renews."""
    clicks = (link for link in page.edges if link.kind not in UNCLICKED_KINDS)
    return {_without_token(link.url): link for link in clicks}


def _without_token(url: str) -> str:
    return url.partition("?")[0] if "?" in url and action_in(url) == A_TOKEN else url


def edits(
    before: Page, after: Page, fields: list[str], *, compares_links: bool, has_text: bool
) -> Iterator[Change]:
    """Yield the page's change and those of its links, or nothing if a reader would see none."""
    was, now = (links_of(before), links_of(after)) if compares_links else ({}, {})
    said, parts = _edited_fields(before, after, fields), dict[Part, _Sides]()
    shown: dict[str, _Sides] = {}
    if before.status != after.status:
        said.append(f"status {before.status} -> {after.status}")
        shown["status"] = str(before.status), str(after.status)
    elif before.location != after.location:
        said.append(f"it now redirects to {after.location}")
        shown["redirect"] = before.location, after.location
    elif before.reading and after.reading and before.is_xhtml == after.is_xhtml:
        moved = [link for url, link in (was | now).items() if (url in was) != (url in now)]
        parts = _edited_parts(before, after, moved, has_text=has_text)
        shown.update(parts.items())
    if not (said or parts):
        return
    names = list(parts)
    listed = [" and ".join(filter(None, (", ".join(names[:-1]), names[-1])))] if parts else []
    has_sums = before.text_sum is not None and after.text_sum is not None
    yield Edit(
        *("page_changed", after.url, None, after.title, "; ".join(said + listed)),
        before=_side(shown, 0),
        after=_side(shown, 1),
        is_of_surroundings=not said and names == [Part.SURROUNDINGS],
        may_be_a_menus=not said and _OF_A_MENU.issuperset(parts),
        shift=((after.text_sum or 0) - (before.text_sum or 0)) % _SUM_MODULUS if has_sums else None,
    )
    yield from (Change("link_added", url, after.url, now[url].text) for url in now.keys() - was.keys())
    yield from (Change("link_removed", url, after.url, was[url].text) for url in was.keys() - now.keys())


def _side(parts: dict[str, _Sides], side: int) -> str | None:
    """If several parts have changed, each line begins with the name of its part."""
    texts = {name: sides[side] for name, sides in parts.items() if sides}
    if len(texts) < 2:
        return next(iter(texts.values()), None)
    return "\n".join(f"{name}: {line}" for name, text in texts.items() for line in text.split("\n"))


def _edited_fields(before: Page, after: Page, names: list[str]) -> list[str]:
    """Such as `price: "9.90" -> "12.00"`. A selector that finds nothing gives null."""
    shared = before.fields.keys() & after.fields
    pairs = ((name, before.fields[name], after.fields[name]) for name in names if name in shared)
    return [f"{name}: {_quoted(was)} -> {_quoted(now)}" for name, was, now in pairs if was != now]


def _quoted(value: str | None) -> str:
    return json.dumps(value, ensure_ascii=False)


def _edited_parts(before: Page, after: Page, moved: list[Link], *, has_text: bool) -> dict[Part, _Sides]:
    """`moved` are the links that came or went. Without `has_text`, only the sums of the texts are known."""
    is_html = before.content_sum is not None and after.content_sum is not None  # and not the first reader's
    facts = [Part.TITLE, Part.DESCRIPTION, Part.H1, Part.CANONICAL] if is_html else [Part.TITLE]
    if (before.canonical in ("", before.url)) != (after.canonical in ("", after.url)):
        facts = facts[:3]  # page_hidden or page_shown says that
    sides = {part: (getattr(before, part), getattr(after, part)) for part in facts}
    parts: dict[Part, _Sides] = {
        part: pair for part, pair in sides.items() if len(set(map(without_clocks, pair))) > 1
    }
    has_other_text = before.text_hash != after.text_hash
    text = Part.MAIN_TEXT if is_html else Part.TEXT
    if has_other_text and (before.content_sum != after.content_sum or not is_html):
        passages = changed_passages(before.content, after.content) if has_text else None
        if passages != ("", ""):
            parts[text] = passages
    if has_text and before.code != after.code:
        lines = reindented(before.code, after.code, has_same_words=text not in parts)
        if any(lines):
            was, now = parts.get(text) or ("", "")
            parts[text] = f"{was}\n{lines[0]}".lstrip("\n"), f"{now}\n{lines[1]}".lstrip("\n")
    if any(link.position == "content" or not is_html for link in moved):
        parts[Part.LINKS] = None
    if parts or not (moved or has_other_text):
        return parts
    if not has_text:
        return {Part.SURROUNDINGS: None}
    if without_numbers(before.surroundings) != without_numbers(after.surroundings):
        return {Part.SURROUNDINGS: changed_passages(before.surroundings, after.surroundings)}
    return {Part.SURROUNDINGS: None} if moved else {}
