"""Reads as much of a body as the crawl has a use for."""

import asyncio
from collections.abc import Awaitable, Callable

import aiohttp
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, StopDownload
from scrapy.http import Headers
from twisted.python.failure import Failure

from webcrawl.download.requests import fetch_of, is_robots
from webcrawl.download.signals import TransferSignals
from webcrawl.extract import sitemaps
from webcrawl.extract.document import sniffed_type
from webcrawl.extract.pdf import PDF_TYPE
from webcrawl.extract.reading import Role
from webcrawl.items import HTML_TYPES
from webcrawl.plan import Plan
from webcrawl.policies import robots

# A body that nobody reads is still taken up to this size, which keeps the connection open.
_UNWANTED = 256 << 10
_PATIENCE = 1.0
_SNIFFED = 1445


class BodyReader:
    def __init__(self, crawler: Crawler, plan: Plan) -> None:
        self._signals = TransferSignals(crawler)
        self._max_size = plan.limits.body_size
        self._keeps_all = plan.overrides.has_callbacks
        self._is_cached = plan.is_cached
        self._wanted_types = HTML_TYPES | {"text/plain"} if plan.reading.text else HTML_TYPES
        self._wanted_types |= {PDF_TYPE} if plan.reading.reads_pdf else set()
        self._fails_on_loss = crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")

    async def read(
        self, request: Request, answer: aiohttp.ClientResponse, headers: Headers, content_type: str
    ) -> tuple[bytes, list[str], StopDownload | None]:
        """The body, the response's flags, and the StopDownload that a signal handler raised, if any."""
        size = answer.content_length
        if stop := self._tell(signals.headers_received, request, headers=headers, body_length=size):
            return b"", ["download_stopped"], stop
        chunks: list[bytes] = []
        while (
            not content_type
            and sum(map(len, chunks)) < _SNIFFED
            and (chunk := await answer.content.readany())
        ):
            chunks.append(chunk)
        limit, is_wanted = self._limit(request, answer.status, content_type or sniffed_type(b"".join(chunks)))
        # The first part of an oversized robots.txt still counts.
        is_rules = is_robots(request) and answer.status < 300
        is_over = bool(limit and size and size > limit) and request.method != "HEAD" and not is_rules
        received = sum(map(len, chunks))
        read = answer.content.readany if is_wanted or is_rules else _impatient(answer)
        try:
            while not is_over and (chunk := await read()):
                chunks.append(chunk)
                received += len(chunk)
                if stop := self._tell(signals.bytes_received, request, data=chunk):
                    return b"".join(chunks), ["download_stopped"], stop
                if limit and received > limit:
                    is_over = True
                    break
        except TimeoutError:
            return b"".join(chunks), ["cut"], None
        except (aiohttp.ClientPayloadError, aiohttp.ClientOSError):
            if (is_wanted or is_rules) and request.meta.get("download_fail_on_dataloss", self._fails_on_loss):
                raise
            return b"".join(chunks), ["dataloss", "cut"], None
        if is_over and is_wanted:
            raise DownloadCancelledError(f"over {limit:,} bytes (DOWNLOAD_MAXSIZE)")
        return b"".join(chunks), ["cut"] if is_over else [], None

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
        return whole if is_read else (self._max_size if self._is_cached else _UNWANTED, False)

    def _tell(self, signal: object, request: Request, **details: object) -> StopDownload | None:
        results = self._signals.send(signal, request=request, **details)
        if not results:
            return None
        errors = (result.value for _, result in results if isinstance(result, Failure))
        return next((error for error in errors if isinstance(error, StopDownload)), None)


def _impatient(answer: aiohttp.ClientResponse) -> Callable[[], Awaitable[bytes]]:
    """For a body that nobody reads: it may be a stream that never ends."""
    deadline = asyncio.get_running_loop().time() + _PATIENCE

    async def read() -> bytes:
        if answer.content.is_eof():
            return await answer.content.readany()
        async with asyncio.timeout_at(deadline):
            return await answer.content.readany()

    return read
