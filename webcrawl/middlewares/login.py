"""Shows the login's keeper each request for a page of the site, and its answer."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawl.crawl import Crawl
from webcrawl.errors import UsageError
from webcrawl.frontier.tickets import PageRequest


class LoginMiddleware:
    def __init__(self, crawler: Crawler, crawl: Crawl) -> None:
        from webcrawl.login.keeper import LoginKeeper

        self._keeper = LoginKeeper(crawler, crawl)
        crawl.frontier.may_send = self._keeper.may_send

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = Crawl.of(crawler)
        if not crawl.plan.secrets.login_url:
            raise NotConfigured
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise UsageError("a login needs cookies. Leave COOKIES_ENABLED on.")
        return cls(crawler, crawl)

    def process_request(self, request: Request) -> None:
        if isinstance(request, PageRequest):
            self._keeper.sending(request)

    async def process_response(self, request: Request, response: Response) -> Response:
        if isinstance(request, PageRequest) and request.ticket.is_internal:
            return await self._keeper.answered(request, response)
        return response
