"""Tries a failed page again, through the scheduler, so that the host's pace holds."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawl.crawl import Crawl
from webcrawl.entries import POSTPONED
from webcrawl.extract.failures import read_failure
from webcrawl.frontier import Frontier
from webcrawl.frontier.outage import Sign, sign_of
from webcrawl.frontier.tickets import PageRequest
from webcrawl.options.limits import Limits
from webcrawl.urls.hosts import host_of

# A busy server has asked us to come back, so it gets more tries than RETRY_TIMES, unless the user set that.
_EXTRA_TRIES = {429: 2, 503: 1}


class RetryMiddleware:
    def __init__(self, limits: Limits, frontier: Frontier) -> None:
        self._limits = limits
        self._frontier = frontier
        self._outage = frontier.outage

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = Crawl.of(crawler)
        return cls(crawl.plan.limits, crawl.frontier)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if not isinstance(request, PageRequest) or request.ticket.answer is not None:
            return response
        status, limits = response.status, self._limits
        sign = sign_of(response)
        if self._outage and not sign:
            self._outage.answered(request.url, request.ticket.sent)
        if not sign and status not in limits.retry_statuses:
            return response
        host = self._frontier.rota.host(host_of(request.url))
        if host in self._outage.closed:
            return self._postpone(request) or response
        if sign:
            self._outage.failed(request.url, sign)
        tries = limits.retries + (0 if limits.own_retries else _EXTRA_TRIES.get(status, 0))
        is_welcome = status in limits.retry_statuses and not host.is_shunned
        return self._again(request, tries * is_welcome, response if sign else None) or response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not isinstance(request, PageRequest) or request.ticket.answer is not None:
            return None
        if not (sign := sign_of(exception)):
            return None
        self._outage.failed(request.url, sign)
        retries = self._limits.retries * read_failure(exception).tries_left(request.ticket.failures)
        return self._again(request, retries, exception)

    def _again(
        self, request: PageRequest, retries: int, doubt: Response | Exception | None
    ) -> Request | None:
        """`doubt` is the failure, if it may be the whole host's. Then the last one is held back, not recorded."""
        ticket = request.ticket
        ticket.failures += 1
        if ticket.failures > retries:
            is_confirmed = (
                ticket.entry.failures > retries and sign_of(doubt) is Sign.FAINT
            )  # by an earlier process
            if doubt is None or is_confirmed or not self._outage.watches(request.url):
                return None
            ticket.answer = doubt
        return request.copy()

    def _postpone(self, request: PageRequest) -> Request | None:
        """The resumed run asks for this page last, and then takes its answer, so it cannot block the rest."""
        if request.ticket.entry.detail == POSTPONED:
            return None
        request.ticket.entry.detail = POSTPONED
        self._frontier.ledger.batch.postponed.append(request.ticket.entry)
        return request.copy()
