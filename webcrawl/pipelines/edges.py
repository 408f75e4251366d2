"""Writes each page's edges, once the page is committed: to links.jsonl, and to the feeds or standard output."""

from typing import Any

import msgspec
from scrapy import signals
from scrapy.exceptions import DropItem

from webcrawl.analysis.rows import Rows, edges_of, page_row
from webcrawl.exporters.sinks import LinksFile, StandardOutput
from webcrawl.items import Page
from webcrawl.run.crawl import Component
from webcrawl.store.entries import REQUEST, Route, Via
from webcrawl.store.results import Result
from webcrawl.store.values import unpack_value


class EdgePipeline(Component):
    """Until the run has a start page nothing is written, so a failed run leaves the last one's files alone."""

    def set_up(self) -> None:
        self._file = LinksFile(self.crawl.folder.path)
        self._uncommitted: dict[str, Rows] = {}
        self._unwritten: list[Rows] = []
        self._is_open = self._has_failed = False
        settings = self.crawler.settings
        is_quiet = settings.getdict("FEEDS") or not settings.getbool("PRINT_LINKS")
        self.crawl.sinks += [self._file] if is_quiet else [self._file, StandardOutput(self.crawl)]
        self.crawl.after_commit.append(self._committed)
        self.crawl.after_last_commit.append(self._close)
        self.crawler.signals.connect(self.engine_started, signals.engine_started)

    def engine_started(self) -> None:
        """A resumed run first writes again what it had committed."""
        if not self.crawl.resumed:
            return
        with self.crawl.stopping_on_errors():
            self._has_failed = True
            with_text = self.plan.options.rows == "pages"
            for page, position, route, items in self.crawl.store.results.replay(with_text=with_text):
                if self.crawl.ending:
                    return
                rows = Rows(page, self.frontier.scope, position)
                self._choose_for_feeds(rows, page, route, items)
                (self._write if self.frontier.has_start_page else self._unwritten.append)(rows)
            self._has_failed = False
            self._committed([])

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page):
            self._uncommitted[item.url] = Rows(item, self.frontier.scope)
            overrides = self.plan.overrides
            if overrides.has_callbacks and overrides.has_pipelines:  # those expect the spider's own items
                raise DropItem("stored", log_level="DEBUG")
        return item

    def _close(self) -> None:
        self._committed([], is_last=True)
        self._file.close()
        self.crawl.sinks_are_whole = self._is_open and not self._has_failed

    def _committed(self, results: list[Result], *, is_last: bool = False) -> None:
        for result in results:
            page, output = result.facts, result.output
            rows = self._uncommitted.pop(page.url, None) or Rows(result.whole_page(), self.frontier.scope)
            items = output.items if output and not output.has_raised else []
            shaped: Page | None = page
            if self.plan.overrides.has_pipelines:
                shaped = output.shaped if output else result.whole_page()
            self._choose_for_feeds(rows, shaped, result.entry.route, items)
            self._unwritten.append(rows)
        if self._has_failed or not self.frontier.has_start_page:
            return
        self._has_failed, pages, self._unwritten = True, self._unwritten, []
        plan = self.plan
        for rows in pages:
            rows.judge_again(self.frontier.scope)
            # Another start URL may yet end up where this one points, which would make the edge internal.
            may_widen = rows.is_redirect and rows.url in plan.start_set and len(plan.start_urls) > 1
            if may_widen and not is_last and not all(edge.internal for edge in rows.edges):
                self._unwritten.append(rows)
            else:
                self._write(rows)
        for sink in self.crawl.sinks:
            sink.flush()
        self._is_open, self._has_failed = True, False

    def _choose_for_feeds(self, rows: Rows, page: Page | None, route: Route, items: list[bytes]) -> None:
        """`page` is as it left a user's pipelines, or None if they dropped it."""
        plan = self.plan
        if page is None or plan.overrides.has_callbacks or route == REQUEST:
            rows.for_feeds = []
        elif plan.options.rows == "pages":
            is_page = route.via in (Via.START, Via.LINK) and page.outcome != "redirect"
            rows.for_feeds = [page_row(page, plan.options)] if is_page else []
        elif items or plan.overrides.has_pipelines:
            rows.judge_again(self.frontier.scope)
            edges = edges_of(page, self.frontier.scope) if plan.overrides.has_pipelines else rows.edges
            rows.for_feeds = msgspec.to_builtins(edges) if items or edges != rows.edges else None
        if items and rows.for_feeds is not None:
            rows.for_feeds += map(unpack_value, items)

    def _write(self, rows: Rows) -> None:
        for sink in self.crawl.sinks:
            sink.write(rows)
