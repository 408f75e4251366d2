"""Reads a response into a Page. It is a pure function of its arguments."""

import hashlib
import re
import zlib
from dataclasses import replace
from http.client import responses
from itertools import chain
from typing import Protocol

from webcrawl.extract.assets import css_urls
from webcrawl.extract.document import Document, anchors_of, declared_type, is_xhtml, media_type
from webcrawl.extract.facts import check_placeholders, read_facts
from webcrawl.extract.fields import read_fields
from webcrawl.extract.fingerprint import fingerprint, fingerprint_of_error
from webcrawl.extract.headers import (
    REDIRECTS,
    header,
    http_date,
    redirect_target,
    sets_cookie,
    validators,
)
from webcrawl.extract.indexing import read_signals
from webcrawl.extract.occurrences import as_written
from webcrawl.extract.pdf import PDF_TYPE, read_pdf
from webcrawl.extract.reading import Reading, Role
from webcrawl.extract.regions import squeezed
from webcrawl.extract.reservations import read_reservations
from webcrawl.extract.response import Response, text_of
from webcrawl.extract.sitemaps import read_sitemap
from webcrawl.extract.targets import TooLargeError, instant_refresh, read_links
from webcrawl.extract.text import one_line
from webcrawl.extract.visible import as_one_line, count_words, visible_texts
from webcrawl.items import (
    CSS_TYPE,
    SVG_TYPE,
    UNCLICKED_KINDS,
    XML_TYPES,
    Link,
    Occurrence,
    Page,
    Reason,
    pack_occurrences,
)
from webcrawl.signatures import any_of, entries
from webcrawl.signatures.secrets import is_secret
from webcrawl.urls import traps
from webcrawl.urls.hosts import origin_of
from webcrawl.urls.resolve import resolve
from webcrawl.urls.routes import route_of


class Extractor(Protocol):
    def extract_links(self, document: Document, /) -> list[Link]: ...


_CHALLENGE_HEADERS = {name.lower().encode() for name in entries("bot_walls", "headers")}
_CHALLENGE = re.compile(
    rf"<title>\s*{any_of('bot_walls', 'titles')}|{any_of('bot_walls', 'markup')}".encode(), re.IGNORECASE
)
_MAX_TAGS = 1_500_000
_SHELL_TEXT = 170  # characters; a script shell says at most "You need to enable JavaScript"
_NO_MARKUP = re.compile(
    rb"<(script|style|textarea)\b.*?(?:</\1|\Z)|<!--.*?(?:-->|\Z)", re.IGNORECASE | re.DOTALL
)
_READ_TYPES = ("text/plain", SVG_TYPE, CSS_TYPE)
_NOTICE_TEXT = 800  # a maintenance notice or a bot challenge says no more


def read(
    response: Response, url: str, reading: Reading, role: Role = Role.PAGE, extractor: Extractor | None = None
) -> Page:
    """`url` is the canonical form of the one that was requested."""
    page = _read(response, url, reading, role, extractor)
    is_part = "cut" in response.flags and (page.has_html or page.content_type in _READ_TYPES) and page.reading
    if is_part or page.unread_length or page.outcome != "ok":  # a 304 would make that last
        page.etag = page.last_modified = ""
    return page


def _read(response: Response, url: str, reading: Reading, role: Role, extractor: Extractor | None) -> Page:
    page = _read_status(url, response)
    if reading.routes and page.location and (route := route_of(redirect_target(response) or "")):
        page.location += route
        page.links = [Link(page.location, kind="redirect")]
    if _is_challenge(response, by_body=role in (Role.STATUS, Role.ANCHORS) or page.outcome == "http_error"):
        page.outcome, page.detail, page.reason = "http_error", "a bot challenge", Reason.BOT_WALL
        page.links, page.location = [], ""
    if page.outcome == "http_error" and page.reason != Reason.BOT_WALL:
        page.gist = fingerprint_of_error(response.body)
    if page.outcome != "ok" or role is Role.STATUS:
        return page
    if role is Role.ANCHORS:
        _read_anchors(page, response)
        return page
    if role is Role.SITEMAP:
        read_sitemap(page, response.body)
        return page
    if role is Role.PAGE_OR_SITEMAP and (not page.has_html or b"sitemaps.org/" in response.body[:500]):
        read_sitemap(listed := replace(page, links=[]), response.body)
        if listed.links:
            return listed
    page.reading, page.size = reading.key, _size(response)
    page.is_xhtml = page.content_type in XML_TYPES and is_xhtml(response.body)
    # With DOWNLOAD_FAIL_ON_DATALOSS off, the user has asked for a body that broke off.
    is_cut = "cut" in response.flags and "dataloss" not in response.flags
    if is_cut and page.is_xhtml:
        page.outcome, page.detail = "too_large", "only a part of it came in time"
        return page
    if reading.fields and page.has_html:
        page.fields = read_fields(response, reading.fields)
    if reading.text:
        page.headers = _public_headers(response)
        page.modified = http_date(header(response, b"Last-Modified"))
        read_reservations(page, response)
    if page.has_html or page.content_type == SVG_TYPE:
        try:
            (_read_html if page.has_html else _read_markup)(page, response, reading, extractor)
        except TooLargeError:
            page.outcome, page.detail, page.links = "too_large", "too many tags or too much link text", []
    elif page.content_type == CSS_TYPE and reading.assets:
        _read_stylesheet(page, response, reading)
    elif page.content_type == "text/plain" and is_cut:
        page.reading, page.etag, page.last_modified = "", "", ""
    elif page.content_type == "text/plain":
        _hash_text(page, squeezed(text_of(response)))
        _keep_words(page, as_one_line(text_of(response)), "", reading)
        if reading.text:
            from webcrawl.extract.content import read_plain

            read_plain(page, text_of(response))
    elif page.content_type == PDF_TYPE and reading.reads_pdf:
        from webcrawl.extract.content import read_plain

        read_plain(page, read_pdf(page, response.body))
        _hash_text(page, squeezed(page.text))
        _keep_words(page, as_one_line(page.text), "", reading)
    if not page.has_html:
        read_signals(page, response, reading)
    return page


def _read_status(url: str, response: Response) -> Page:
    """All that can be told without reading the body."""
    page = Page(url, status=response.status)
    if 200 <= response.status < 300:
        page.content_type = media_type(response)
        page.etag, page.last_modified = validators(response)
        page.is_attachment = (
            header(response, b"Content-Disposition").lower().lstrip().startswith("attachment")
        )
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


def _is_challenge(response: Response, *, by_body: bool) -> bool:
    is_declared = not _CHALLENGE_HEADERS.isdisjoint(map(bytes.lower, response.headers))
    return is_declared or (by_body and _CHALLENGE.search(response.body, 0, 20_000) is not None)


def _size(response: Response) -> int:
    """Return the body's size, or the announced one if the body was not read to its end."""
    announced = header(response, b"Content-Length") if "cut" in response.flags else ""
    return int(announced) if announced.isdecimal() and len(announced) < 16 else len(response.body)


def _has_too_many_tags(response: Response) -> bool:
    body = response.body
    return (
        len(body) >= 3 * _MAX_TAGS
        and body.count(b"<") > _MAX_TAGS
        and _NO_MARKUP.sub(b"", body).count(b"<") > _MAX_TAGS
    )


def _read_anchors(page: Page, response: Response) -> None:
    """Read the page's ids, unless some may be missing: in a cut body, or where a script draws the page."""
    page.reading = "anchors"
    if page.has_html and "cut" not in response.flags and not _has_too_many_tags(response):
        document = Document(response)
        is_shell = document.has_scripts and len(document.texts()[0]) < _SHELL_TEXT
        if not is_shell or document.tree.select_one("h1,h2"):
            page.anchors = sorted(anchors_of(document.tree))
        _read_refresh(page, document)


def _read_refresh(page: Page, document: Document) -> None:
    page.forwards_to = instant_refresh(document)
    page.drops_fragment = bool(page.forwards_to) and not document.has_scripts


def _read_stylesheet(page: Page, response: Response, reading: Reading) -> None:
    for href, line in css_urls(text_of(response)):
        if href.strip()[:1] not in "#" and (url := resolve(href, response.url)):
            packed = pack_occurrences([Occurrence(as_written(href), "", line)])
            page.links.append(Link(url.partition("#")[0], kind="asset", packed_occurrences=packed))


def _read_markup(page: Page, response: Response, reading: Reading, extractor: Extractor | None) -> Document:
    """Read the links of a page or of an SVG document."""
    if _has_too_many_tags(response):
        raise TooLargeError
    document = Document(response, reading)
    page.links = extractor.extract_links(document) if extractor else read_links(document)
    page.anchors = sorted(document.anchors) if reading.fragments else None
    page.own_fragments, page.malformed = document.own_fragments, document.malformed
    page.packed_strays = pack_occurrences(document.strays) if document.strays else b""
    return document


def _read_html(page: Page, response: Response, reading: Reading, extractor: Extractor | None) -> None:
    document = _read_markup(page, response, reading, extractor)
    tree, page.title = document.tree, document.title
    read_signals(page, response, reading, document)
    document.remove_hidden()
    read_facts(page, document)
    visible, content = document.texts()
    check_placeholders(document, visible)
    page.flaws = document.flaws
    _hash_text(page, visible)
    size, page.content_size, page.content_sum = len(visible), len(content), zlib.crc32(content)
    line, surroundings = visible_texts(document)
    _keep_words(page, line, surroundings, reading)
    page.gist = fingerprint(page, line)
    if size < _SHELL_TEXT and document.has_scripts:
        site = origin_of(page.url)
        page.is_script_shell = not any(url.startswith(site) for url in page.targets)
    if traps.is_dated(page.url):
        pictures = (f"{image.attr('src')}" for image in tree.select("img[src]"))
        targets = (link.url for link in page.links if link.kind not in UNCLICKED_KINDS)
        page.likeness = traps.likeness(page.url, " ".join(tree.strings), targets, pictures)
    if "?" in page.url:
        pictures = (f"{image.attr('src')}" for image in tree.select("img[src]"))
        page.phrases = frozenset(chain(tree.stripped_strings, pictures))
    if size < 3 * _NOTICE_TEXT and len(page.links) < 40:
        page.is_sign_in = tree.select_one("input[type=password i]") is not None
    if size < _NOTICE_TEXT + 5 * len(page.links):
        _read_refresh(page, document)
    if reading.text:
        from webcrawl.extract.content import read_html

        read_reservations(page, response, document)
        read_html(page, document)


def _keep_words(page: Page, content: str, surroundings: str, reading: Reading) -> None:
    page.words = count_words(content)
    if reading.visible_text:
        page.content, page.surroundings = content, surroundings


def _hash_text(page: Page, visible: bytes) -> None:
    if visible:
        page.text_hash = hashlib.sha1(visible).hexdigest()[:20]
        page.text_sum = zlib.adler32(visible) & 0xFFFF
        page.gist = page.text_hash[:10]


def _public_headers(response: Response) -> dict[str, str]:
    headers = {
        name.decode("latin-1").lower(): one_line(b", ".join(values).decode("latin-1"))
        for name, values in dict.items(response.headers)
    }
    return {
        name: value
        for name, value in headers.items()
        if name == "content-type" or not is_secret(name, value, is_header=True)
    }
