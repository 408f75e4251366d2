"""Notes which response each item and request of a user's code came of, so that they are committed with it."""

import hashlib
from collections import Counter
from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request, signals
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawl.items import Page
from webcrawl.run.crawl import Component
from webcrawl.store.results import Output


class OutputMiddleware(Component):
    def set_up(self) -> None:
        if not self.plan.overrides.has_output:
            raise NotConfigured
        self._outputs = self.crawl.outputs
        self._loose: Counter[bytes] = Counter()
        self.crawler.signals.connect(self.item_scraped, signals.item_scraped)
        self.crawler.signals.connect(self.spider_error, signals.spider_error)

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        if fetch := self._outputs.fetch_behind(response):
            self._outputs.of(fetch)
        async for output in result:
            if fetch and isinstance(output, Request):
                self._outputs.sources[output] = fetch
            yield output

    def item_scraped(self, item: Any, response: Any) -> None:
        fetch = self._outputs.fetch_behind(response)
        if fetch and isinstance(item, Page):
            self._outputs.of(fetch).shaped = item
        elif not (packed := self._outputs.pack_item(item)):
            with self.crawl.stopping_on_errors():
                self.crawl.write_unstored(item)
        elif fetch:
            self._outputs.of(fetch).items.append(packed)
        else:  # start() yielded it, and does so again in each process
            self._loose[packed] += 1
            self.frontier.keep(
                f"{hashlib.sha256(packed).hexdigest()[:32]}-{self._loose[packed]}", Output([packed])
            )

    def spider_error(self, response: Any) -> None:
        if fetch := self._outputs.fetch_behind(response):
            self._outputs.of(fetch).has_raised = True
