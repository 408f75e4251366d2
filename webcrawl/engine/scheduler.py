"""Scrapy's scheduler: makes a request of each fetch that the frontier hands out, and ends the crawl."""

import asyncio
from time import monotonic
from typing import Any, Protocol, cast

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.http import Headers

from webcrawl.download.requests import FrontierRequest, fetch_of, own_meta
from webcrawl.engine import private
from webcrawl.engine.downloader import PacedDownloader
from webcrawl.engine.own_requests import OwnRequests
from webcrawl.errors import Status
from webcrawl.frontier import Fetch, Purpose
from webcrawl.options import Options
from webcrawl.plan import Overrides
from webcrawl.run.crawl import Component
from webcrawl.run.endings import Ending

_TICK = 0.05
_GRACE = 1.5  # for the requests in flight when the crawl stops


class PageSpider(Protocol):
    """What the engine needs of SiteSpider."""

    options: Options
    start_url: str

    def overrides(self) -> Overrides: ...
    def on_response(self, response: Any, **cb_kwargs: Any) -> Any: ...
    def on_failure(self, failure: Any) -> Any: ...


class FrontierScheduler(Component, BaseScheduler):
    def set_up(self) -> None:
        self._spider, settings = cast(PageSpider, self.crawler.spider), self.crawler.settings
        headers = {"User-Agent": settings["USER_AGENT"]} | settings.getdict("DEFAULT_REQUEST_HEADERS")
        self._headers = Headers(headers)
        self._in_engine: dict[Fetch, Request] = {}
        self._own = OwnRequests(self.crawler)
        self._loop = asyncio.get_event_loop()
        self._alarm_at: float | None = None
        self._closing: asyncio.Task[None] | None = None
        self._is_closed = False
        # A subclass's own start requests, often a login, are seen through before the first page.
        self._is_starting = self.plan.overrides.has_start

    def open(self, spider: Spider) -> None:
        self._loop.call_later(_TICK, self._tick)
        private.make_lean(self.crawler)

    def close(self, reason: str) -> None:
        self._is_closed = True
        with self.crawl.stopping_on_errors():
            self._reap()
        self.crawl.finish(reason)

    def enqueue_request(self, request: Request) -> bool:
        """Only retries, redirects and a user's own requests come this way."""
        outputs = self.crawl.outputs
        fetch = request not in outputs.sources and (fetch_of(request) or outputs.fetches.pop(request, None))
        if not fetch:
            return self._own.take(request)
        self.frontier.resubmit(fetch, request.url, request)
        return True

    def next_request(self) -> Request | None:
        crawl, fetch = self.crawl, None
        try:
            if self.plan.overrides.has_output:  # a page's links count once the user's code is done with it
                self._reap()
            if not crawl.ending:
                fetch = self.frontier.next(may_send=crawl.may_send, may_open=not self._is_starting)
            if fetch:
                is_own = fetch.purpose in (Purpose.STORED, Purpose.OTHER)
                request = self._own.request_for(fetch) if is_own else fetch.request or self._request(fetch)
                self._in_engine[fetch] = request
                if not fetch.known:
                    crawl.turns[request] = fetch
                return request
        except Exception as error:
            crawl.fail(error)
        self._set_alarm(None if crawl.ending else self.frontier.next_wake)
        return None

    def _request(self, fetch: Fetch) -> Request:
        spider, entry = self._spider, fetch.entry
        template = self.crawl.outputs.request_for(fetch, cast(Spider, spider)) if entry.request else None
        meta = (
            (template.meta if template else {})
            | own_meta()
            | {"depth": entry.route.depth, "rule": entry.rule}
        )
        if fetch.purpose is Purpose.PROBE:
            meta["dont_cache"] = True
        request = FrontierRequest(
            fetch.url, spider.on_response, errback=spider.on_failure, meta=meta, dont_filter=True, fetch=fetch
        )
        dict.update(request.headers, {name: list(values) for name, values in dict.items(self._headers)})
        if template:
            request.headers.update(template.headers)
            request.cb_kwargs.update(template.cb_kwargs)
            request.cookies = template.cookies
        return request

    def has_pending_requests(self) -> bool:
        """The engine asks only when nothing is being downloaded or scraped."""
        with self.crawl.stopping_on_errors():
            if not (self.crawl.ending or self.frontier.end_reason):
                self._reap()
                self._is_starting = self._is_starting and self.frontier.snapshot.has_own_requests
                return self.frontier.drain(wake=self._ring)
        return False

    def _reap(self) -> None:
        in_progress = private.in_progress(self.crawler)
        for fetch in [fetch for fetch, request in self._in_engine.items() if request not in in_progress]:
            del self._in_engine[fetch]
            self.frontier.finish(fetch, self.crawl.outputs.take(fetch), is_stopping=bool(self.crawl.ending))

    def _set_alarm(self, at: float | None) -> None:
        if at is not None and (self._alarm_at is None or at < self._alarm_at):
            self._alarm_at = at
            # The loop's clock has whole milliseconds, and would otherwise ring a little early.
            self._loop.call_later(max(at - monotonic(), 0) + 0.001, self._ring)

    def _ring(self) -> None:
        self._alarm_at = None
        private.wake(self.crawler)

    def _tick(self) -> None:
        crawl = self.crawl
        if self._is_closed:
            return
        self._loop.call_later(_TICK, self._tick)
        if not self.crawler.engine.running:
            return
        with crawl.stopping_on_errors():
            self._reap()
            self.frontier.tick()
        if self.frontier.end_reason:
            crawl.end(Ending(self.frontier.end_reason))
        private.wake(self.crawler)
        if crawl.ending and not self._closing:
            reason = "finished" if crawl.ending.status == Status.DONE else "shutdown"
            self._loop.call_later(_GRACE, cast(PacedDownloader, self.crawler.engine.downloader).abandon)
            self._closing = self._loop.create_task(private.close(self.crawler, reason))
