"""Shows the login session each request for a page of the site, and its answer."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawl.download.requests import FrontierRequest
from webcrawl.errors import UsageError
from webcrawl.middlewares.cookies import CookieMiddleware
from webcrawl.run.crawl import Crawl


class LoginMiddleware:
    def __init__(self, crawler: Crawler, crawl: Crawl) -> None:
        from webcrawl.login.session import LoginSession

        self._crawler = crawler
        self._session = LoginSession(crawler, crawl, self._forget_cookies)
        crawl.may_send = self._session.may_send

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = Crawl.of(crawler)
        if not crawl.plan.secrets.login_url:
            raise NotConfigured
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise UsageError("a login needs cookies. Leave COOKIES_ENABLED on.")
        return cls(crawler, crawl)

    def process_request(self, request: Request) -> Response | None:
        return self._session.sending(request) if isinstance(request, FrontierRequest) else None

    async def process_response(self, request: Request, response: Response) -> Response:
        if isinstance(request, FrontierRequest) and request.fetch.is_internal and not request.fetch.known:
            return await self._session.answered(request, response)
        return response

    def _forget_cookies(self) -> None:
        if cookies := self._crawler.get_downloader_middleware(CookieMiddleware):
            cookies.reset()
