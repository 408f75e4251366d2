"""Scrapy's downloader without its slots: the scheduler has done the pacing, so nothing queues here."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from twisted.internet.defer import Deferred, fail
from twisted.python.failure import Failure

from webcrawl.download.requests import AbandonedError, FrontierRequest, ResourceRequest
from webcrawl.engine import private
from webcrawl.engine.calls import LeanDownloaderMiddlewares
from webcrawl.extract.headers import header, retry_after
from webcrawl.frontier import Exchange
from webcrawl.run.crawl import Crawl

# The stock middlewares that serve a spider's own requests. Ours pass them by, as their work is done elsewhere.
_PASSED_BY = {
    f"scrapy.downloadermiddlewares.{name}"
    for name in ("downloadtimeout", "defaultheaders", "useragent", "retry", "redirect", "stats")
}
_MAX_REPLACEMENTS = 3


class PacedDownloader(Downloader):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._frontier, self._turns = Crawl.of(crawler).frontier, Crawl.of(crawler).turns
        self.middleware.__class__ = LeanDownloaderMiddlewares
        ours = (mw for mw in self.middleware.middlewares if type(mw).__module__ not in _PASSED_BY)
        self._our_middleware = LeanDownloaderMiddlewares(*ours, crawler=crawler)
        self._fetches = Crawl.of(crawler).outputs.fetches
        self._statuses: Counter[int] = Counter()
        self._tasks: set[asyncio.Task[Response | Request]] = set()
        self._is_abandoned = False

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        if self._is_abandoned:
            return fail(AbandonedError())
        self.active.add(request)
        done: Deferred[Response | Request] = Deferred()
        middleware = self._our_middleware if isinstance(request, FrontierRequest) else self.middleware
        task = asyncio.ensure_future(middleware.download_async(self.transfer, request))
        self._tasks.add(task)
        task.add_done_callback(partial(self._fetched, request, done))
        return done

    def abandon(self) -> None:
        self._is_abandoned = True
        for task in self._tasks:
            task.cancel()

    def _fetched(
        self, request: Request, done: Deferred[Response | Request], task: asyncio.Task[Response | Request]
    ) -> None:
        self._tasks.discard(task)
        self.active.discard(request)
        if turn := self._turns.pop(request, None):  # a middleware answered it
            self._frontier.release(turn, None)
        error = AbandonedError() if task.cancelled() else task.exception()
        if result := None if error else _keeping_fetch(request, task.result()):
            if isinstance(result, Request) and (fetch := self._fetches.get(request)):
                self._fetches[result] = fetch  # Scrapy redirects or retries a spider's own request
            done.callback(result)
        else:
            done.errback(Failure(error or IgnoreRequest("a middleware replaces it again and again")))  # type: ignore[no-untyped-call]

    async def transfer(
        self, request: Request, download: Callable[[Request], Awaitable[Response]] | None = None
    ) -> Response:
        """`download` stands in for the handlers."""
        if request not in self._turns and not isinstance(request, ResourceRequest):
            self._turns[request] = await self._frontier.wait_for_turn(request.url)
        spider = self.crawler.spider
        self.signals.send_catch_log(signals.request_reached_downloader, request=request, spider=spider)
        response = None
        try:
            response = await (download or private.handler_for(self.handlers, request))(request)
            self.signals.send_catch_log(
                signals.response_downloaded, request=request, response=response, spider=spider
            )
            return response
        finally:
            if turn := self._turns.pop(request, None):
                self._frontier.release(turn, _exchange(request, response, turn.sent) if response else None)
            self._statuses[response.status if response else 0] += isinstance(request, FrontierRequest)
            self.signals.send_catch_log(signals.request_left_downloader, request=request, spider=spider)

    def close(self) -> None:
        """Our requests are counted here, as Scrapy's DownloaderStats would cost 5% of a crawl."""
        super().close()
        for status, count in (+self._statuses).items() if self.settings.getbool("DOWNLOADER_STATS") else ():
            names = ("response_count", f"response_status_count/{status}") if status else ("exception_count",)
            for name in ("request_count", *names):
                self.crawler.stats.inc_value(f"downloader/{name}", count)


def _exchange(request: Request, response: Response, sent: float) -> Exchange:
    written = request.meta.pop("download_sent", sent)  # which only our handler sets
    return Exchange(
        response.status,
        written,
        written + request.meta.get("download_latency", 0),
        retry_after(response) if response.status > 400 else 0.0,
        response.protocol != "HTTP/1.0" and header(response, b"Connection").lower() != "close",
        response.ip_address,
    )


def _keeping_fetch(request: Request, result: Response | Request) -> Response | Request | None:
    """A user's middleware may answer one of our requests with a new one, which must come back to us.

    None if it has done so too often: no duplicate filter stops our requests.
    """
    is_replaced = isinstance(request, FrontierRequest) and not isinstance(result, Response | FrontierRequest)
    if isinstance(result, Response) or not is_replaced or result.callback not in (None, request.callback):
        return result
    count = request.meta.get("replacements", 0) + 1
    meta = request.meta | result.meta | {"replacements": count}
    replacement = request.replace(url=result.url, headers={**request.headers, **result.headers}, meta=meta)
    return replacement if count <= _MAX_REPLACEMENTS else None
