"""Puts a page's links in canonical form, and keeps the original that a browser would request."""

from collections.abc import Callable
from typing import Self

from scrapy.crawler import Crawler

from webcrawl.items import Page
from webcrawl.middlewares.pages import PageMiddleware
from webcrawl.run.crawl import Crawl
from webcrawl.urls.resolve import without_credentials


class CanonicalizeMiddleware(PageMiddleware):
    def __init__(self, canonical: Callable[[str], str]) -> None:
        self._canonical = canonical

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Crawl.of(crawler).plan.canonical)

    def process_page(self, page: Page) -> None:
        canonical = self._canonical
        for link in page.links:
            url = canonical(link.url)
            if url != link.url:
                original = without_credentials(link.url)
                link.url, link.original = url, "" if original == url else original
        if page.location:
            page.location = canonical(page.location)
            if page.location == page.url:  # a loop of one is no edge
                page.links = []
