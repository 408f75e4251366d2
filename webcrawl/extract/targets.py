"""Reads the targets of a document's links as a browser does."""

import re
from collections.abc import Iterable, Iterator

from scrapy.http import Response
from turbohtml import Element

from webcrawl.extract.document import Document
from webcrawl.extract.headers import header
from webcrawl.extract.marks import UNMARKED, marks_of
from webcrawl.extract.text import MAX_LINE, one_line
from webcrawl.items import Kind, Link
from webcrawl.urls.resolve import C0_OR_SPACE

# WHATWG HTML, "shared declarative refresh steps"
_REFRESH = re.compile(r"\s*[\d.]+(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(.*)", re.IGNORECASE | re.DOTALL)
_SRCSET = re.compile(r"[\s,]*(\S*[^\s,])(?:,+(?=\s|$)|\s[^,]*|$)")
_ASSET_RELS = re.compile(r"stylesheet|icon|preload|manifest", re.IGNORECASE)
_BLOCKS = "p,li,dt,dd,tr,h1,h2,h3,h4,h5,h6,div,section,blockquote"
_MAX_CHARACTERS = 40_000_000  # of all URLs and texts, which a long base or nested links multiply
_LINK_COST = 50
_CONTEXT = 120  # characters on each side of a link


def read_links(
    document: Document,
    response: Response,
    *,
    own_fragments: dict[str, str] | None = None,
    context: bool = False,
) -> list[Link]:
    """A link for each distinct way of writing a target. Fragments are kept if `own_fragments` is given."""
    found: dict[str, Link | None] = {}
    links: list[Link] = []
    room = _MAX_CHARACTERS
    resolve, resolved = document.base.resolve, document.base.resolved
    marks = marks_of(document.tree)
    surroundings = _Surroundings() if context else None
    refresh = _refresh_target(header(response, b"Refresh").encode("latin-1").decode(errors="replace"))
    if refresh and (url := resolve(refresh)):
        links.append(Link(url.partition("#")[0], kind="refresh"))
    for element in document.linking:
        href = element.attr("href") if element.tag in ("a", "area") else None
        if href is None:
            for kind, written in _other_targets(element):
                written = written.strip(C0_OR_SPACE).partition("#")[0]
                if written and (url := resolve(written)):
                    links.append(Link(url, _label(element), kind))
                    room -= len(url) + _LINK_COST
            if room < 0:
                raise MemoryError
            continue
        written, _, fragment = href.partition("#")
        if written in found:
            link = found[written]
            if marks and link is not None:
                link.merge_marks(*marks.get(element, UNMARKED))
        else:
            # Space before the "#" is inside the URL, so it must not be trimmed as if it ended it.
            url = resolved.get(written)
            if url is None and written.strip(C0_OR_SPACE):
                url = resolve(href if written[-1] <= " " else written)
            link = found[written] = None
            if url:
                text = element.text
                room -= len(text) + len(url) + _LINK_COST
                if room < 0:
                    raise MemoryError
                if not (text.isalnum() and len(text) < MAX_LINE):  # one word needs no tidying
                    text = one_line(text) or _label(element)
                link = found[written] = Link(url.partition("#")[0], text)
                if marks:
                    link.nofollow, link.acts = marks.get(element, UNMARKED)
                links.append(link)
                if surroundings:
                    link.context = surroundings.of(element, text)
        if own_fragments is not None and (fragment := fragment.rstrip(C0_OR_SPACE)):
            if link is not None:
                link.fragments += (one_line(fragment),)
            elif not written.strip(C0_OR_SPACE):
                own_fragments.setdefault(one_line(fragment), one_line(element.text))
    return links


def _label(element: Element) -> str:
    """What stands for the text of a link that has none."""
    image = element.select_one("img[alt]") or element
    return one_line(image.attr("alt") or element.attr("aria-label") or "")


def _other_targets(element: Element) -> Iterator[tuple[Kind, str]]:
    tag = element.tag
    if tag == "a":
        yield "link", element.attr("xlink:href") or ""
    elif tag in ("frame", "iframe"):
        yield "frame", (element.attr("src") or "") if element.attr("srcdoc") is None else ""
    elif tag == "meta":
        if (element.attr("http-equiv") or "").lower() == "refresh":
            yield "refresh", _refresh_target(element.attr("content") or "")
    else:
        yield from (("asset", written) for written in _assets(element))


def _assets(element: Element) -> Iterable[str]:
    if element.tag == "link":
        written = [element.attr("href") or "", *_SRCSET.findall(element.attr("imagesrcset") or "")]
        return written if _ASSET_RELS.search(element.attr("rel") or "") else []
    if element.tag in ("image", "use"):  # in SVG
        return [element.attr("href") or element.attr("xlink:href") or ""]
    if element.tag == "input" and (element.attr("type") or "").lower() != "image":
        return []
    single = (element.attr(name) or "" for name in ("src", "poster", "data"))
    return [*single, *_SRCSET.findall(element.attr("srcset") or "")]


def instant_refresh(document: Document, response: Response) -> str:
    """Where a browser is sent within a second, if anywhere."""
    metas = (meta for meta in document.metas if (meta.attr("http-equiv") or "").lower() == "refresh")
    for content in (header(response, b"Refresh"), *(meta.attr("content") or "" for meta in metas)):
        if re.match(r"\s*0*[01](?!\d)", content) and (target := _refresh_target(content)):
            return (document.base.resolve(target) or "").partition("#")[0]
    return ""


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
