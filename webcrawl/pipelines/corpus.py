"""Asks the filters whether a page enters the corpus."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem, NotConfigured

from webcrawl.items import Page
from webcrawl.policies.duplicates import DuplicateFilter, NearDuplicateFilter
from webcrawl.run.crawl import Crawl
from webcrawl.store.reading import RunReader
from webcrawl.store.results import ACCEPTED


class CorpusPipeline:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        index = crawl.store.fingerprints
        self._filters = [*crawl.plan.filters, DuplicateFilter(index)]
        if crawl.plan.options.near_duplicates:
            self._filters.append(NearDuplicateFilter(index))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not Crawl.of(crawler).plan.options.corpus:
            raise NotConfigured
        return cls(Crawl.of(crawler))

    def open_spider(self) -> None:
        """A migration may have dropped the index of a run that goes on."""
        store = self._crawl.store
        if store.run.tally.documents and store.fingerprints.is_empty():
            with store.db.writing():
                for url, version, *_ in RunReader(store.db, store.run.id).documents():
                    for page_filter in self._filters[len(self._crawl.plan.filters) :]:
                        page_filter.remember(store.versions.page(url, version))
                    store.fingerprints.save({url})

    def process_item(self, item: Any) -> Any:
        fetch = isinstance(item, Page) and item.outcome == "ok" and self._crawl.frontier.fetch_for(item.url)
        if fetch and fetch.is_page:
            try:
                item.verdict = self._verdict(item)
            except Exception as error:
                self._crawl.fail(error)
                raise DropItem("it stays pending", log_level="DEBUG") from None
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
