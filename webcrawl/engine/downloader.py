"""Scrapy's downloader without its slots. Every request gets its slot from the frontier, so nothing queues here."""

import asyncio
from typing import Any, cast

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError, IgnoreRequest
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from webcrawl.engine.crawl import Crawl
from webcrawl.extract.headers import header, retry_after
from webcrawl.frontier import Exchange, Failure, Fetch, Purpose, Result, State
from webcrawl.items import Cause, Reason
from webcrawl.transport.failures import read_failure
from webcrawl.transport.requests import AbandonedError, FrontierRequest, ResourceRequest

_MAX_REPLACEMENTS = 3


class PacedDownloader(Downloader):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._crawl = crawl = Crawl.of(crawler)
        self._frontier, self._fetches = crawl.frontier, crawl.fetches
        self._tasks: set[asyncio.Task[Any]] = set()
        self._unsent: set[Fetch] = set()  # they have a slot, and are still with the middlewares
        self._is_abandoned = False

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)  # at once, so that the engine does not start too many
        return deferred_from_coro(self._through_middlewares(request, self._fetches.receive(request)))

    def close(self) -> None:
        self._is_abandoned = True  # no slot would be granted any more
        super().close()

    def abandon(self) -> None:
        self._is_abandoned = True
        for task in self._tasks:
            task.cancel()

    async def _through_middlewares(self, request: Request, scheduled: Fetch | None) -> Response | Request:
        """`scheduled` is None for a request that some code awaits, such as a login or a pipeline's file."""
        self._tasks.add(task := cast("asyncio.Task[Any]", asyncio.current_task()))
        try:
            if self._is_abandoned:
                raise AbandonedError
            if scheduled:
                self._unsent.add(scheduled)
            result = await self.middleware.download_async(self._transfer, request)
            result = _keeping_fetch(request, result) if isinstance(result, Request) else result
        except BaseException as error:
            if scheduled:
                self._fetches.watch_errback(request)
            elif self._is_abandoned and (scrape := self._fetches.scrape):
                scrape.is_abandoned = True
            if self._is_abandoned and isinstance(error, asyncio.CancelledError):
                task.uncancel()
                raise AbandonedError from None
            raise
        finally:
            self._tasks.discard(task)
            self._unsent -= {scheduled}
            self.active.discard(request)
            if (fetch := scheduled or self._fetches.of(request)) and fetch.request is request:
                fetch.request = None
                self._frontier.transferred(fetch, None)  # if a middleware has answered in the server's place
        if scheduled and isinstance(result, Request):
            self._fetches.pass_on(result, scheduled)
            task.add_done_callback(lambda _: self._check_arrival(result))
        elif scheduled and isinstance(result, Response) and result.request:
            self._fetches.bind(result.request, scheduled)
        return result

    def _check_arrival(self, request: Request) -> None:
        """A handler of `request_scheduled` may have kept a redirect from the scheduler, as for another domain."""
        if fetch := self._fetches.receive(request):
            self._crawl.finish_fetch(fetch, Result())

    async def _transfer(self, request: Request) -> Response:
        fetch = await self._slot_for(request)
        exchange: Exchange | Failure | None = None
        try:
            if fetch.is_void:
                raise AbandonedError
            if fetch.refusal:
                raise _as_error(fetch.refusal)
            try:
                response = await self._send(request)
            except Exception as error:
                exchange = read_failure(error)
                raise
            exchange = _exchange(request, response, fetch.sent)
            return response
        finally:
            self._frontier.transferred(fetch, exchange)
            if fetch.purpose >= Purpose.DIRECT:
                self._crawl.finish_fetch(fetch, Result())
            elif self._fetches.are_awaited:
                self._crawl.wake()

    async def _slot_for(self, request: Request) -> Fetch:
        """Return its fetch, once that has passed robots.txt and its host's pace lets it go."""
        fetch, scrape = self._fetches.of(request), self._fetches.scrape
        if fetch and fetch.request is request:
            self._unsent.discard(fetch)
            return fetch
        # A fetch that the spider has not seen yet may be sent again, as after a new login.
        if not fetch or fetch.state is not State.READING or (scrape and scrape.fetch is fetch):
            purpose = Purpose.RESOURCE if isinstance(request, ResourceRequest) else Purpose.DIRECT
            obeys = not request.meta.get("dont_obey_robotstxt")
            fetch = Fetch.outside_graph(request.url, purpose, obeys_robots=obeys)
        if fetch.purpose is Purpose.DIRECT:
            self._free_unused_slots()
        slot = self._fetches.wait_for_slot(fetch, request)
        self._crawl.wake()
        await slot
        return fetch

    def _free_unused_slots(self) -> None:
        """A middleware may hold a request back until another is answered, as for a token. It then queues again."""
        while self._unsent:
            fetch = self._unsent.pop()
            fetch.request = None
            self._frontier.transferred(fetch, None)

    async def _send(self, request: Request) -> Response:
        source, spider = self._crawl.source_for(request.url), self.crawler.spider
        self.signals.send_catch_log(signals.request_reached_downloader, request=request, spider=spider)
        try:
            response = await (source.answer if source else self.handlers.download_request_async)(request)
            self.signals.send_catch_log(
                signals.response_downloaded, request=request, response=response, spider=spider
            )
            return response
        finally:
            self.signals.send_catch_log(signals.request_left_downloader, request=request, spider=spider)


def _as_error(refusal: Cause) -> Exception:
    if refusal.outcome == "network_error":
        return DownloadFailedError(refusal.detail)
    # The first is in Scrapy's own words, which errbacks look for.
    return IgnoreRequest("Forbidden by robots.txt" if refusal.reason == Reason.FORBIDDEN else refusal.detail)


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
    headers = {**request.headers, **result.headers}
    return request.replace(url=result.url, method=result.method, body=result.body, headers=headers, meta=meta)
