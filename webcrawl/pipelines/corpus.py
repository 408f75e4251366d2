"""Asks the filters whether a page enters the corpus."""

from typing import Any

from scrapy.exceptions import DropItem, NotConfigured

from webcrawl.engine.crawl import Component
from webcrawl.items import Page
from webcrawl.policies.duplicates import DuplicateFilter
from webcrawl.store.reading import RunReader
from webcrawl.store.results import ACCEPTED


class CorpusPipeline(Component):
    def set_up(self) -> None:
        if not self.plan.options.corpus:
            raise NotConfigured
        index = self.crawl.store.fingerprints
        self._filters = [*self.plan.filters, DuplicateFilter(index)]
        if self.plan.options.near_duplicates:
            from webcrawl.policies.near_duplicates import NearDuplicateFilter

            self._filters.append(NearDuplicateFilter(index))

    def open_spider(self) -> None:
        """A migration may have dropped the index of a run that goes on."""
        store = self.crawl.store
        if store.run.tally.documents and store.fingerprints.is_empty():
            with store.db.writing():
                for url, version, *_ in RunReader(store.db, store.run.id).documents():
                    for page_filter in self._filters[len(self.plan.filters) :]:
                        page_filter.remember(store.versions.page(url, version))
                    store.fingerprints.save({url})

    def process_item(self, item: Any) -> Any:
        scrape = isinstance(item, Page) and item.outcome == "ok" and self.crawl.fetches.scrape
        if scrape and scrape.expects(item) and scrape.fetch.is_page:
            try:
                item.verdict = self._verdict(item)
            except Exception as error:
                self.crawl.fail(error)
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
