"""Leaves one link for each of a page's targets, and finds the targets that are new to the crawl."""

from typing import Self

from scrapy.crawler import Crawler

from webcrawl.crawl import Crawl
from webcrawl.items import Page, distinct
from webcrawl.middlewares.pages import PageMiddleware


class DeduplicateMiddleware(PageMiddleware):
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._frontier = crawl.frontier
        self._max_links = crawl.plan.options.max_page_links

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Crawl.of(crawler))

    def process_page(self, page: Page) -> None:
        page.links = distinct(page.links)
        if self._max_links and len(page.edges) > self._max_links:
            page.outcome, page.detail = "too_large", f"over {self._max_links:,} links (max_page_links)"
            page.links = []
        ticket, admission = self._frontier.tickets.get(page.url), self._frontier.admission
        if ticket is None:
            return
        try:
            is_lookalike = bool(page.likeness) and admission.watch.count_dated(page.url, page.likeness)
            ticket.offers = admission.offers(ticket.entry, page, is_lookalike=is_lookalike)
        except Exception as error:
            self._frontier.withdraw(page.url)
            self._crawl.fail(error)
