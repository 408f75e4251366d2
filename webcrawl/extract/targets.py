"""Reads the targets of a document's links as a browser does."""

import re
from collections.abc import Container, Iterable
from itertools import chain, filterfalse

from turbohtml import Element

from webcrawl.extract.assets import assets_of, css_urls
from webcrawl.extract.document import Document
from webcrawl.extract.headers import header
from webcrawl.extract.marks import UNMARKED, is_script_button, marks_of
from webcrawl.extract.occurrences import as_written, occurrence_of
from webcrawl.extract.text import MAX_LINE, are_tidy_names, one_line
from webcrawl.items import AssetUse, Kind, Link, Occurrence, pack_occurrences
from webcrawl.urls.resolve import C0_OR_SPACE
from webcrawl.urls.routes import ROUTE_MARKS, without_anchor, without_fragment

# WHATWG HTML, "shared declarative refresh steps"
_REFRESH = re.compile(r"\s*[\d.]+(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(.*)", re.IGNORECASE | re.DOTALL)
# A scheme that is one slip away from http or https. Other unknown schemes are some application's own.
_MISTYPED = re.compile(
    r"(?:[a-z]?h+t+p+s*|https?[a-z]|ttps?|htt[a-z]?s?|h(?:tpt|ptt)s?|httsp):|//", re.IGNORECASE
)
_FLAWED = re.compile(r"(?P<empty_target>(?:mailto|tel):)|(?P<local_link>(?:file:|[a-z]:\\).*)", re.IGNORECASE)
_LABELLED = "[title],[aria-label],[aria-labelledby],[aria-hidden=true],[hidden],[alt]:not([alt=''])"
_BLOCKS = "p,li,dt,dd,tr,h1,h2,h3,h4,h5,h6,div,section,blockquote"
_MAX_CHARACTERS = 40_000_000  # of all URLs and texts, which a long base or nested links multiply
_LINK_COST = 50
_MOST_STRAYS = 2000
_CONTEXT = 120  # characters on each side of a link

_Targets = tuple[Kind, list[str], AssetUse]  # of one element, as they are written
_UNLABELLED = ("link", "script", "style", "meta", "form")


class TooLargeError(Exception):
    """The page is over one of our limits. A MemoryError is another matter: that is no fault of the page."""


def read_links(document: Document, *, only: Container[Element] | None = None) -> list[Link]:
    """Return a link for each distinct way of writing a target."""
    anchors, routes = document.anchors, document.reading.routes
    own_fragments = document.own_fragments if document.reading.fragments else None
    found: dict[str, Link | None] = {}
    occurrences: dict[str, list[Occurrence]] = {}  # by target as written
    links: list[Link] = []
    textless: dict[str, Element] = {}  # by target
    budget = _MAX_CHARACTERS
    resolve, resolved, positions = document.base.resolve, document.base.resolved, document.positions
    cut = without_anchor if routes else without_fragment
    marks = marks_of(document.tree)
    surroundings = _Surroundings() if document.reading.context else None
    if (refresh := _refresh_target(_refresh_header(document))) and (url := resolve(refresh)):
        links.append(Link(cut(url), kind="refresh"))
    own_anchors = () if document.has_other_base else anchors
    are_all_a = not document.has_other_links
    parts: dict[str, dict[str, Element]] = {}  # by target as written: each fragment's first link
    linking = document.linking(within_page=routes or own_fragments is not None)
    for element in linking if only is None else [element for element in linking if element in only]:
        href = element.attr("href") if are_all_a or element.tag in ("a", "area") else None
        if href is None:
            budget -= _add(links, element, _other_targets(element), document, budget)
            continue
        written, _, fragment = href.partition("#")
        if routes and fragment.startswith(ROUTE_MARKS):
            written, fragment = cut(href), fragment.partition("#")[2]
        if not written and fragment in own_anchors:
            continue
        if written not in found:
            url = resolved.get(written)
            if url is None:
                if written.strip(C0_OR_SPACE):
                    # Space before the "#" is inside the URL, so it must not be trimmed as if it ended it.
                    url = resolve(href if written[-1] <= " " else written)
                elif document.has_other_base:  # "#part" is then a part of that other page
                    url = resolve("#")
            found[written] = Link(cut(url) if "#" in url else url) if url else None
        if link := found[written]:
            text = element.text
            budget -= len(text) + len(href if written in occurrences else link.url) + _LINK_COST
            if budget < 0:
                raise TooLargeError
            if not (text.isalnum() and len(text) < MAX_LINE):  # one word needs no tidying
                text = _tidied(text) or label_of(element)
                if not text:
                    textless.setdefault(link.url, element)
            position = positions.get(element, "content")
            occurrence = occurrence_of(element, href, text, position)
            if written in occurrences:
                occurrences[written].append(occurrence)
                link.text = link.text or text
                if position == "content":
                    link.position = position
                if marks and (link.nofollow or link.acts or element in marks):
                    link.merge_marks(*marks.get(element, UNMARKED))
            else:
                occurrences[written] = [occurrence]
                link.text, link.position = text, position
                if marks and element in marks:
                    link.nofollow, link.acts = marks[element]
                links.append(link)
                if surroundings:
                    link.context = surroundings.of(element, text)
        elif written and (flaw := _FLAWED.fullmatch(href.strip())):
            document.note_flaw(str(flaw.lastgroup), "the link leads nowhere for a visitor", element, href)
        elif _is_malformed(href):
            document.malformed.setdefault(as_shown(href), _note_stray(document, element, href))
        elif fragment and own_fragments is not None and not written.strip(C0_OR_SPACE):
            _note_stray(document, element, href)
        if fragment and own_fragments is not None:
            if written in parts:
                parts[written].setdefault(fragment, element)
            else:
                parts[written] = {fragment: element}
    for written, link in found.items():
        if link:
            link.packed_occurrences = pack_occurrences(occurrences[written])
    if textless:
        _note_empty_texts(document, textless, {link.url for link in links if link.text})
    are_tidy = are_tidy_names(list(chain.from_iterable(parts.values())))
    for written, elements in parts.items():
        elements = elements if are_tidy else _tidied_fragments(elements)
        if link := found[written]:
            budget -= _add_fragments(link, elements.keys(), elements.values(), budget)
        elif own_fragments is not None and not written.strip(C0_OR_SPACE):
            for fragment in filterfalse(anchors.__contains__, elements):
                if not is_script_button(elements[fragment]):
                    own_fragments.setdefault(fragment, _tidied(elements[fragment].text))
    named = [(element, *assets_of(element)) for element in document.loading]
    named += [
        (element, [url for url, _ in css_urls(element.attr("style") or "")], "")
        for element in document.styled
    ]
    for element, assets, purpose in named:
        budget -= _add(links, element, ("asset", assets, purpose), document, budget)
    return links


def _note_empty_texts(document: Document, textless: dict[str, Element], with_text: set[str]) -> None:
    """A bare picture beside a worded link to the same page is no fault."""
    for url, element in textless.items():
        if url not in with_text and not (
            element.closest("[aria-hidden=true],[hidden]") or _has_label(element)
        ):
            href = element.attr("href") or ""
            document.note_flaw("empty_link_text", "no text, alt or label on the link", element, href)


def _has_label(link: Element) -> bool:
    return link.matches(_LABELLED) or link.select_one(_LABELLED) is not None


def _tidied_fragments(elements: dict[str, Element]) -> dict[str, Element]:
    tidied: dict[str, Element] = {}
    for fragment, element in elements.items():
        if fragment := one_line(fragment.rstrip(C0_OR_SPACE)):
            tidied.setdefault(fragment, element)
    return tidied


def _add_fragments(link: Link, fragments: Iterable[str], elements: Iterable[Element], budget: int) -> int:
    """Return how much of the budget their texts take."""
    texts, size = [], 0
    for element in elements:
        if (size := size + len(text := element.text)) > budget:
            raise TooLargeError
        texts.append(text if text.isalnum() and len(text) < MAX_LINE else _tidied(text) or label_of(element))
    link.set_fragments(fragments, texts)
    return size


def _tidied(text: str) -> str:
    """Most texts are tidy already, and this test takes a third of the time that tidying does."""
    is_tidy = text.isprintable() and len(text) < MAX_LINE and "  " not in text
    return text.strip() if is_tidy else one_line(text)


def _add(links: list[Link], element: Element, targets: _Targets, document: Document, budget: int) -> int:
    """Add a link for each target. Return how much of the budget they take."""
    size, (kind, all_written, purpose) = 0, targets
    for href in dict.fromkeys(all_written):
        written = href.strip(C0_OR_SPACE).partition("#")[0]
        if written and (url := document.base.resolve(written)):
            position = document.positions.get(element, "content")
            label = "" if element.tag in _UNLABELLED else label_of(element)
            packed = pack_occurrences([occurrence_of(element, href, label, position)])
            links.append(
                Link(url, label, kind, position=position, purpose=purpose, packed_occurrences=packed)
            )
            size += len(url) + _LINK_COST
            if size > budget:
                raise TooLargeError
        elif written and _is_malformed(written):
            document.malformed.setdefault(as_shown(written), _note_stray(document, element, written))
    return size


def _note_stray(document: Document, element: Element, href: str) -> str:
    """Keep the occurrence of a link that leads to no other URL. Return its text."""
    text = (one_line(element.text[: 2 * MAX_LINE]) if element.tag == "a" else "") or label_of(element)
    if len(document.strays) < _MOST_STRAYS:
        position = document.positions.get(element, "content")
        document.strays.append(occurrence_of(element, href, text, position))
    return text


def as_shown(malformed: str) -> str:
    """Return the address without a login, and with its tokens masked."""
    return re.sub(r"(?<=//)[^/@]*(?::|\*)[^/@]*@", "", one_line(as_written(malformed)))


def _is_malformed(unresolved: str) -> bool:
    """Whether it was meant as a web address. A CDN's disguise for a mail address is none."""
    return bool(_MISTYPED.match(unresolved.strip(C0_OR_SPACE))) and "/cdn-cgi/" not in unresolved


def label_of(element: Element) -> str:
    """What stands for the text of a link that has none."""
    image = element.select_one("img[alt]") or element
    return one_line(image.attr("alt") or element.attr("aria-label") or "")


def _other_targets(element: Element) -> _Targets:
    tag = element.tag
    if tag in ("frame", "iframe"):
        return "frame", [element.attr("src") or ""] if element.attr("srcdoc") is None else [], ""
    if tag == "meta":
        return "refresh", [_refresh_target(element.attr("content") or "")], ""
    return "link", [element.attr("xlink:href") or ""], ""


def instant_refresh(document: Document) -> str:
    """Where a browser is sent within a second, if anywhere."""
    metas = (meta for meta in document.metas if (meta.attr("http-equiv") or "").lower() == "refresh")
    for content in (_refresh_header(document), *(meta.attr("content") or "" for meta in metas)):
        if re.match(r"\s*0*[01](?!\d)", content) and (target := _refresh_target(content)):
            return without_anchor(document.base.resolve(target) or "")
    return ""


def _refresh_header(document: Document) -> str:
    return header(document.response, b"Refresh").encode("latin-1").decode(errors="replace")


def _refresh_target(content: str) -> str:
    match = _REFRESH.match(content)
    target = match[1] if match else ""
    return target[1:].partition(target[0])[0] if target.startswith(("'", '"')) else target


class _Surroundings:
    """The words around a link, within its block. Neighbouring links share the block's text."""

    def __init__(self) -> None:
        self._block: Element | None = None
        self._text = ""
        self._position = 0

    def of(self, element: Element, text: str) -> str:
        block = element.closest(_BLOCKS)
        if block != self._block:
            self._block, self._position = block, 0
            self._text = " ".join(block.text.split()) if block else ""
        start = self._text.find(text, self._position, self._position + 20_000)
        if start < 0:
            return ""
        self._position = end = start + len(text)
        return one_line(f"{self._text[max(start - _CONTEXT, 0) : start]} {self._text[end : end + _CONTEXT]}")
