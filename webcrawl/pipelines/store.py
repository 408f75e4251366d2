"""Takes each page for the store, as it is before any pipeline of the user's has seen it."""

from dataclasses import replace
from typing import Any

from scrapy.exceptions import DropItem

from webcrawl.engine.crawl import Component
from webcrawl.items import Page, distinct


class StorePipeline(Component):
    def process_item(self, item: Any) -> Any:
        if not isinstance(item, Page):
            return item
        scrape = self.crawl.fetches.scrape
        if not (scrape and scrape.expects(item)):
            raise DropItem("it stays pending", log_level="DEBUG")
        result, fetch = scrape.result, scrape.fetch
        if result.as_read and self._says_the_same(result.as_read, item):
            result.page, result.as_read = result.as_read, None
        else:
            result.page = item.copy()
        result.output.is_dropped = True  # until it reaches the last pipeline
        # After a second try, only the edges that are new go on.
        return replace(item, links=fetch.new_links(item)) if fetch.earlier else item

    def _says_the_same(self, as_read: Page, page: Page) -> bool:
        """Return whether only the canonical form has changed the page since it was read. That loses nothing."""
        # Each run works these out anew.
        as_read.verdict, as_read.reserved, as_read.requests = page.verdict, page.reserved, page.requests
        if as_read != page:
            self.plan.canonicalize(as_read)
            as_read.links = distinct(as_read.links)
            return as_read == page
        return True
