"""Writes each page's edges, once the page is committed: to links.jsonl, and to the feeds or standard output."""

from typing import Any

from scrapy import signals
from scrapy.exceptions import DropItem

from webcrawl.analysis.rows import Rows
from webcrawl.exporters.sinks import LinksFile, StandardOutput
from webcrawl.items import Page
from webcrawl.run.crawl import Component


class EdgePipeline(Component):
    """Until the run has a start page nothing is written, so a failed run leaves the last one's files alone."""

    def set_up(self) -> None:
        self._file = LinksFile(self.crawl.folder.path)
        self._uncommitted: dict[str, Rows] = {}
        self._unwritten: list[Rows] = []
        self._is_open = self._has_failed = False
        self.crawl.sinks += (
            [self._file]
            if self.crawler.settings.getdict("FEEDS")
            else [self._file, StandardOutput(self.crawl)]
        )
        self.crawl.after_commit.append(self._committed)
        self.crawl.after_last_commit.append(self._close)
        self.crawler.signals.connect(self.engine_started, signals.engine_started)

    def engine_started(self) -> None:
        """A resumed run first writes again what it had committed."""
        if not self.crawl.resumed:
            return
        with self.crawl.stopping_on_errors():
            self._has_failed = True
            for page, position in self.crawl.store.results.replay():
                if self.crawl.ending:
                    return
                rows = Rows(page, self.frontier.covers, position)
                (self._write if self.frontier.has_start_page else self._unwritten.append)(rows)
            self._has_failed = False
            self._committed([])

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page):
            self._uncommitted[item.url] = Rows(item, self.frontier.covers)
            overrides = self.plan.overrides
            if overrides.has_callbacks and overrides.has_pipelines:  # those expect the spider's own items
                raise DropItem("stored", log_level="DEBUG")
        return item

    def _close(self) -> None:
        self._committed([], is_last=True)
        self._file.close()
        self.crawl.sinks_are_whole = self._is_open and not self._has_failed

    def _committed(self, urls: list[str], *, is_last: bool = False) -> None:
        self._unwritten += filter(None, (self._uncommitted.pop(url, None) for url in urls))
        if self._has_failed or not self.frontier.has_start_page:
            return
        self._has_failed, pages, self._unwritten = True, self._unwritten, []
        plan, covers = self.plan, self.frontier.covers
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
        for sink in self.crawl.sinks:
            sink.flush()
        self._is_open, self._has_failed = True, False

    def _write(self, rows: Rows) -> None:
        for sink in self.crawl.sinks:
            sink.write(rows)
