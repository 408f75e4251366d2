"""Tells the engine which fetch a response belongs to, so that all that comes of it is committed together."""

from scrapy import signals
from scrapy.http import Response

from webcrawl.engine.crawl import Component


class FetchMiddleware(Component):
    def set_up(self) -> None:
        self.crawler.signals.connect(self.spider_error, signals.spider_error)

    def process_spider_input(self, response: Response) -> None:
        if response.request:
            self.crawl.fetches.begin_scrape(response.request)

    def spider_error(self) -> None:
        if scrape := self.crawl.fetches.scrape:
            scrape.result.output.has_raised = True
