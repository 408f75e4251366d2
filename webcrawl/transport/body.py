"""Reads as much of a body as the crawl has a use for."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from time import monotonic
from typing import IO, BinaryIO

import aiohttp
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest, StopDownload
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from twisted.python.failure import Failure

from webcrawl.extract import sitemaps
from webcrawl.extract.document import sniffed_type
from webcrawl.extract.pdf import PDF_TYPE
from webcrawl.extract.reading import Role
from webcrawl.items import CSS_TYPE, HTML_TYPES, SVG_TYPE, XML_TYPES
from webcrawl.plan import Plan
from webcrawl.policies import robots
from webcrawl.transport.bulk import is_large, spool
from webcrawl.transport.client import Reply
from webcrawl.transport.codings import decode
from webcrawl.transport.failures import LastingError, LocalError
from webcrawl.transport.requests import fetch_of, is_robots
from webcrawl.transport.transfer import Truncation

# A body that nobody reads is still taken up to this size, which keeps the connection open.
_UNWANTED = 256 << 10
_PATIENCE = 1.0
_ARCHIVES_PATIENCE = 0.8  # of DOWNLOAD_TIMEOUT, so that an endless stream is cut and not an error
_SNIFFED = 1445
_NO_LIMIT = sys.maxsize - 1


@dataclass(slots=True)
class Body:
    sent: bytes = b""  # as the server encoded it
    arriving: IO[bytes] | None = None  # holds all of that instead, if it came in parts, until `load`
    truncated: Truncation = "unspecified"  # why `sent` is not all of it
    content: bytes = b""
    flags: list[str] = field(default_factory=list)  # for the response
    stop: StopDownload | None = None  # that a signal handler raised
    is_large: bool = False

    def add(self, chunk: bytes) -> None:
        if not (self.sent or self.arriving):  # most bodies come in one piece
            self.sent = chunk
            return
        with _on_our_disk():
            self.arriving = self.arriving or spool()
            self.arriving.write(self.sent + chunk)
        self.sent = b""

    def load(self) -> None:
        if arriving := self.arriving:
            self.arriving = None
            with _on_our_disk(), arriving:
                arriving.seek(0)
                self.sent = arriving.read()


@contextmanager
def _on_our_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LocalError(f"a temporary file cannot be written: {error.strerror}") from None


class BodyReader:
    def __init__(self, crawler: Crawler, plan: Plan) -> None:
        self._crawler = crawler
        self._max_size = plan.limits.body_size or _NO_LIMIT
        self._keeps_all = plan.limits.full_responses
        self._is_cached = plan.limits.is_cached
        self._is_archived, self._timeout = plan.options.warc, plan.limits.timeout
        self._wanted_types = HTML_TYPES | {"text/plain"} if plan.reading.text else HTML_TYPES
        self._wanted_types |= {PDF_TYPE} if plan.reading.reads_pdf else set()
        self._wanted_types |= {SVG_TYPE, CSS_TYPE} if plan.reading.assets else {SVG_TYPE}
        self._fails_on_loss = crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")

    async def read(
        self, body: Body, request: Request, reply: Reply, headers: Headers, kind: str
    ) -> Callable[[], None]:
        """Fills `body`, which keeps what has come if this raises. `kind` is the declared media type, if any.

        Returns the step that decodes and checks it, once it is loaded.
        """
        size, coding = _stated_size(headers), _coding(headers)
        if stop := self._tell(signals.headers_received, request, headers=headers, body_length=size):
            body.flags, body.stop = ["download_stopped"], stop
            return lambda: None
        while not kind and len(body.sent) < _SNIFFED and (chunk := await reply.content.readany()):
            body.sent += chunk
        kind = kind or sniffed_type(_leniently(body.sent, coding, _UNWANTED))
        limit, is_wanted = self._limit(request, reply.status, kind)
        # The first part of an oversized robots.txt still counts.
        is_needed = is_wanted or (is_robots(request) and reply.status < 300)
        most = max(limit, self._max_size) if self._is_archived and not is_wanted else limit
        is_over = size and size > most and request.method != "HEAD" and (is_wanted or not is_needed)
        if is_over:
            body.truncated = "length"
        else:
            await self._receive(body, request, reply, most, is_needed)
        body.is_large = is_large(
            body.arriving.tell() if body.arriving else len(body.sent), is_compressed=bool(coding)
        )

        def finish() -> None:
            _decode(body, coding, limit, is_whole=is_needed and not body.flags)
            _check(body, request, kind, limit, is_wanted=is_wanted, is_over=bool(is_over))

        return finish

    def read_stored(
        self, request: Request, status: int, headers: Headers, kind: str, stream: BinaryIO, *, is_part: bool
    ) -> Body:
        """Do as `read` does for a body in an archive, which may hold only a part of it."""
        coding = _coding(headers)
        body = Body(stream.read(_SNIFFED))
        kind = kind or sniffed_type(_leniently(body.sent, coding, _UNWANTED))
        limit, is_wanted = self._limit(request, status, kind)
        body.sent += stream.read(max(limit + 1 - len(body.sent), 0))
        body.flags = ["cut"] if is_part else []
        _decode(body, coding, limit, is_whole=is_wanted and not is_part)
        is_over = is_part and (_stated_size(headers) or 0) > limit
        _check(body, request, kind, limit, is_wanted=is_wanted, is_over=is_over)
        if is_part and is_wanted:
            raise IgnoreRequest("the archive has only a part of it")
        return body

    async def _receive(self, body: Body, request: Request, reply: Reply, limit: int, is_needed: bool) -> None:
        size = len(body.sent)
        read = reply.content.readany if is_needed else _impatient(reply, self._patience(request, reply))
        body.truncated = "time"  # stands if the download's own timeout cancels this
        try:
            while size <= limit and not (body.stop or reply.content.at_eof()) and (chunk := await read()):
                body.add(chunk)
                size += len(chunk)
                body.stop = self._tell(signals.bytes_received, request, data=chunk)
            if reply.hook and reply.hook.was_reset and reply.hook.requests == reply.number:
                raise aiohttp.ClientPayloadError
            body.truncated = "" if reply.content.at_eof() else "unspecified" if body.stop else "length"
        except TimeoutError:
            body.flags = ["cut"]
        except (aiohttp.ClientPayloadError, aiohttp.ClientOSError):
            body.truncated = "disconnect"
            if is_needed and request.meta.get("download_fail_on_dataloss", self._fails_on_loss):
                raise
            body.flags = ["dataloss", "cut"]
        body.flags += ["download_stopped"] if body.stop else []

    def _patience(self, request: Request, reply: Reply) -> float:
        """Seconds to wait for a body that the crawl does not read."""
        if not self._is_archived:
            return _PATIENCE
        timeout = request.meta.get("download_timeout", self._timeout) or 3600
        return float(reply.written + timeout * _ARCHIVES_PATIENCE - monotonic())

    def _limit(self, request: Request, status: int, content_type: str) -> tuple[int, bool]:
        """The most bytes to read, and whether the body is wanted whole."""
        whole = request.meta.get("download_maxsize", self._max_size) or _NO_LIMIT, True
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
        crawler = self._crawler
        for _, result in crawler.signals.send_catch_log(
            signal, request=request, spider=crawler.spider, **details
        ):
            if isinstance(result, Failure) and isinstance(result.value, StopDownload):
                return result.value
        return None


def response_of(request: Request, status: int, headers: Headers, kind: str, body: Body) -> Response:
    if dict.pop(headers, b"Content-Encoding", None):  # which has been undone
        dict.pop(headers, b"Content-Length", None)
    response = _response_class(kind or sniffed_type(body.content))(
        request.url, status=status, body=body.content, flags=body.flags
    )
    response.headers = headers
    return response


@lru_cache(maxsize=64)
def _response_class(content_type: str) -> type[Response]:
    return responsetypes.from_mimetype(content_type)


def _stated_size(headers: Headers) -> int | None:
    stated: bytes = dict.get(headers, b"Content-Length", (b"",))[-1]
    return int(stated[:20]) if stated.isdigit() else None


def _coding(headers: Headers) -> str:
    return b",".join(dict.get(headers, b"Content-Encoding", ())).decode("latin-1")


def _decode(body: Body, coding: str, limit: int, *, is_whole: bool) -> None:
    body.content = (decode if is_whole else _leniently)(body.sent, coding, limit) if coding else body.sent


def _check(body: Body, request: Request, kind: str, limit: int, *, is_wanted: bool, is_over: bool) -> None:
    if is_over or max(len(body.sent), len(body.content)) > limit:
        if is_wanted:
            raise DownloadCancelledError(f"over {limit:,} bytes (DOWNLOAD_MAXSIZE)")
        body.flags.append("cut")
    is_page = is_wanted and not body.flags and kind in HTML_TYPES
    if is_page and body.content.startswith(b"\x1f\x8b") and not _is_sitemap(request):
        raise LastingError("the body is compressed more often than it says")


def _is_sitemap(request: Request) -> bool:
    return (fetch := fetch_of(request)) is not None and fetch.role is Role.SITEMAP


def _leniently(body: bytes, coding: str, limit: int) -> bytes:
    """Decode what can be decoded of a body that is not needed, or that is known to be only a part."""
    with suppress(LastingError):
        return decode(body, coding, limit, may_be_part=True)
    return b""


def _impatient(reply: Reply, patience: float) -> Callable[[], Awaitable[bytes]]:
    """Return a reader that gives up after a while. A body that nobody reads may be a stream without end."""
    deadline = asyncio.get_running_loop().time() + patience

    async def read() -> bytes:
        if reply.content.is_eof():
            return await reply.content.readany()
        async with asyncio.timeout_at(deadline):
            return await reply.content.readany()

    return read
