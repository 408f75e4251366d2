"""Writes each page's edges, once the page is committed: to links.jsonl, and to the feeds or standard output."""

from copy import deepcopy
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from webcrawl.crawl import Crawl
from webcrawl.exporters.outlets import LinksFile, StandardOutput
from webcrawl.items import Page
from webcrawl.rows import Rows


class EdgePipeline:
    """Until the run has a start page nothing is written, so a failed run leaves the last one's files alone."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._frontier = crawl.frontier
        self._covers = crawl.frontier.admission.scope.covers
        self._file = LinksFile(crawl.folder.path)
        self._uncommitted: list[Page] = []
        self._held: list[Page] = []
        self._is_open = self._has_failed = False
        crawl.outlets.append(self._file)
        crawl.frontier.after_commit.append(self._committed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = Crawl.of(crawler)
        pipeline = cls(crawl)
        if not crawler.settings.getdict("FEEDS"):
            crawl.outlets.append(StandardOutput(crawl))
        crawler.signals.connect(pipeline.engine_started, signals.engine_started)
        return pipeline

    def engine_started(self) -> None:
        """A resumed run first writes again what it had committed."""
        if not self._crawl.resumed:
            return
        with self._crawl.stopping_on_errors():
            self._has_failed = True
            for page, position in self._frontier.ledger.results.replay():
                if self._crawl.ending:
                    return
                if self._frontier.has_start_page:
                    self._write(Rows(page, self._covers, position))
                else:
                    self._held.append(page)
            self._has_failed = False
            self._committed(True)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page):
            # A user's pipeline may change the item, and links.jsonl must match the store.
            self._uncommitted.append(deepcopy(item) if self._crawl.plan.habits.has_pipelines else item)
            habits = self._crawl.plan.habits
            if habits.has_callbacks and habits.has_pipelines:  # which are written for the spider's own items
                raise DropItem("stored", log_level="DEBUG")
        return item

    def close_spider(self) -> None:
        with self._crawl.stopping_on_errors():
            self._frontier.commit(is_last=True)
        with self._crawl.stopping_on_errors():
            self._committed(False, is_last=True)
            self._file.close()
            self._crawl.outlets_are_whole = self._is_open and not self._has_failed

    def _committed(self, are_kept: bool, *, is_last: bool = False) -> None:
        pages, self._uncommitted = self._held + self._uncommitted * are_kept, []
        self._held = pages
        if self._has_failed or not self._frontier.has_start_page:
            return
        self._has_failed, self._held = True, []
        # Another start URL may yet land where this redirect points, which would make the edge internal.
        may_widen = not is_last and len(self._crawl.plan.start_urls) > 1
        for page in pages:
            if (
                may_widen
                and page.location
                and page.url in self._crawl.plan.start_set
                and not self._covers(page.location)
            ):
                self._held.append(page)
            else:
                self._write(Rows(page, self._covers))
        for outlet in self._crawl.outlets:
            outlet.flush()
        self._is_open, self._has_failed = True, False

    def _write(self, rows: Rows) -> None:
        if rows.edges:
            for outlet in self._crawl.outlets:
                outlet.write(rows)
