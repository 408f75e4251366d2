"""Scrapy's download handler for http and https."""

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawl.engine.crawl import Crawl


class HttpHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        from webcrawl.transport.transport import Transport  # a crawl of a folder never loads aiohttp

        crawl = Crawl.of(crawler)
        self._transport = Transport(crawler, crawl.plan, crawl.on_transfer)

    async def download_request(self, request: Request) -> Response:
        return await self._transport.send(request)

    async def close(self) -> None:
        await self._transport.close()
