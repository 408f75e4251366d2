"""Writes each page's edges, once the page is committed: to links.jsonl, and to the feeds or standard output."""

from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from webcrawl.analysis.rows import Rows
from webcrawl.exporters.sinks import LinksFile, StandardOutput
from webcrawl.items import Page
from webcrawl.run.crawl import Crawl


class EdgePipeline:
    """Until the run has a start page nothing is written, so a failed run leaves the last one's files alone."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._frontier = crawl.frontier
        self._file = LinksFile(crawl.folder.path)
        self._uncommitted: dict[str, Rows] = {}
        self._unwritten: list[Rows] = []
        self._is_open = self._has_failed = False
        crawl.sinks.append(self._file)
        crawl.after_commit.append(self._committed)
        crawl.after_last_commit.append(self._close)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = Crawl.of(crawler)
        pipeline = cls(crawl)
        if not crawler.settings.getdict("FEEDS"):
            crawl.sinks.append(StandardOutput(crawl))
        crawler.signals.connect(pipeline.engine_started, signals.engine_started)
        return pipeline

    def engine_started(self) -> None:
        """A resumed run first writes again what it had committed."""
        if not self._crawl.resumed:
            return
        with self._crawl.stopping_on_errors():
            self._has_failed = True
            for page, position in self._crawl.store.results.replay():
                if self._crawl.ending:
                    return
                rows = Rows(page, self._frontier.covers, position)
                (self._write if self._frontier.has_start_page else self._unwritten.append)(rows)
            self._has_failed = False
            self._committed([])

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page):
            self._uncommitted[item.url] = Rows(item, self._frontier.covers)
            overrides = self._crawl.plan.overrides
            if (
                overrides.has_callbacks and overrides.has_pipelines
            ):  # which are written for the spider's own items
                raise DropItem("stored", log_level="DEBUG")
        return item

    def _close(self) -> None:
        self._committed([], is_last=True)
        self._file.close()
        self._crawl.sinks_are_whole = self._is_open and not self._has_failed

    def _committed(self, urls: list[str], *, is_last: bool = False) -> None:
        self._unwritten += filter(None, (self._uncommitted.pop(url, None) for url in urls))
        if self._has_failed or not self._frontier.has_start_page:
            return
        self._has_failed, pages, self._unwritten = True, self._unwritten, []
        plan, covers = self._crawl.plan, self._frontier.covers
        for rows in pages:
            if rows.url in plan.start_set or rows.is_redirect:  # where the start leads has widened the scope
                for edge in rows.edges:
                    edge.internal = covers(edge.to)
            # Another start URL may yet end up where this one points, which would make the edge internal.
            may_widen = rows.is_redirect and rows.url in plan.start_set and len(plan.start_urls) > 1
            if may_widen and not is_last and not all(edge.internal for edge in rows.edges):
                self._unwritten.append(rows)
            else:
                self._write(rows)
        for sink in self._crawl.sinks:
            sink.flush()
        self._is_open, self._has_failed = True, False

    def _write(self, rows: Rows) -> None:
        for sink in self._crawl.sinks:
            sink.write(rows)
