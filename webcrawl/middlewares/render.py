"""Puts the page that the browser draws in the place of the one that the server sent."""

from scrapy import Request, signals
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawl.engine.crawl import Component
from webcrawl.extract.document import media_type
from webcrawl.extract.reading import Role
from webcrawl.items import HTML_TYPES
from webcrawl.transport.requests import fetch_of
from webcrawl.urls.routes import route_of


class RenderMiddleware(Component):
    def set_up(self) -> None:
        if not self.plan.options.render:
            raise NotConfigured
        from webcrawl.render.browser import Browser

        self._browser = Browser(self.crawler, self.crawl)
        self.crawler.signals.connect(self._browser.close, signals.spider_closed)

    async def process_response(self, request: Request, response: Response) -> Response:
        fetch = fetch_of(request)
        is_page = fetch and fetch.is_internal and fetch.role is not Role.SITEMAP and response.status == 200
        if fetch and is_page and media_type(response) in HTML_TYPES and "rendered" not in response.flags:
            return await self._browser.render(response, route_of(fetch.entry.url))
        return response
