"""The indexable pages, as https://www.sitemaps.org/protocol.html lays down."""

import re
from collections.abc import Iterable
from html import escape
from pathlib import Path
from urllib.parse import quote

from webcrawl.analysis.tables.session import Tables
from webcrawl.errors import CrawlError, UsageError
from webcrawl.output.destination import Destination
from webcrawl.urls.hosts import after_origin, origin_of

MAX_URLS = 50_000
_MAX_BYTES = 50_000_000
_MAX_URL_LENGTH = 2047
_EXTENSION = re.compile(r"(?:\.[^.]*)??(?:\.gz)?$", re.IGNORECASE)
_NOT_IN_A_URI = re.compile(r"[][\\^`{|}]|%(?![0-9A-Fa-f]{2})")


def export_sitemap(tables: Tables, destination: Destination) -> None:
    uris = (
        as_uri(url)
        for (url,) in tables.rows("SELECT url FROM nodes WHERE is_page AND is_indexable ORDER BY id")
    )
    urls = [uri for uri in uris if len(uri) <= _MAX_URL_LENGTH]
    if not urls:  # the schema wants at least one
        raise CrawlError(
            f"run {tables.run.id} has no indexable HTML page; `scrapy export pages -` shows why."
        )
    write_sitemap(urls, destination)


def write_sitemap(urls: list[str], destination: Destination) -> None:
    """What is too much for one file becomes an index, with its parts beside it."""
    parts = _split(f"<url><loc>{escape(url)}</loc></url>" for url in urls)
    if len(parts) == 1:
        _write(destination, "urlset", parts[0])
        return
    if destination.is_stream:
        raise UsageError(f"{len(urls):,} pages need several sitemap files. Give a file name, not a stream.")
    index, entries = Path(destination.name), []
    for number, part in enumerate(parts, 1):
        path = index.with_name(_EXTENSION.sub(rf"-{number}\g<0>", index.name, 1))
        _write(Destination(str(path), "xml"), "urlset", part)
        entries.append(f"<sitemap><loc>{escape(origin_of(urls[0]))}/{quote(path.name)}</loc></sitemap>")
    _write(destination, "sitemapindex", entries)


def as_uri(url: str) -> str:
    """The protocol asks for RFC 3986, which escapes more than a browser does."""
    return origin_of(url) + _NOT_IN_A_URI.sub(lambda found: quote(found[0]), after_origin(url))


def _split(entries: Iterable[str]) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    size = 0
    for entry in entries:
        if len(parts[-1]) == MAX_URLS or size + len(entry) > _MAX_BYTES:
            parts.append([])
            size = 0
        parts[-1].append(entry)
        size += len(entry) + 1
    return parts


def _write(destination: Destination, root: str, entries: list[str]) -> None:
    opening = f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
    destination.write_lines(['<?xml version="1.0" encoding="UTF-8"?>', opening, *entries, f"</{root}>"])
