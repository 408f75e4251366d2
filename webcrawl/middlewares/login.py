"""Shows the login session each request for a page of the site, and its answer."""

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawl.engine.crawl import Component
from webcrawl.errors import UsageError
from webcrawl.middlewares.cookies import CookieMiddleware
from webcrawl.transport.requests import FrontierRequest


class LoginMiddleware(Component):
    def set_up(self) -> None:
        if not self.plan.secrets.login_url:
            raise NotConfigured
        if not self.crawler.settings.getbool("COOKIES_ENABLED"):
            raise UsageError("a login needs cookies. Leave COOKIES_ENABLED on.")
        from webcrawl.login.session import LoginSession

        self._session = LoginSession(self.crawler, self.crawl, self._forget_cookies)
        self.crawl.may_send = self._session.may_send

    def process_request(self, request: Request) -> Response | None:
        return self._session.sending(request) if isinstance(request, FrontierRequest) else None

    async def process_response(self, request: Request, response: Response) -> Response:
        if isinstance(request, FrontierRequest) and request.fetch.is_internal and not request.fetch.known:
            return await self._session.answered(request, response)
        return response

    def _forget_cookies(self) -> None:
        if cookies := self.crawler.get_downloader_middleware(CookieMiddleware):
            cookies.reset()
