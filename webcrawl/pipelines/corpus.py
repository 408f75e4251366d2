"""Asks the filters whether a page enters the corpus."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawl.crawl import Crawl
from webcrawl.items import Page
from webcrawl.policies.duplicates import DuplicateFilter, NearDuplicateFilter
from webcrawl.store.results import ACCEPTED


class CorpusPipeline:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        index = crawl.frontier.ledger.fingerprints
        self._filters = [*crawl.plan.filters, DuplicateFilter(index)]
        if crawl.plan.options.near_duplicates:
            self._filters.append(NearDuplicateFilter(index))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not Crawl.of(crawler).plan.options.corpus:
            raise NotConfigured
        return cls(Crawl.of(crawler))

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page) and item.outcome == "ok":
            ticket = self._crawl.frontier.tickets.get(item.url)
            try:
                if ticket and ticket.is_page:
                    ticket.verdict = self._verdict(item)
            except Exception as error:
                self._crawl.frontier.withdraw(item.url)
                self._crawl.fail(error)
        return item

    def _verdict(self, page: Page) -> str:
        for page_filter in self._filters:
            with page_filter.blamed(page.url):
                if not page_filter.accepts(page):
                    return page_filter.name
        for page_filter in self._filters:
            with page_filter.blamed(page.url):
                page_filter.remember(page)
        return ACCEPTED
