"""Reads a response into a Page."""

import hashlib
import re
import zlib
from contextlib import suppress
from http.client import responses
from urllib.parse import quote_from_bytes

from scrapy.http import Response, TextResponse

from webcrawl.extract.document import Document, declared_type, header, media_type
from webcrawl.extract.links import PageLinkExtractor
from webcrawl.extract.reading import Reading
from webcrawl.extract.text import one_line
from webcrawl.items import HTML_TYPES, Link, Page
from webcrawl.policies.politeness import http_date, retry_after
from webcrawl.urls import traps
from webcrawl.urls.hosts import origin_of
from webcrawl.urls.resolve import resolve

REDIRECTS = frozenset({301, 302, 303, 307, 308})

_PRINTABLE = bytes(range(0x20, 0x7F))
_PRIVATE_HEADERS = re.compile("cookie|auth|token|secret|session|key")
_NOT_AN_AGENT = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_MAX_TAGS = 1_500_000
_SHELL_TEXT = 200  # a script shell says at most "You need to enable JavaScript"


def redirect_target(response: Response) -> str | None:
    """The URL as it would be requested, with any fragment."""
    location = header(response, b"Location")
    if response.status not in REDIRECTS or not location:
        return None
    # Browsers escape a header's bytes as they are, whatever their charset.
    return resolve(quote_from_bytes(location.encode("latin-1"), _PRINTABLE), response.url)


def sets_cookie(response: Response) -> bool:
    return dict.__contains__(response.headers, b"Set-Cookie")


def wait_asked(response: Response) -> float:
    return retry_after(header(response, b"Retry-After"), header(response, b"Date"))


def read_status(url: str, response: Response) -> Page:
    """All that can be told without reading the body."""
    page = Page(url, status=response.status)
    if 200 <= response.status < 300:
        page.content_type = media_type(response)
        return page
    page.content_type = declared_type(header(response, b"Content-Type"))
    if target := redirect_target(response):
        page.outcome, (page.location, _, fragment) = "redirect", target.partition("#")
        page.sets_cookie = sets_cookie(response)
        page.links = [Link(page.location, kind="redirect", fragments=(fragment,) if fragment else ())]
    elif response.status not in REDIRECTS:
        page.outcome, page.detail = "http_error", responses.get(response.status, "")
    elif re.match(r"(?!https?:)[a-z][\w+.-]*:", header(response, b"Location"), re.IGNORECASE):
        page.outcome, page.detail = "redirect", "to an address that is not http or https"
    else:
        page.outcome, page.detail = "http_error", "a redirect with no usable Location"
    return page


class PageReader:
    def __init__(self, reading: Reading, extractor: PageLinkExtractor, *, robots_token: str) -> None:
        self._reading = reading
        self._key = reading.key
        self._extractor = extractor
        self._token = robots_token.lower()

    def read(self, page: Page, response: Response) -> Document | None:
        """Fill in a 2xx page. Returns its document, if it is HTML."""
        page.reading = self._key
        for value in dict.get(response.headers, b"X-Robots-Tag") or ():
            self._apply_robots_tag(page, value.decode("latin-1"))
        if self._reading.text:
            page.headers = _public_headers(response)
            page.modified = http_date(header(response, b"Last-Modified"))
        if page.content_type in HTML_TYPES:
            with suppress(MemoryError):
                if len(response.body) < 3 * _MAX_TAGS or response.body.count(b"<") <= _MAX_TAGS:
                    return self._read_html(page, response)
            page.outcome, page.detail, page.links = "too_large", "too many tags or too much link text", []
        if page.content_type == "text/plain" and isinstance(response, TextResponse):
            _hash_text(page, "" if "cut" in response.flags else response.text)
            if self._reading.text:
                from webcrawl.extract.content import read_plain

                read_plain(page, response.text)
        return None

    def _read_html(self, page: Page, response: Response) -> Document:
        reading = self._reading
        document = Document(response, assets=reading.assets)
        tree = document.tree
        page.title = document.title
        page.links = self._extractor.read(
            document,
            response,
            own_fragments=page.own_fragments if reading.fragments else None,
            context=reading.context,
        )
        for meta in document.metas:
            if (meta.attr("name") or "").lower() in ("robots", self._token):
                _apply_directives(page, meta.attr("content") or "")
        if reading.fragments:
            named = [e.attr("id") for e in tree.select("[id]")] + [
                e.attr("name") for e in tree.select("a[name]")
            ]
            page.anchors = sorted({one_line(name) for name in named if name})
        tree.remove("[hidden]")
        _hash_text(page, document.body_text)
        if traps.is_dated(page.url):
            pictures = (f"{image.attr('src')}" for image in tree.select("img[src]"))
            targets = (link.url for link in page.links if link.kind != "asset")
            page.likeness = traps.likeness(page.url, " ".join(tree.strings), targets, pictures)
        if reading.text:
            from webcrawl.extract.content import read_html

            read_html(page, tree, response)
        return document

    def _apply_robots_tag(self, page: Page, value: str) -> None:
        """The header is `noindex, nofollow`, or the same after the name of the crawler that it is for."""
        applies = True
        for part in value.lower().split(","):
            agent, colon, rest = part.partition(":")
            if colon and agent.strip() not in _NOT_AN_AGENT and " " not in agent.strip():
                applies, part = agent.strip() in (self._token, "*"), rest
            if applies:
                _apply_directives(page, part)


def is_script_shell(page: Page, document: Document) -> bool:
    site = origin_of(page.url)
    if not document.has_scripts or any(
        link.kind != "asset" and link.url.startswith(site) for link in page.links
    ):
        return False
    return len(one_line(document.body_text)) < _SHELL_TEXT


def _apply_directives(page: Page, content: str) -> None:
    directives = re.split(r"[,\s]+", re.sub(r":\s*", ":", content.lower()))
    page.noindex |= "noindex" in directives or "none" in directives
    page.nofollow |= "nofollow" in directives or "none" in directives


def _hash_text(page: Page, text: str) -> None:
    visible = text.encode().translate(None, b" \t\r\n")
    if visible:
        page.text_hash = hashlib.sha1(visible).hexdigest()[:20]
        page.text_sum = zlib.adler32(visible) & 0xFFFF


def _public_headers(response: Response) -> dict[str, str]:
    headers = ((name.decode("latin-1").lower(), values) for name, values in dict.items(response.headers))
    return {
        name: one_line(b", ".join(values).decode("latin-1"))
        for name, values in headers
        if not _PRIVATE_HEADERS.search(name)
    }
