"""The base of the spider middlewares, which work on Page items and let all else through."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy.http import Response

from webcrawl.engine.crawl import Component
from webcrawl.items import Page


class PageMiddleware(Component):
    def process_page(self, page: Page, response: Response | None) -> None:
        raise NotImplementedError

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        async for output in result:
            if isinstance(output, Page):
                self.process_page(output, response)
            yield output
