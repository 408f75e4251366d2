"""Scrapy's scheduler: hands out a URL only when its host is ready, and decides when the crawl is over."""

import asyncio
from time import monotonic
from typing import Self, cast

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from webcrawl import engine
from webcrawl.crawl import Crawl
from webcrawl.download.downloader import PacedDownloader
from webcrawl.endings import COMPLETE, Ending
from webcrawl.errors import CrawlError, Status
from webcrawl.frontier.dispatch import Dispatcher
from webcrawl.frontier.finish_line import FinishLine
from webcrawl.frontier.tickets import OwnRequest, PageRequest
from webcrawl.items import Page
from webcrawl.spiders.site import SiteSpider

_TICK = 0.05
_COMMIT_EVERY = 0.25
_GRACE = 1.5  # for the requests in flight when the crawl stops


class FrontierScheduler(BaseScheduler):
    def __init__(self, crawler: Crawler, spider: SiteSpider) -> None:
        self._spider = spider
        self._crawler = crawler
        self._crawl = crawl = Crawl.of(crawler)
        self._frontier = crawl.frontier
        self._dispatcher = Dispatcher(crawl.plan, crawl.frontier, spider.page_request)
        self._finish_line = FinishLine(crawl.plan, crawl.frontier)
        self._is_ranked = crawl.plan.options.rank.lower() != "breadth"
        self._fingerprints: set[bytes] = set()
        self._loop = asyncio.get_event_loop()
        self._alarm_at: float | None = None
        self._closing: asyncio.Task[None] | None = None
        self._is_closed = False
        # A subclass's own start requests, often a login, are seen through before the first page.
        self._is_starting = crawl.plan.habits.has_start

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, cast(SiteSpider, crawler.spider))

    def open(self, spider: Spider) -> None:
        self._loop.call_later(_TICK, self._tick)

    def close(self, reason: str) -> None:
        self._is_closed = True
        if reason == "shutdown":
            self._crawl.end(Ending.interrupted("interrupted"))
        elif reason == "finished":
            with self._crawl.stopping_on_errors():
                self._conclude()
        else:  # CLOSESPIDER_*, or a spider's own CloseSpider
            self._crawl.end(
                Ending(reason, Status.DONE, "unfinished" if self._crawl.plan.jobdir else "finished")
            )

    def enqueue_request(self, request: Request) -> bool:
        """Only retries and a spider's own requests come this way. They wait in memory."""
        if isinstance(request, PageRequest):
            if request.ticket.is_void:
                return False
            if request.ticket.answer is not None:
                self._frontier.outage.doubt(request)
                return True
        elif not isinstance(request, OwnRequest) and self._spider.adopt(request):
            return True
        elif not request.dont_filter:
            fingerprint = self._crawler.request_fingerprinter.fingerprint(request)
            if fingerprint in self._fingerprints:
                return False
            self._fingerprints.add(fingerprint)
        self._frontier.rota.add(request, urgent=isinstance(request, OwnRequest))
        return True

    def next_request(self) -> Request | None:
        try:
            return self._next_request()
        except Exception as error:
            self._crawl.fail(error)
            return None

    def _next_request(self) -> Request | None:
        frontier = self._frontier
        if self._crawl.ending:
            return None
        batch = frontier.ledger.batch
        is_needed = batch.offers and (self._is_ranked or batch.is_large or not frontier.rota.working)
        if is_needed or (frontier.team and frontier.team.is_overdue):
            frontier.commit()
        if self._has_ended():
            return None
        request = self._dispatcher.next_request(has_room=self._finish_line.has_room and not self._is_starting)
        if request is None:
            self._set_alarm(monotonic() if self._dispatcher.is_behind else frontier.rota.next_wake)
        return request

    def _has_ended(self) -> bool:
        frontier = self._frontier
        if origin := frontier.robots.refused_password:
            raise CrawlError(f"{origin} refused the user name or password (401). Check them and try again.")
        if ending := self._finish_line.check():
            self._crawl.end(ending)
        elif frontier.ended_elsewhere:
            self._crawl.end(Ending(frontier.ended_elsewhere))
        return self._crawl.ending is not None

    def has_pending_requests(self) -> bool:
        """The engine asks only when nothing is being downloaded or scraped."""
        with self._crawl.stopping_on_errors():
            if not self._crawl.ending and not self._is_drained():
                return True
        return False

    def _is_drained(self) -> bool:
        frontier = self._frontier
        is_expecting = frontier.outage or frontier.rota.answered
        if not (is_expecting or any(host.requests or host.urgent for host in frontier.rota.working)):
            self._is_starting = False
            for url in list(frontier.tickets):  # no page came of them
                frontier.settle(Page(url, "excluded", detail="dropped by a middleware, or lost to an error"))
        if frontier.ledger.batch and not frontier.rota.working:
            frontier.commit()
        if not frontier.has_work:
            frontier.judge_again()
        return not frontier.has_work

    def _conclude(self) -> None:
        """Name the ending of a crawl that ran out of work."""
        frontier = self._frontier
        if self._crawl.ending:
            return
        if (
            down := dict.fromkeys(frontier.team.down if frontier.team else (), "stopped answering")
            | frontier.given_up
        ):
            self._crawl.end(
                Ending.interrupted("; ".join(f"{host} {down[host]}" for host in sorted(down)[:3]))
            )
            return
        shallowest = frontier.ledger.queue.shallowest()
        self._crawl.end((shallowest is not None and self._finish_line.check(shallowest)) or COMPLETE)

    def _set_alarm(self, at: float | None) -> None:
        if at is not None and (self._alarm_at is None or at < self._alarm_at):
            self._alarm_at = at
            # The loop's clock has whole milliseconds, and would otherwise ring a little early.
            self._loop.call_later(max(at - monotonic(), 0) + 0.001, self._ring)

    def _ring(self) -> None:
        self._alarm_at = None
        engine.wake(self._crawler)

    def _tick(self) -> None:
        if self._is_closed:
            return
        self._loop.call_later(_TICK, self._tick)
        frontier = self._frontier
        if not self._crawler.engine.running:
            return
        with self._crawl.stopping_on_errors():
            if monotonic() - frontier.committed_at >= _COMMIT_EVERY:
                frontier.commit()
                frontier.rota.forget_idle_hosts()
            frontier.outage.tick(is_held_up=not self._finish_line.has_room)
            self._has_ended()
        engine.wake(self._crawler)
        if self._crawl.ending and not self._closing:
            reason = "finished" if self._crawl.ending.status == Status.DONE else "shutdown"
            self._loop.call_later(_GRACE, cast(PacedDownloader, self._crawler.engine.downloader).abandon)
            self._closing = self._loop.create_task(engine.close(self._crawler, reason))
