"""At the end of a run, asks the old address of each page that has moved, so that `diff` can say if it redirects."""

from scrapy import signals
from scrapy.exceptions import DontCloseSpider

from webcrawl.engine.crawl import Component
from webcrawl.store.entries import CHECK, Entry
from webcrawl.store.reading import RunReader
from webcrawl.store.runs import Runs


class MovedPages(Component):
    def set_up(self) -> None:
        run = self.crawl.run
        earlier = [one for one in Runs(self.crawl.db).all() if one.id < run.id and one.state == "finished"]
        is_comparable = earlier and earlier[-1].options["start_urls"] == run.options["start_urls"]
        self._earlier = earlier[-1].id if is_comparable else None
        self.crawler.signals.connect(self.spider_idle, signals.spider_idle)

    def spider_idle(self) -> None:
        crawl, urls = self.crawl, []
        if self._earlier and not (crawl.ending or self.frontier.status.end_reason):
            with crawl.stopping_on_errors():
                urls = RunReader(crawl.db, crawl.run.id).old_addresses(self._earlier)
                self._earlier = None
                for url in urls:
                    self.frontier.add(Entry(url, CHECK))
        if urls:
            raise DontCloseSpider
