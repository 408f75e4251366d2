"""Notes what has left the user's pipelines, so that it is committed with the fetch that it came of."""

import hashlib
from collections import Counter
from typing import Any

from webcrawl.engine.crawl import Component
from webcrawl.frontier import Fetch, Purpose, Result
from webcrawl.items import Page
from webcrawl.store.entries import REQUEST, Entry
from webcrawl.store.results import Output
from webcrawl.urls.hosts import origin_of


class OutputPipeline(Component):
    def set_up(self) -> None:
        self._loose: Counter[bytes] = Counter()

    def process_item(self, item: Any) -> Any:
        self.crawler.stats.inc_value("item_scraped_count")
        scrape = self.crawl.fetches.scrape
        if scrape and isinstance(item, Page):
            output = scrape.result.output
            output.is_dropped = False
            output.shaped = None if item == scrape.result.page else item
        elif not (packed := self.crawl.packer.pack_item(item)):
            with self.crawl.stopping_on_errors():
                self.crawl.write_unstored(item)
        elif scrape:
            scrape.result.output.items.append(packed)
        else:
            self._keep_loose(packed)
        return item

    def _keep_loose(self, packed: bytes) -> None:
        """`start` has yielded it, and does so again in each process. Its name keeps it from being stored twice."""
        digest = hashlib.sha256(packed).digest()[:16]
        self._loose[digest] += 1
        entry = Entry(f"{origin_of(self.plan.start_urls[0])}/#{digest.hex()}-{self._loose[digest]}", REQUEST)
        self.crawl.finish_fetch(Fetch(entry.url, entry, Purpose.IN_MEMORY), Result(output=Output([packed])))
