"""Leaves one link for each of a page's targets."""

from typing import Self

from scrapy.crawler import Crawler

from webcrawl.items import Page, distinct
from webcrawl.middlewares.pages import PageMiddleware
from webcrawl.run.crawl import Crawl


class DeduplicateMiddleware(PageMiddleware):
    def __init__(self, max_links: int) -> None:
        self._max_links = max_links

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Crawl.of(crawler).plan.options.max_page_links)

    def process_page(self, page: Page) -> None:
        page.links = distinct(page.links)
        if self._max_links and len(page.edges) > self._max_links:
            page.outcome, page.detail = "too_large", f"over {self._max_links:,} links (max_page_links)"
            page.links = []
