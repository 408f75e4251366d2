"""Reads as much of a body as the crawl has a use for."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field

import aiohttp
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, StopDownload
from scrapy.http import Headers
from twisted.python.failure import Failure

from webcrawl.download.codings import decode
from webcrawl.download.failures import LastingError
from webcrawl.download.requests import fetch_of, is_robots
from webcrawl.download.signals import TransferSignals
from webcrawl.extract import sitemaps
from webcrawl.extract.document import sniffed_type
from webcrawl.extract.pdf import PDF_TYPE
from webcrawl.extract.reading import Role
from webcrawl.items import CSS_TYPE, HTML_TYPES, SVG_TYPE, XML_TYPES
from webcrawl.plan import Plan
from webcrawl.policies import robots

# A body that nobody reads is still taken up to this size, which keeps the connection open.
_UNWANTED = 256 << 10
_PATIENCE = 1.0
_SNIFFED = 1445


@dataclass(slots=True)
class Body:
    sent: bytes = b""  # as the server encoded it
    content: bytes = b""
    flags: list[str] = field(default_factory=list)  # for the response
    stop: StopDownload | None = None  # that a signal handler raised


class BodyReader:
    def __init__(self, crawler: Crawler, plan: Plan) -> None:
        self._signals = TransferSignals(crawler)
        self._max_size = plan.limits.body_size
        self._keeps_all = plan.overrides.has_callbacks
        self._is_cached = plan.is_cached
        self._wanted_types = HTML_TYPES | {"text/plain"} if plan.reading.text else HTML_TYPES
        self._wanted_types |= {PDF_TYPE} if plan.reading.reads_pdf else set()
        self._wanted_types |= {SVG_TYPE, CSS_TYPE} if plan.reading.assets else {SVG_TYPE}
        self._fails_on_loss = crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")

    async def read(
        self, request: Request, answer: aiohttp.ClientResponse, headers: Headers, kind: str
    ) -> Body:
        """`kind` is the media type that the response declares, if any."""
        size, coding = (
            answer.content_length,
            b",".join(dict.get(headers, b"Content-Encoding", ())).decode("latin-1"),
        )
        if stop := self._tell(signals.headers_received, request, headers=headers, body_length=size):
            return Body(flags=["download_stopped"], stop=stop)
        start = b""
        while not kind and len(start) < _SNIFFED and (chunk := await answer.content.readany()):
            start += chunk
        kind = kind or sniffed_type(_leniently(start, coding, _UNWANTED))
        limit, is_wanted = self._limit(request, answer.status, kind)
        limit = limit or sys.maxsize - 1
        # The first part of an oversized robots.txt still counts.
        is_needed = is_wanted or (is_robots(request) and answer.status < 300)
        is_over = size and size > limit and request.method != "HEAD" and (is_wanted or not is_needed)
        body = Body(start) if is_over else await self._receive(request, answer, start, limit, is_needed)
        is_whole = is_needed and not body.flags
        body.content = (decode if is_whole else _leniently)(body.sent, coding, limit) if coding else body.sent
        if is_over or max(len(body.sent), len(body.content)) > limit:
            if is_wanted:
                raise DownloadCancelledError(f"over {limit:,} bytes (DOWNLOAD_MAXSIZE)")
            body.flags.append("cut")
        if (
            is_whole
            and kind in HTML_TYPES
            and body.content.startswith(b"\x1f\x8b")
            and not _is_sitemap(request)
        ):
            raise LastingError("the body is compressed more often than it says")
        return body

    async def _receive(
        self, request: Request, answer: aiohttp.ClientResponse, start: bytes, limit: int, is_needed: bool
    ) -> Body:
        body, chunks, size = Body(), [start], len(start)
        read = answer.content.readany if is_needed else _impatient(answer)
        try:
            while size <= limit and not body.stop and (chunk := await read()):
                chunks.append(chunk)
                size += len(chunk)
                body.stop = self._tell(signals.bytes_received, request, data=chunk)
        except TimeoutError:
            body.flags = ["cut"]
        except (aiohttp.ClientPayloadError, aiohttp.ClientOSError):
            if is_needed and request.meta.get("download_fail_on_dataloss", self._fails_on_loss):
                raise
            body.flags = ["dataloss", "cut"]
        body.sent = b"".join(chunks if start else chunks[1:])
        body.flags += ["download_stopped"] if body.stop else []
        return body

    def _limit(self, request: Request, status: int, content_type: str) -> tuple[int, bool]:
        """The most bytes to read, and whether the body is wanted whole."""
        whole = request.meta.get("download_maxsize", self._max_size), True
        if not (fetch := fetch_of(request)):
            return whole
        if not 200 <= status < 300:
            return _UNWANTED, False
        if is_robots(request):
            return robots.MAX_BYTES, False
        if fetch.role is Role.SITEMAP or (
            fetch.role is Role.PAGE_OR_SITEMAP and content_type not in HTML_TYPES
        ):
            return sitemaps.MAX_BYTES, True
        is_read = fetch.is_internal and (self._keeps_all or content_type in self._wanted_types)
        may_be_read = content_type in (HTML_TYPES if fetch.role is Role.ANCHORS else XML_TYPES)
        return whole if is_read else (self._max_size if self._is_cached or may_be_read else _UNWANTED, False)

    def _tell(self, signal: object, request: Request, **details: object) -> StopDownload | None:
        for _, result in self._signals.send(signal, request=request, **details):
            if isinstance(result, Failure) and isinstance(result.value, StopDownload):
                return result.value
        return None


def _is_sitemap(request: Request) -> bool:
    return (fetch := fetch_of(request)) is not None and fetch.role is Role.SITEMAP


def _leniently(body: bytes, coding: str, limit: int) -> bytes:
    """For a body that is not needed, or that is known to be only a part."""
    with suppress(LastingError):
        return decode(body, coding, limit, may_be_part=True)
    return b""


def _impatient(answer: aiohttp.ClientResponse) -> Callable[[], Awaitable[bytes]]:
    """For a body that nobody reads: it may be a stream that never ends."""
    deadline = asyncio.get_running_loop().time() + _PATIENCE

    async def read() -> bytes:
        if answer.content.is_eof():
            return await answer.content.readany()
        async with asyncio.timeout_at(deadline):
            return await answer.content.readany()

    return read
