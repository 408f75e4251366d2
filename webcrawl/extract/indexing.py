"""What a page tells search engines: robots directives, its canonical link and its other versions.

They read these from the headers and from <head>, but not from <body>.
"""

import re
from collections.abc import Iterator
from email.message import Message
from typing import NamedTuple

from turbohtml import Element

from webcrawl.extract.document import Document
from webcrawl.extract.headers import robots_tag, values_of
from webcrawl.extract.occurrences import occurrence_of
from webcrawl.extract.reading import Reading
from webcrawl.extract.response import Response
from webcrawl.extract.text import one_line
from webcrawl.items import Link, Page, pack_occurrences
from webcrawl.urls.resolve import as_requested, resolve

_GOOGLE = "googlebot"
_NOT_AN_AGENT = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_NAMES_A_VERSION = re.compile("canonical|alternate|next|prev", re.IGNORECASE).search
_LINK_VALUE = re.compile(r'<([^<>]*)>((?:"[^"]*"|[^",])*)')  # RFC 8288, 3


class _Relation(NamedTuple):
    rels: list[str]
    hreflang: str | None
    url: str | None
    element: Element | None = None  # None for a header


def read_signals(page: Page, response: Response, reading: Reading, document: Document | None = None) -> None:
    """With `reading.alternates`, the other versions that it names become links too."""
    page.robots_tag = robots_tag(response)
    for value in page.robots_tag.splitlines():
        _read_robots_tag(page, value, reading.robots_token.lower())
    relations = list(_in_headers(response))
    if document:
        _read_robots_metas(page, document, reading.robots_token.lower())
        relations = [*_in_head(document), *relations]
    canonicals = {}
    for rels, hreflang, url, element in relations:
        is_version = "alternate" in rels and hreflang is not None
        if not url or not (is_version or not {"canonical", "next", "prev"}.isdisjoint(rels)):
            continue
        if is_version:
            page.hreflangs.append([one_line(hreflang or ""), as_requested(url)])
        elif "canonical" in rels:
            canonicals[as_requested(url)] = url, element
        if reading.alternates and (target := url.partition("#")[0]) != page.url:
            page.links.append(_alternate(target, element))
    page.canonical = next(iter(canonicals), "")
    if document and canonicals:
        _check_canonicals(document, list(canonicals.values()))


def _check_canonicals(document: Document, canonicals: list[tuple[str, Element | None]]) -> None:
    url, element = canonicals[-1]
    if len(canonicals) > 1:
        document.note_flaw("conflicting_canonicals", f"it names {len(canonicals)} canonical URLs", element)
    elif fragment := url.partition("#")[2]:
        document.note_flaw("bad_canonical", f"its canonical has a fragment, #{fragment}", element)


def _alternate(url: str, element: Element | None) -> Link:
    if element is None:
        return Link(url, kind="alternate")
    occurrence = occurrence_of(element, element.attr("href") or "", "", "content")
    return Link(url, kind="alternate", packed_occurrences=pack_occurrences([occurrence]))


def _in_headers(response: Response) -> Iterator[_Relation]:
    for target, parameters in _LINK_VALUE.findall(
        b",".join(values_of(response, b"Link")).decode(errors="replace")
    ):
        if _NAMES_A_VERSION(parameters):
            (parsed := Message())["link"] = f"value{parameters}"
            rel, hreflang = (parsed.get_param(name, header="link") for name in ("rel", "hreflang"))
            language = None if hreflang is None else str(hreflang)
            yield _Relation(str(rel).lower().split(), language, resolve(target, response.url))


def _in_head(document: Document) -> Iterator[_Relation]:
    for element in document.relations:
        if (rel := element.attr("rel")) and _NAMES_A_VERSION(rel):
            rels, hreflang = rel.lower().split(), element.attr("hreflang")
            what = "canonical" if "canonical" in rels else "hreflang" if hreflang is not None else ""
            if not (what and _is_in_body(document, element, f"a {what} link")):
                yield _Relation(rels, hreflang, document.base.resolve(element.attr("href") or "#"), element)


def _read_robots_metas(page: Page, document: Document, token: str) -> None:
    for meta in document.metas:
        if (name := (meta.attr("name") or "").lower()) in ("robots", token, _GOOGLE):
            directives = _directives(meta.attr("content") or "")
            if _is_in_body(document, meta, "a robots meta tag"):
                directives.discard("noindex")  # we still keep to what it asks of a crawler
            _apply(page, directives, is_ours=name != _GOOGLE or name == token)


def _is_in_body(document: Document, element: Element, what: str) -> bool:
    if is_outside := element.closest("body") is not None:
        document.note_flaw("outside_head", f"{what} is in <body>", element)
    return is_outside


def _read_robots_tag(page: Page, value: str, token: str) -> None:
    """The header is `noindex, nofollow`, or the same after the name of the crawler that it is for."""
    agent = "*"
    for part in value.lower().split(","):
        name, colon, rest = part.partition(":")
        if colon and name.strip() not in _NOT_AN_AGENT and " " not in name.strip():
            agent, part = name.strip(), rest
        if agent in (token, "*", _GOOGLE):
            _apply(page, _directives(part), is_ours=agent in (token, "*"))


def _directives(content: str) -> set[str]:
    words = set(re.split(r"[,\s]+", re.sub(r":\s*", ":", content.lower())))
    return words | {"noindex", "nofollow"} if "none" in words else words


def _apply(page: Page, directives: set[str], *, is_ours: bool) -> None:
    if is_ours:
        page.noindex |= "noindex" in directives
        page.nofollow |= "nofollow" in directives
    else:
        page.hides_from_google |= "noindex" in directives
