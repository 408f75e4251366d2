"""Parses HTML and picks out, in one walk, the elements that the crawler reads."""

import re
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import turbohtml
from turbohtml import Element, Namespace, Text
from w3lib.encoding import html_body_declared_encoding

from webcrawl.extract.assets import is_preview
from webcrawl.extract.headers import header
from webcrawl.extract.occurrences import as_written
from webcrawl.extract.reading import Reading
from webcrawl.extract.regions import LANDMARK_TAGS, Regions
from webcrawl.extract.response import Response
from webcrawl.extract.text import are_tidy_names, one_line
from webcrawl.extract.unfolding import place_streamed_parts, remove_hidden
from webcrawl.items import Occurrence
from webcrawl.urls.resolve import Base, resolve

_CLICKED = ("a", "area", "frame", "iframe")
_WANTED = (*_CLICKED[1:], "meta", "link", "base", "title", "script", "style", "template", *LANDMARK_TAGS)
_LINKING = "a,area,frame,iframe,meta[http-equiv=refresh i]"
_ASSETS = ("img", "source", "video", "audio", "track", "embed", "object", "input", "image", "use", "form")
_XHTML_ROOT = re.compile(rb"<html\s[^>]*http://www\.w3\.org/1999/xhtml")
_FIRST_TAG = re.compile(rb"<[a-zA-Z]")
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
# WHATWG MIME Sniffing 7.1 lists some opening tags; we take any.
_OPENS_AS_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*<(?=!|html)|<(?:!|[a-z][a-z0-9]*[\s>/]))", re.I
)
_BINARY = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_MEDIA_TYPE = re.compile(r"(?:^|,)\s*([\w.+-]+/[\w.+-]+)", re.ASCII)
_SELF_CLOSED = re.compile(rb"<(?!br)([a-zA-Z0-9]+)(\s[^<>]*)?/>")
_MOST_FLAWS = 20  # of one kind
_UNKNOWN_TYPES = frozenset({"unknown/unknown", "application/unknown", "*/*"})


@lru_cache(maxsize=64)
def declared_type(content_type: str) -> str:
    """The bare media type, or an empty string if the header does not give one."""
    names = (name[:100] for name in _MEDIA_TYPE.findall(content_type.lower()) if name not in _UNKNOWN_TYPES)
    return ["", *names][-1]  # the last of several wins (WHATWG Fetch, "extract a MIME type")


def sniffed_type(start: bytes) -> str:
    if _OPENS_AS_HTML.match(start):
        return "text/html"
    return "application/octet-stream" if _BINARY.search(start, 0, 1445) else "text/plain"


def media_type(response: Response) -> str:
    return declared_type(header(response, b"Content-Type")) or sniffed_type(response.body)


def is_xhtml(xml: bytes) -> bool:
    """A browser draws XML as a page if its root element is XHTML's."""
    root = _FIRST_TAG.search(xml, 0, 4096)
    return bool(root and _XHTML_ROOT.match(xml, root.start(), 8192))


def parse(response: Response) -> turbohtml.Document:
    content_type = header(response, b"Content-Type")
    body, encoding = response.body, _known_charset(content_type)
    if declared_type(content_type).endswith("xml"):  # as HTML, <script/> would swallow the page
        body = _SELF_CLOSED.sub(rb"<\1\2></\1>", body)
        encoding = encoding or _known_charset(f"charset={html_body_declared_encoding(body)}") or "UTF-8"
    return turbohtml.parse(
        body,
        encoding=encoding,
        positions=True,
        scripting="rendered" in response.flags,
        allow_declarative_shadow_roots=False,
    )


@lru_cache(maxsize=64)
def _known_charset(content_type: str) -> str | None:
    """A browser ignores a label that it does not know."""
    if match := _CHARSET.search(content_type):
        with suppress(LookupError):
            return turbohtml.parse(b"", encoding=match[1]).encoding
    return None


class Document:
    """Afterwards the tree holds only what a reader sees: no scripts, styles or templates."""

    def __init__(self, response: Response, reading: Reading = Reading()) -> None:  # noqa: B008 (it is frozen)
        self.response, self.url, self.reading = response, response.url, reading
        self.tree, assets = parse(response), reading.assets
        if next(self.tree.iter_elements("template"), None):
            place_streamed_parts(self.tree)
        self.anchors: set[str] = set()  # the names that a #fragment can point at, with `reading.fragments`
        # Reading the links fills these two, each with the links' texts.
        self.own_fragments: dict[str, str] = {}  # of href="#part" links that point at no anchor
        self.malformed: dict[str, str] = {}  # links that no browser can open
        self.strays: list[Occurrence] = []  # where the links of those two stand
        self.loading: list[Element] = []  # what may name an asset
        self.has_other_links = False  # than <a>: an area, a frame or a refresh
        self.metas: list[Element] = []
        self.relations: list[Element] = []  # <link>
        self._landmarks: list[Element] = []
        self.title = ""
        self.titles: list[Element] = []
        self.scripts: list[Element] = []
        self.json_ld: list[Any] = []  # the valid blocks, once the facts are read
        self.flaws: list[list[str]] = []  # as in Page
        self._base_href: str | None = None
        self._pick(_WANTED + _ASSETS if assets else _WANTED, assets)
        # One pass serves for all three.
        self._flagged = self.tree.select("[hidden],[role],[style]" if assets else "[hidden],[role]")
        self.styled = [element for element in self._flagged if element.attr("style")] if assets else []
        self.regions = Regions(self.tree, self._landmarks, self._flagged)
        self.positions = self.regions.positions(
            (_CLICKED if self.has_other_links else ("a",)) + (_ASSETS if assets else ())
        )
        self.encoding = self.tree.encoding or "UTF-8"
        base = self._base_href and resolve(self._base_href, response.url, self.encoding)
        self.base = Base(base or response.url, self.encoding)
        self.has_other_base = bool(base) and str(base).partition("#")[0] != response.url
        if reading.fragments:
            self.anchors = anchors_of(self.tree)

    @property
    def has_scripts(self) -> bool:
        return bool(self.scripts)

    def note_flaw(self, check: str, detail: str, element: Element | None = None, href: str = "") -> None:
        if sum(flaw[0] == check for flaw in self.flaws) < _MOST_FLAWS:
            line = str(element.source_line or "") if element else ""
            self.flaws.append([check, one_line(detail)[:300], line, as_written(href)])

    def linking(self, *, within_page: bool) -> list[Element]:
        """The elements that may be links, in order. Without `within_page`, href="#part" may be left out."""
        if self.has_other_links:
            return self.tree.select(_LINKING)
        return self.tree.select("a" if within_page or self.has_other_base else 'a:not([href^="#"])')

    @cached_property
    def body(self) -> Element | None:
        return self.tree.select_one("body") or self.tree.root

    def texts(self) -> tuple[bytes, bytes]:
        """The visible text and the content's part of it, without white space."""
        return self.regions.texts(body) if (body := self.body) else (b"", b"")

    def remove_hidden(self) -> None:
        remove_hidden(self.tree, [element for element in self._flagged if element.attr("hidden") is not None])

    def _pick(self, tags: tuple[str, ...], assets: bool) -> None:
        """All but the <a> elements, which are too many to be sorted one by one."""
        inert: set[Element] = set()
        for element in list(self.tree.iter_elements(tags)):
            if inert and element in inert:
                continue
            if (tag := element.tag) == "script" or tag == "style":
                if tag == "script":
                    self.scripts.append(element)
                    if self.reading.text and (element.attr("type") or "").startswith("math/tex"):  # MathJax 2
                        element.insert_before(
                            Element("span", {"class": "math"}, [Text(f"\\({element.text}\\)")])
                        )
                if assets:
                    self.loading.append(element)
                element.extract()
            elif tag == "meta":
                self.metas.append(element)
                if (element.attr("http-equiv") or "").lower() == "refresh":
                    self.has_other_links = True
                if assets and is_preview(element):
                    self.loading.append(element)
            elif tag == "link":
                self.relations.append(element)
                if assets:
                    self.loading.append(element)
            elif tag in LANDMARK_TAGS:
                self._landmarks.append(element)
            elif tag == "title":
                if element.namespace is not Namespace.SVG:
                    self.titles.append(element)
                    self.title = self.title or one_line(element.text)
            elif tag == "base":
                if self._base_href is None:
                    self._base_href = element.attr("href")
            elif tag == "template":
                # A declarative shadow root is shown. What other templates hold is not.
                if element.attr("shadowrootmode") not in ("open", "closed"):
                    inert.update(element.iter_elements(tags))
                    element.extract()
            elif tag in _CLICKED:
                self.has_other_links = True
                if assets and element.attr("data-src") and element.attr("src") in (None, "", "about:blank"):
                    self.loading.append(element)
            else:
                self.loading.append(element)


def check_selector(css: str) -> None:
    """Raises ValueError if it is not one."""
    turbohtml.parse("").select(css)


def anchors_of(tree: turbohtml.Document) -> set[str]:
    """The names that a #fragment can point at."""
    names = {element.attr("id") or "" for element in tree.select("[id]")}
    names.update([element.attr("name") or "" for element in tree.select("a[name]")])
    names.discard("")
    return names if are_tidy_names(names) else set(map(one_line, names))
