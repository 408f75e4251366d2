"""Scrapy's downloader without its slots: the scheduler has done the pacing, so nothing queues here."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, cast

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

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
        self._tasks: set[asyncio.Task[Any]] = set()
        self._is_abandoned = False

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        return deferred_from_coro(self.download(request))

    def download(self, request: Request) -> Coroutine[Any, Any, Response | Request]:
        """The request counts as active at once, so that the engine does not start too many."""
        self.active.add(request)
        return self._through_middlewares(request)

    def abandon(self) -> None:
        self._is_abandoned = True
        for task in self._tasks:
            task.cancel()

    async def _through_middlewares(self, request: Request) -> Response | Request:
        middleware = self._our_middleware if isinstance(request, FrontierRequest) else self.middleware
        self._tasks.add(task := cast("asyncio.Task[Any]", asyncio.current_task()))
        try:
            if self._is_abandoned:
                raise AbandonedError
            result = await middleware.download_async(self.transfer, request)
        except asyncio.CancelledError:
            task.uncancel()
            raise AbandonedError from None
        finally:
            self._tasks.discard(task)
            self.active.discard(request)
            if turn := self._turns.pop(request, None):  # a middleware answered it
                self._frontier.release(turn, None)
        if isinstance(result, Request):
            result = _keeping_fetch(request, result)
            if fetch := self._fetches.get(request):
                self._fetches[result] = fetch  # Scrapy redirects or retries a spider's own request
        return result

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


def _keeping_fetch(request: Request, result: Request) -> Request:
    """A user's middleware may answer one of our requests with a new one, which must come back to us."""
    is_replaced = isinstance(request, FrontierRequest) and not isinstance(result, FrontierRequest)
    if not is_replaced or result.callback not in (None, request.callback):
        return result
    count = request.meta.get("replacements", 0) + 1
    if count > _MAX_REPLACEMENTS:  # our requests pass no duplicate filter that would end the loop
        raise IgnoreRequest("a middleware replaces it again and again")
    meta = request.meta | result.meta | {"replacements": count}
    return request.replace(url=result.url, headers={**request.headers, **result.headers}, meta=meta)
