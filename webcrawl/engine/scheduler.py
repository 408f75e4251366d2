"""Scrapy's scheduler: makes a request of each fetch that the frontier hands out, and ends the crawl."""

import asyncio
import logging
from collections.abc import Callable
from time import monotonic
from typing import cast

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from webcrawl.engine import compat
from webcrawl.engine.crawl import Component, PageSpider
from webcrawl.engine.downloader import PacedDownloader
from webcrawl.engine.endings import Ending
from webcrawl.engine.spider_requests import SpiderRequests
from webcrawl.errors import CrawlError, Status
from webcrawl.frontier import Fetch, Purpose, Result, Wanted
from webcrawl.items import Reason
from webcrawl.transport.failures import read_failure
from webcrawl.transport.requests import AbandonedError, FrontierRequest, own_meta

logger = logging.getLogger(__name__)

_TICK = 0.05
_GRACE = 1.5  # for the requests in flight when the crawl stops


class FrontierScheduler(Component, BaseScheduler):
    supports_skip_dupefilter_once = True

    def set_up(self) -> None:
        self._spider = cast(PageSpider, self.crawler.spider)
        self._fetches = self.crawl.fetches
        self._spiders_requests = SpiderRequests(self.crawler)
        self._loop = asyncio.get_event_loop()
        self._timers: dict[Callable[[], None], asyncio.TimerHandle] = {}
        self._alarm_at: float | None = None
        self._tasks: set[asyncio.Task[None]] = set()  # of robots.txt and probes
        self._closing: asyncio.Task[None] | None = None
        self._is_closed = False
        # What `start` yields, often a login, is seen through before the first page.
        self._is_starting = True
        self.crawl.wake = self._wake

    def open(self, spider: Spider) -> None:
        self._later(_TICK, self._tick)

    def close(self, reason: str) -> Deferred[None]:
        self._is_closed = True
        self._later(_GRACE, self._abandon)  # a probe may still be waiting for a reader
        return deferred_from_coro(self._finish(reason))

    async def _finish(self, reason: str) -> None:
        """As a task, it runs after the callbacks that end the last fetches."""
        await asyncio.gather(*self._tasks)
        for timer in self._timers.values():  # which would keep the crawl in memory
            timer.cancel()
        self.crawl.finish(reason)

    def enqueue_request(self, request: Request) -> bool:
        """Only retries, redirects and a spider's requests come this way."""
        may_repeat = request.meta.pop("skip_dupefilter_once", False) or request.dont_filter
        if not (fetch := self._fetches.receive(request)):
            return self._spiders_requests.take(request, may_repeat=may_repeat)
        is_filtered = fetch.purpose is not Purpose.ENTRY and not may_repeat
        if is_filtered and self._spiders_requests.repeats_another(request, fetch):
            self.crawl.finish_fetch(fetch, Result())
            return False
        fetch.url, fetch.request = request.url, request
        self.frontier.add(fetch)
        return True

    def next_request(self) -> Request | None:
        self._fetches.leave_scrape()
        try:
            if not self.crawl.ending and (fetch := self._next_for_spider(self._wanted())):
                fetch.request = request = fetch.request or self._request_for(fetch)
                self._fetches.pass_on(request, fetch)
                return cast(Request, request)
        except Exception as error:
            self.crawl.fail(error)
        return None

    def has_pending_requests(self) -> bool:
        """The engine asks only when `start` is over and nothing is being downloaded or scraped."""
        status = self.frontier.status
        with self.crawl.stopping_on_errors():
            if not (self.crawl.ending or status.end_reason):
                has_started = self._is_starting and not self._spiders_requests.are_under_way()
                self._is_starting &= not has_started
                if self.frontier.commit() or has_started:
                    self._wake()
                return status.has_work
        return False

    def _wanted(self) -> Wanted:
        if not self.crawl.may_send():
            return Wanted.URGENT
        return Wanted.BEGUN if self._is_starting else Wanted.ALL

    def _next_for_spider(self, wanted: Wanted) -> Fetch | None:
        """Return a fetch for the engine. Those that no callback sees are started here on the way."""
        while (fetch := self.frontier.next(wanted)) and fetch.is_urgent:
            if fetch.is_awaited:
                self._fetches.grant_slot(fetch)
            else:
                self._tasks.add(task := self._loop.create_task(self._download(fetch)))
                task.add_done_callback(self._tasks.discard)
        if fetch is None:
            self._set_alarm(self.frontier.status.next_wake)
        return fetch

    def _request_for(self, fetch: Fetch) -> Request:
        spider, entry = self._spider, fetch.entry
        template = (
            self.crawl.packer.request_for(fetch, cast(Spider, spider))
            if fetch.purpose < Purpose.ROBOTS
            else None
        )
        if template and fetch.purpose is Purpose.STORED:
            return template
        meta = own_meta() | {"depth": entry.route.depth, "rule": entry.rule}
        if fetch.purpose is Purpose.PROBE:
            meta["dont_cache"] = True
        request = FrontierRequest(
            fetch.url,
            spider.on_response,
            errback=spider.on_failure,
            meta=template.meta | meta if template else meta,
            dont_filter=not (fetch.is_page and entry.route.depth),  # `allowed_domains` holds for the others
            fetch=fetch,
        )
        if template:
            request.headers.update(template.headers)
            request.cb_kwargs.update(template.cb_kwargs)
            request.cookies = template.cookies
        return request

    async def _download(self, fetch: Fetch) -> None:
        """Fetch robots.txt or a probe. Like Scrapy's own robots.txt, it passes the downloader middlewares only."""
        result = None
        try:
            if self._fetches.are_awaited or not compat.is_closing(self.crawler):
                fetch.request = self._request_for(fetch)
                response = await self.crawler.engine.download_async(fetch.request)
                result = Result(await self.crawl.read(fetch, response), body=response.body)
        except AbandonedError:
            pass
        except CrawlError as error:
            self.crawl.fail(error)
        except Exception as error:
            cause = read_failure(error).cause
            result = Result(cause.page(fetch.entry.url))
            if cause.reason == Reason.RAISED:
                logger.exception("A downloader middleware raised an error for %s", fetch.url)
                failure = Failure()  # type: ignore[no-untyped-call]
                self.crawler.signals.send_catch_log(
                    signals.spider_error, failure=failure, response=None, spider=self._spider
                )
        self.crawl.finish_fetch(fetch, result)

    def _wake(self) -> None:
        if self._is_closed:
            return
        # The engine stops asking while it is full, and what fills it may be waiting for these very fetches.
        if self._fetches.are_awaited:
            with self.crawl.stopping_on_errors():
                self._next_for_spider(Wanted.URGENT)
        compat.wake(self.crawler)

    def _later(self, seconds: float, step: Callable[[], None]) -> None:
        """Set the one timer that each step has."""
        if step in self._timers:
            self._timers[step].cancel()
        self._timers[step] = self._loop.call_later(seconds, step)

    def _set_alarm(self, at: float | None) -> None:
        if at is not None and (self._alarm_at is None or at < self._alarm_at):
            self._alarm_at = at
            # The loop's clock has whole milliseconds, and would otherwise ring a little early.
            self._later(max(at - monotonic(), 0) + 0.001, self._ring)

    def _ring(self) -> None:
        self._alarm_at = None
        self._wake()

    def _tick(self) -> None:
        crawl = self.crawl
        self._later(_TICK, self._tick)
        if self._is_closed or not self.crawler.engine.running:
            return
        with crawl.stopping_on_errors():
            self.frontier.commit()
        if reason := self.frontier.status.end_reason:
            crawl.end(Ending(reason))
        self._wake()
        if crawl.ending and not self._closing:
            self._later(_GRACE, self._abandon)
            self._closing = self._loop.create_task(self._close_spider(crawl.ending))

    def _abandon(self) -> None:
        cast(PacedDownloader, self.crawler.engine.downloader).abandon()
        self.crawl.readers.close()

    async def _close_spider(self, ending: Ending) -> None:
        if not compat.is_closing(self.crawler):
            reason = "finished" if ending.status == Status.DONE else "shutdown"
            await self.crawler.engine.close_spider_async(reason=reason)
