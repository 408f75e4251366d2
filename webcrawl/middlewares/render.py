"""Puts the page that the browser draws in the place of the one that the server sent."""

from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawl.download.requests import fetch_of
from webcrawl.extract.document import media_type
from webcrawl.extract.reading import Role
from webcrawl.items import HTML_TYPES
from webcrawl.run.crawl import Crawl


class RenderMiddleware:
    def __init__(self, crawler: Crawler, crawl: Crawl) -> None:
        from webcrawl.render.browser import Browser

        self._browser = Browser(crawler, crawl)
        crawler.signals.connect(self._browser.close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not Crawl.of(crawler).plan.options.render:
            raise NotConfigured
        return cls(crawler, Crawl.of(crawler))

    async def process_response(self, request: Request, response: Response) -> Response:
        fetch = fetch_of(request)
        is_page = fetch and fetch.is_internal and fetch.role is not Role.SITEMAP and response.status == 200
        if is_page and media_type(response) in HTML_TYPES and "rendered" not in response.flags:
            return await self._browser.render(response)
        return response
