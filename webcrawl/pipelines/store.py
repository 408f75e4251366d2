"""Hands each page to the frontier for the next commit."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from webcrawl.crawl import Crawl
from webcrawl.items import Page


class StorePipeline:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Crawl.of(crawler))

    def process_item(self, item: Any) -> Any:
        if not isinstance(item, Page):
            return item
        page = self._crawl.frontier.settle(item)
        if page is None:
            raise DropItem("it stays pending", log_level="DEBUG")
        return page
