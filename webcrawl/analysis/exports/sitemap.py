"""The indexable pages, as https://www.sitemaps.org/protocol.html lays down."""

import re
from collections.abc import Iterable
from html import escape
from pathlib import Path
from urllib.parse import quote

from webcrawl.analysis.graph import Graph
from webcrawl.analysis.indexing import is_indexable
from webcrawl.analysis.output import Output
from webcrawl.analysis.tables import write_lines
from webcrawl.errors import CrawlError, UsageError
from webcrawl.urls.hosts import origin_of

MAX_URLS = 50_000
_MAX_BYTES = 50_000_000
_MAX_URL_LENGTH = 2047
_NOT_IN_A_URI = re.compile(r"[][\\^`{|}]|%(?![0-9A-Fa-f]{2})")


def export_sitemap(graph: Graph, output: Output) -> None:
    uris = (as_uri(node.url) for node in graph.pages if is_indexable(node))
    urls = [uri for uri in uris if len(uri) <= _MAX_URL_LENGTH]
    if not urls:  # the schema wants at least one
        raise CrawlError(f"run {graph.run.id} has no indexable HTML page; `scrapy export pages -` shows why.")
    write_sitemap(urls, output)


def write_sitemap(urls: list[str], output: Output) -> None:
    """What is too much for one file becomes an index, with its parts beside it."""
    parts = _split(f"<url><loc>{escape(url)}</loc></url>" for url in urls)
    if len(parts) == 1:
        _write(output, "urlset", parts[0])
        return
    if output.is_stream:
        raise UsageError(f"{len(urls):,} pages need several sitemap files. Give a file name, not a stream.")
    index, entries = Path(output.name), []
    for number, part in enumerate(parts, 1):
        path = index.with_stem(f"{index.stem}-{number}")
        _write(Output(str(path), "xml"), "urlset", part)
        entries.append(f"<sitemap><loc>{escape(origin_of(urls[0]))}/{quote(path.name)}</loc></sitemap>")
    _write(output, "sitemapindex", entries)


def as_uri(url: str) -> str:
    """The protocol asks for RFC 3986, which escapes more than a browser does."""
    origin = origin_of(url)
    return origin + _NOT_IN_A_URI.sub(lambda found: quote(found[0]), url[len(origin) :])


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


def _write(output: Output, root: str, entries: list[str]) -> None:
    opening = f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
    write_lines(output, ['<?xml version="1.0" encoding="UTF-8"?>', opening, *entries, f"</{root}>"])
