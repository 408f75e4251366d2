"""Uses what is known of a URL already, to ask for less or for nothing."""

from time import monotonic
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawl.crawl import Crawl
from webcrawl.frontier.tickets import PageRequest


class RecallMiddleware:
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        Crawl.of(crawler)
        return cls()

    def process_request(self, request: Request) -> Response | None:
        if not isinstance(request, PageRequest):
            return None
        ticket = request.ticket
        if isinstance(ticket.answer, Exception):
            raise ticket.answer
        if ticket.answer is not None:
            return ticket.answer.replace(request=request)
        ticket.sent = monotonic()
        if ticket.is_conditional and ticket.previous:
            if ticket.previous.etag:
                request.headers[b"If-None-Match"] = ticket.previous.etag
            if ticket.previous.last_modified:
                request.headers[b"If-Modified-Since"] = ticket.previous.last_modified
        return None
