"""Scrapy's core stats, without its receiver for each item: Scrapy makes a task for that, at 4% of a crawl's time."""

from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions.corestats import CoreStats


class CrawlStats(CoreStats):
    """OutputPipeline, the last that an item passes, counts `item_scraped_count`."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        extension = super().from_crawler(crawler)
        crawler.signals.disconnect(extension.item_scraped, signals.item_scraped)
        return extension
