"""Reads a sitemap or a sitemap index (sitemaps.org), as XML or text, gzipped or not."""

import gzip
import zlib
from collections.abc import Iterator
from io import BytesIO
from itertools import islice

from lxml import etree  # type: ignore[import-untyped]

from webcrawl.extract.dates import iso_date
from webcrawl.items import Link, Page
from webcrawl.urls.resolve import resolve

MAX_BYTES = 50 << 20
MAX_URLS = 50_000


def read_sitemap(page: Page, body: bytes) -> None:
    page.reading = "sitemap"
    try:
        if body.startswith(b"\x1f\x8b"):
            body = gzip.GzipFile(fileobj=BytesIO(body)).read(MAX_BYTES + 1)
        body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
        found = _from_xml(body) if body.startswith(b"<") else _from_text(body)
        links = [] if len(body) > MAX_BYTES else list(islice(found, MAX_URLS + 1))
    except (OSError, EOFError, zlib.error, ValueError, etree.XMLSyntaxError):
        page.outcome, page.detail = "http_error", "not a sitemap"
        return
    if len(body) > MAX_BYTES or len(links) > MAX_URLS:
        page.outcome, page.detail = (
            "too_large",
            f"a sitemap may hold {MAX_URLS:,} URLs and {MAX_BYTES >> 20} MiB",
        )
        return
    for link in links:
        if link.url and (url := resolve(link.url, page.url)):
            link.url = url.partition("#")[0]
            page.links.append(link)


def _from_xml(body: bytes) -> Iterator[Link]:
    events = etree.iterparse(
        BytesIO(body), tag=("{*}url", "{*}sitemap"), recover=True, resolve_entities=False
    )
    for _, element in events:
        namespace = element.tag[: element.tag.find("}") + 1]
        yield Link(
            element.findtext(f"{namespace}loc", "").strip(),
            kind="sitemap" if element.tag.endswith("sitemap") else "listed",
            modified=iso_date(element.findtext(f"{namespace}lastmod", "")),
        )
        element.clear()
    if events.root is None or not events.root.tag.endswith(("urlset", "sitemapindex")):
        raise ValueError


def _from_text(body: bytes) -> Iterator[Link]:
    lines = (line.strip() for line in body.decode(errors="replace").splitlines())
    return (Link(line, kind="listed") for line in lines if line.lower().startswith(("http://", "https://")))
