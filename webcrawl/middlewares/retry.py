"""Tries a failed page again, through the scheduler, so that the host's pace holds."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawl.crawl import Crawl
from webcrawl.extract.failures import read_failure
from webcrawl.frontier import Frontier
from webcrawl.frontier.outage import UNAVAILABLE
from webcrawl.frontier.tickets import PageRequest
from webcrawl.options.limits import Limits
from webcrawl.urls.hosts import host_of

# A busy server has asked us to come back, so it gets more tries than RETRY_TIMES, unless the user set that.
_EXTRA_TRIES = {429: 3, 503: 1}


class RetryMiddleware:
    def __init__(self, limits: Limits, frontier: Frontier) -> None:
        self._limits = limits
        self._rota = frontier.rota
        self._outage = frontier.outage

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = Crawl.of(crawler)
        return cls(crawl.plan.limits, crawl.frontier)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if not isinstance(request, PageRequest) or request.ticket.answer is not None:
            return response
        status, limits = response.status, self._limits
        if status in UNAVAILABLE:
            self._outage.failed(request.url, has_server=True)
        elif self._outage:
            self._outage.answered(request.url, request.ticket.sent)
        if status not in limits.retry_statuses and status not in UNAVAILABLE:
            return response
        tries = limits.retries + (0 if limits.own_retries else _EXTRA_TRIES.get(status, 0))
        is_welcome = status in limits.retry_statuses and not self._rota.host(host_of(request.url)).is_shunned
        return (
            self._again(request, tries * is_welcome, response if status in UNAVAILABLE else None) or response
        )

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not isinstance(request, PageRequest) or request.ticket.answer is not None:
            return None
        cause = read_failure(exception)
        if not cause.may_pass:
            return None
        self._outage.failed(request.url, has_server=False)
        return self._again(
            request, self._limits.retries * cause.tries_left(request.ticket.failures), exception
        )

    def _again(
        self, request: PageRequest, retries: int, doubt: Response | Exception | None
    ) -> Request | None:
        """`doubt` is the failure, if it may be the whole host's. Then the last one is held back, not recorded."""
        ticket = request.ticket
        ticket.failures += 1
        if ticket.failures > retries:
            if doubt is None or not self._outage.watches(request.url):
                return None
            ticket.answer = doubt
        return request.copy()
