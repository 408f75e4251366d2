"""Follows a redirect to another spelling of the same page. The frontier would take it for one already seen."""

from collections.abc import Callable
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawl.crawl import Crawl
from webcrawl.extract.pages import REDIRECTS, redirect_target, sets_cookie
from webcrawl.frontier.tickets import PageRequest
from webcrawl.urls.resolve import as_requested


class RespellMiddleware:
    def __init__(self, canonical: Callable[[str], str], max_redirects: int) -> None:
        self._canonical = canonical
        self._max_redirects = max_redirects

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        plan = Crawl.of(crawler).plan
        return cls(plan.canonical, plan.limits.redirects)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status not in REDIRECTS or not isinstance(request, PageRequest):
            return response
        ticket, target = request.ticket, redirect_target(response)
        if not target or ticket.answer is not None or self._canonical(target) != ticket.entry.url:
            return response
        target = as_requested(target)
        ticket.asked.append(request.url)
        ticket.has_cookie |= sets_cookie(response)
        # With a new cookie, a spelling may be asked for once more.
        if ticket.asked.count(target) > ticket.has_cookie or len(ticket.asked) > self._max_redirects:
            return response
        return request.replace(url=target)
