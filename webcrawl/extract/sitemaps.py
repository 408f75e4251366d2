"""Reads a sitemap or a sitemap index (sitemaps.org), as XML, RSS, Atom or text, gzipped or not."""

import codecs
import re
import zlib
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

from webcrawl.extract.dates import iso_date
from webcrawl.extract.headers import http_date
from webcrawl.items import Link, Page
from webcrawl.urls.hosts import after_origin
from webcrawl.urls.resolve import resolve

MAX_BYTES = 50 << 20
MAX_URLS = 50_000
_GZIP = b"\x1f\x8b"

_LITERAL_OR_STRAY = re.compile(
    rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?-->|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)"
    rb"|<(?![?!]|/?[A-Za-z_][\w:.-]*(?:\s+[\w:.-]+\s*=\s*(?:\"[^\"<]*\"|'[^'<]*'))*\s*/?>)",
    re.DOTALL,
)
_ESCAPED = {b"&": b"&amp;", b"<": b"&lt;"}


def looks_like_sitemap(url: str) -> bool:
    target = after_origin(url).lower()
    return "sitemap" in target or target.partition("?")[0].endswith((".xml", ".gz", ".txt"))


def read_sitemap(page: Page, body: bytes) -> None:
    page.reading = "sitemap"
    try:
        if body.startswith(_GZIP):
            body = unzipped(body)
        links = [] if len(body) > MAX_BYTES else list(islice(_entries(_as_utf8(body)), MAX_URLS + 1))
    except (OSError, EOFError, zlib.error, ValueError, etree.XMLSyntaxError):
        page.outcome, page.detail = "http_error", "not a sitemap"
        return
    if len(body) > MAX_BYTES or len(links) > MAX_URLS:
        page.outcome = "too_large"
        page.detail = f"a sitemap may hold {MAX_URLS:,} URLs and {MAX_BYTES >> 20} MiB"
        return
    for link in links:
        if url := resolve(link.url, page.url):
            link.url = url.partition("#")[0]
            page.links.append(link)


def unzipped(data: bytes) -> bytes:
    """Unlike the gzip module, this ignores what follows the data, such as a script's last newline."""
    body = b""
    while data.startswith(_GZIP) and len(body) <= MAX_BYTES:
        member = zlib.decompressobj(16 + zlib.MAX_WBITS)
        body += member.decompress(data, MAX_BYTES + 1 - len(body))
        data = member.unused_data
    return body


def _as_utf8(body: bytes) -> bytes:
    """The protocol asks for UTF-8, but Windows tools write UTF-16."""
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        body = re.sub(r"^\s*<\?xml[^>]*>", "", body.decode("utf-16")).encode()
    return body.removeprefix(codecs.BOM_UTF8).lstrip()


def _entries(body: bytes) -> Iterator[Link]:
    return _from_xml(body) if body.startswith(b"<") else _from_text(body)


def _mended(xml: bytes) -> bytes:
    """The parser would recover by dropping "&b" from a URL, or by closing half a URL: both invent one."""
    whole = xml[: xml.rfind(b">") + 1]
    return _LITERAL_OR_STRAY.sub(lambda found: _ESCAPED.get(found[0], found[0]), whole)


def _from_xml(body: bytes) -> Iterator[Link]:
    events = etree.iterparse(
        BytesIO(_mended(body)),
        tag=("{*}url", "{*}sitemap", "{*}item", "{*}entry"),
        recover=True,
        resolve_entities=False,
        remove_comments=True,
    )
    for _, element in events:
        if link := _read_entry(element):
            yield link
            element.clear()
    if events.root is None or not events.root.tag.endswith(("urlset", "sitemapindex", "rss", "feed")):
        raise ValueError


def _read_entry(element: Any) -> Link | None:
    namespace, brace, name = element.tag.rpartition("}")

    def text(child: str) -> str:
        return str(element.findtext(f"{namespace}{brace}{child}", "")).strip()

    if name == "item":  # RSS
        url, modified = text("link"), http_date(text("pubDate"))
    elif name == "entry":  # Atom
        pages = (e for e in element.iterfind("{*}link") if e.get("rel", "alternate") == "alternate")
        url, modified = next((e.get("href", "") for e in pages), ""), iso_date(text("updated"))
    else:
        url, modified = text("loc"), iso_date(text("lastmod"))
    return Link(url, kind="sitemap" if name == "sitemap" else "listed", modified=modified) if url else None


def _from_text(body: bytes) -> Iterator[Link]:
    lines = (line.strip() for line in body.decode(errors="replace").splitlines())
    urls = [line for line in lines if line.lower().startswith(("http://", "https://"))]
    if body and not urls:
        raise ValueError
    return (Link(url, kind="listed") for url in urls)
