"""Parses HTML and picks out, in one walk, the elements that the crawler reads."""

import re
from contextlib import suppress
from functools import lru_cache

import turbohtml
from scrapy.http import Response
from turbohtml import Element, Namespace
from w3lib.encoding import html_body_declared_encoding

from webcrawl.extract.headers import header
from webcrawl.extract.text import one_line
from webcrawl.urls.resolve import Base, resolve

_WANTED = ("a", "area", "frame", "iframe", "meta", "base", "title", "script", "style", "template")
_ASSETS = ("img", "source", "link", "video", "audio", "track", "embed", "object", "input", "image", "use")
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
# WHATWG MIME Sniffing 7.1 lists some opening tags; we take any.
_OPENS_AS_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*<(?=!|html)|<(?:!|[a-z][a-z0-9]*[\s>/]))", re.I
)
_BINARY = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_MEDIA_TYPE = re.compile(r"(?:^|,)\s*([\w.+-]+/[\w.+-]+)", re.ASCII)
_SELF_CLOSED = re.compile(rb"<(?!br)([a-zA-Z0-9]+)(\s[^<>]*)?/>")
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


def parse(response: Response) -> turbohtml.Document:
    content_type = header(response, b"Content-Type")
    body, encoding = response.body, _known_charset(content_type)
    if "xhtml+xml" in content_type:  # as HTML, <script/> would swallow the page
        body = _SELF_CLOSED.sub(rb"<\1\2></\1>", body)
        encoding = encoding or _known_charset(f"charset={html_body_declared_encoding(body)}") or "UTF-8"
    return turbohtml.parse(
        body,
        encoding=encoding,
        positions=False,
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

    def __init__(self, response: Response, *, assets: bool = False) -> None:
        self.tree = parse(response)
        self.linking: list[Element] = []  # in document order
        self.metas: list[Element] = []
        self.title = ""
        self.has_scripts = False
        self._base_href: str | None = None
        self._pick(_WANTED + _ASSETS if assets else _WANTED, assets)
        self.encoding = self.tree.encoding or "UTF-8"
        base = self._base_href and resolve(self._base_href, response.url, self.encoding)
        self.base = Base(base or response.url, self.encoding)

    @property
    def body_text(self) -> str:
        return (self.tree.select_one("body") or self.tree).text

    def _pick(self, tags: tuple[str, ...], assets: bool) -> None:
        elements = list(self.tree.iter_elements(tags))
        keep = self.linking.append
        inert: set[Element] = set()
        for element in elements:
            if inert and element in inert:
                continue
            if (tag := element.tag) == "a":
                keep(element)
            elif tag == "script" or tag == "style":
                self.has_scripts |= tag == "script"
                if assets:
                    keep(element)
                element.extract()
            elif tag == "meta":
                self.metas.append(element)
                if element.attr("http-equiv"):
                    keep(element)
            elif tag == "title":
                if not self.title and element.namespace is not Namespace.SVG:
                    self.title = one_line(element.text)
            elif tag == "base":
                if self._base_href is None:
                    self._base_href = element.attr("href")
            elif tag == "template":
                # A declarative shadow root is shown. What other templates hold is not.
                if element.attr("shadowrootmode") not in ("open", "closed"):
                    inert.update(element.iter_elements(tags))
                    element.extract()
            else:
                keep(element)


def check_selector(css: str) -> None:
    """Raises ValueError if it is not one."""
    turbohtml.parse("").select(css)
