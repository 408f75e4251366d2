"""At the end of a run, asks the old address of each page that has moved, so that `diff` can say if it redirects."""

from scrapy import signals

from webcrawl.engine.crawl import Component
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
        self.crawl.check_also(self._old_addresses)

    def _old_addresses(self) -> list[str]:
        earlier, self._earlier = self._earlier, None
        return RunReader(self.crawl.db, self.crawl.run.id).old_addresses(earlier) if earlier else []
