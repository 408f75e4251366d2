"""Scrapy's downloader without its slots: the scheduler has done the pacing, so nothing queues here."""

import asyncio
from collections import Counter
from functools import cached_property, partial
from time import monotonic

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from twisted.internet.defer import Deferred, fail
from twisted.python.failure import Failure

from webcrawl import engine
from webcrawl.crawl import Crawl
from webcrawl.extract.document import header
from webcrawl.extract.pages import wait_asked
from webcrawl.frontier.rota import Turn
from webcrawl.frontier.tickets import AbandonedError, ResourceRequest, with_purpose_of
from webcrawl.policies.politeness import BUSY_STATUSES, PATIENCE, PATIENCE_WITH_START_HOST

_SIGNALS = (signals.request_reached_downloader, signals.response_downloaded, signals.request_left_downloader)


class PacedDownloader(Downloader):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._frontier = Crawl.of(crawler).frontier
        self._rota = self._frontier.rota
        self._tasks: set[asyncio.Task[Response | Request]] = set()
        self._is_abandoned = False
        self._statuses: Counter[int] = Counter()
        self._counts_itself = Crawl.of(crawler).plan.habits.is_plain
        self._download_through_middlewares = (
            engine.shortcut_downloads(self.middleware, self._transfer)
            if self._counts_itself
            else partial(self.middleware.download_async, self._transfer)
        )

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        if self._is_abandoned:
            return fail(AbandonedError())
        self.active.add(request)
        done: Deferred[Response | Request] = Deferred()
        task = asyncio.ensure_future(self._download_through_middlewares(request))
        self._tasks.add(task)
        task.add_done_callback(partial(self._fetched, request, done))
        return done

    def abandon(self) -> None:
        self._is_abandoned = True
        for task in self._tasks:
            task.cancel()

    def close(self) -> None:
        """On the shortcut, this stands in for Scrapy's DownloaderStats, which would cost 3% of the crawl."""
        super().close()
        for status, count in self._statuses.items() if self._counts_itself else ():
            self.crawler.stats.inc_value("downloader/request_count", count)
            if status:
                self.crawler.stats.inc_value("downloader/response_count", count)
            name = f"response_status_count/{status}" if status else "exception_count"
            self.crawler.stats.inc_value(f"downloader/{name}", count)

    def _fetched(
        self, request: Request, done: Deferred[Response | Request], task: asyncio.Task[Response | Request]
    ) -> None:
        self._tasks.discard(task)
        self.active.discard(request)
        self._rota.end_turn(request)  # in case a middleware answered it
        error = AbandonedError() if task.cancelled() else task.exception()
        if result := None if error else with_purpose_of(request, task.result()):
            done.callback(result)
        else:
            done.errback(Failure(error or IgnoreRequest("a middleware replaces it again and again")))  # type: ignore[no-untyped-call]

    async def _transfer(self, request: Request) -> Response:
        turn, status = None, 0
        if not isinstance(request, ResourceRequest):
            turn = self._rota.turns.get(request) or await self._rota.wait_for_turn(request)
        if self._is_watched:
            self._tell(signals.request_reached_downloader, request=request)
        try:
            response = await self.handlers.download_request_async(request)
            status = response.status
            if turn:
                self._adjust_pace(turn, response)
            if self._is_watched:
                self._tell(signals.response_downloaded, request=request, response=response)
            return response
        finally:
            self._statuses[status] += 1
            self._rota.end_turn(request)
            if self._is_watched:
                self._tell(signals.request_left_downloader, request=request)

    def _adjust_pace(self, turn: Turn, response: Response) -> None:
        host, is_busy = turn.host, response.status in BUSY_STATUSES
        wait = wait_asked(response) if is_busy else 0.0
        keeps_alive = response.protocol != "HTTP/1.0" and header(response, b"Connection").lower() != "close"
        host.pace.answered(
            response.status, sent=turn.sent, now=monotonic(), retry_after=wait, keeps_alive=keeps_alive
        )
        if not is_busy:
            return
        if 0 < wait <= PATIENCE:
            self._frontier.ledger.batch.notes["pause", host.name] = b"%f" % wait
        if not self._frontier.outage.watches(response.url):
            host.is_shunned |= wait > PATIENCE or host.pace.is_exhausted
        elif wait > PATIENCE_WITH_START_HOST:
            self._frontier.outage.closed.add(host)

    @cached_property
    def _is_watched(self) -> bool:
        return any(engine.has_receivers(self.crawler, signal) for signal in _SIGNALS)

    def _tell(self, signal: object, **details: object) -> None:
        self.signals.send_catch_log(signal, spider=self.crawler.spider, **details)
