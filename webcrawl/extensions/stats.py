"""Scrapy's core stats, counted at each commit. Its two signal receivers would cost 5% of a crawl."""

from collections.abc import Sequence
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.corestats import CoreStats

from webcrawl.run.crawl import Crawl


class BatchedStats(CoreStats):
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if "scrapy.extensions.corestats.CoreStats" in crawler.settings["EXTENSIONS_BASE"]:
            raise NotConfigured  # a user's code may watch the counts, so Scrapy's own is on
        extension = super().from_crawler(crawler)
        crawler.signals.disconnect(extension.item_scraped, signals.item_scraped)
        crawler.signals.disconnect(extension.response_received, signals.response_received)
        Crawl.of(crawler).after_commit.append(extension.committed)
        return extension

    def committed(self, pages: Sequence[object]) -> None:
        self.stats.inc_value("item_scraped_count", len(pages))
        self.stats.inc_value("response_received_count", len(pages))
