"""Cuts a page down to its article.

trafilatura judges which blocks belong to it. Its own output is not used, because that rebuilds code, lists and
tables with losses: the blocks that it rejects are removed from our tree instead.
"""

import logging
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache

from turbohtml import Element, Text

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BLOCKS = _HEADINGS | frozenset(
    """address article aside blockquote center dd details div dl dt fieldset figcaption figure form header li main
    ol p pre section summary table ul""".split()  # noqa: SIM905
)
_LEADS_UP = _HEADINGS | {"table", "dt"}
_LINK_AWAY = "a[href]:not([href^='#'])"
_NOT_LETTERS = re.compile(r"[\W_]+")
_SHORT = 30  # letters; so few may occur in the article by chance
_PARAGRAPH = 200  # letters
_MAX_HTML = 1_000_000  # characters; no article is longer, and the time taken grows faster than the page


@dataclass
class _Block:
    """An element and the text that is in no block below it. A table is one block."""

    element: Element
    nodes: list[Text] = field(default_factory=list)
    size: int = 0  # in letters
    is_kept: bool = False


def article(body: Element) -> Element | None:
    """The element that is left holding the article. If there is none, `body` is unchanged."""
    if not (lines := _chosen_lines(body)):
        return None
    whole, single = "".join(lines), set(lines)
    blocks = list(_blocks(body))
    for block in blocks:
        parts = [_letters(node.data) for node in block.nodes]
        own = "".join(parts)
        block.size = len(own)
        if len(own) < _SHORT:
            block.is_kept = own in single
        else:
            block.is_kept = 2 * sum(len(part) for part in parts if part in whole) > len(own)
    if not any(block.is_kept for block in blocks):
        return None
    _trim_ends(blocks, body.main_content())
    _keep_structure(blocks)
    return _prune(body, blocks)


def _chosen_lines(body: Element) -> list[str]:
    html = body.html
    if len(html) > _MAX_HTML:
        return []
    text = _extractor()(f"<html>{html}</html>", fast=True, include_comments=False) or ""
    return [letters for line in text.split("\n") if (letters := _letters(line))]


@cache
def _extractor() -> Callable[..., str | None]:
    """Imported on first use, as that takes half a second and a manual never needs it."""
    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)  # it warns of each page that has no article
    with warnings.catch_warnings(action="ignore"):  # its downloader, which we never use, asks for PySocks
        from trafilatura import extract
    return extract


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFC", text))


def _blocks(body: Element) -> Iterator[_Block]:
    """In reading order. A wrapper whose text is parted by other blocks comes once for each run of text."""
    block = _Block(body)
    pending = [(child, body) for child in reversed(body.children)]
    while pending:
        node, owner = pending.pop()
        if isinstance(node, Element):
            if node.tag in _BLOCKS and owner.tag not in ("table", "pre"):
                owner = node
            pending += [(child, owner) for child in reversed(node.children)]
        elif isinstance(node, Text) and node.data.strip():
            if owner != block.element:
                if block.nodes:
                    yield block
                block = _Block(owner)
            block.nodes.append(node)
    if block.nodes:
        yield block


def _trim_ends(blocks: list[_Block], core: Element | None) -> None:
    """A second opinion on the short blocks at either end, where bylines and invitations to subscribe stand.

    `core` is what readability scoring picks. It may be one section of several, so it never overrules a paragraph.
    """
    kept = [block for block in blocks if block.is_kept]
    inside = set(core.iter_elements(include_self=True)) if core else set()
    if 2 * sum(block.size for block in kept if block.element in inside) <= sum(block.size for block in kept):
        return
    sure = [n for n, block in enumerate(kept) if block.element in inside or block.size >= _PARAGRAPH]
    for block in (*kept[: sure[0]], *kept[sure[-1] + 1 :]):
        block.is_kept = block.element.tag == "h1" and block is kept[0]


def _keep_structure(blocks: list[_Block]) -> None:
    """Code is always kept, and so is a table, a term or a heading that leads up to what is kept."""
    next_is_kept = False
    for block in reversed(blocks):
        element = block.element
        if element.tag == "pre" or (element.tag == "table" and element.select_one("pre")):
            block.is_kept = True
        elif next_is_kept and element.tag in _LEADS_UP:
            block.is_kept |= not _is_teaser(element)
        next_is_kept = block.is_kept


def _is_teaser(element: Element) -> bool:
    """Whether it is mostly a link to another page. An h1 that is a link points to its own page."""
    linked = sum(len(link.text.strip()) for link in element.select(_LINK_AWAY))
    is_link = element.closest(_LINK_AWAY) is not None or 2 * linked > len(element.text.strip())
    return is_link and element.tag != "h1"


def _prune(body: Element, blocks: list[_Block]) -> Element:
    kept = [block.element for block in blocks if block.is_kept]
    needed = {body, *kept}
    for element in kept:
        for ancestor in element.ancestors:
            if ancestor in needed or not isinstance(ancestor, Element):
                break
            needed.add(ancestor)
    for block in blocks:
        if block.is_kept:
            continue
        if block.element in needed:
            for node in block.nodes:
                node.extract()
            continue
        # Take its wrappers too, or their pictures would stay behind in the Markdown.
        outermost = block.element
        while isinstance(outermost.parent, Element) and outermost.parent not in needed:
            outermost = outermost.parent
        outermost.extract()
    root = body
    while root not in kept and len(inner := [child for child in root.children if child in needed]) == 1:
        assert isinstance(inner[0], Element)
        root = inner[0]
    return root
