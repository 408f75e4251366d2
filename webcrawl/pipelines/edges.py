"""Writes each page's edges, once the page is committed: to links.jsonl, and to the feeds or standard output."""

from collections.abc import Iterator
from typing import Any

import msgspec
from scrapy import signals
from scrapy.exceptions import DropItem

from webcrawl.engine.crawl import Component
from webcrawl.items import Page
from webcrawl.output.rows import Rows, edges_of, page_row
from webcrawl.output.sinks import LinksFile, StandardOutput
from webcrawl.store.entries import REQUEST, Route, Via
from webcrawl.store.results import Accepted, Output
from webcrawl.store.values import unpack_value


class EdgePipeline(Component):
    """Until the run has a start page nothing is written, so a failed run leaves the last one's files alone."""

    def set_up(self) -> None:
        self._file = LinksFile(self.crawl.folder.path)
        self._uncommitted: dict[str, tuple[Output, Rows]] = {}  # each with the answer that it is of
        self._unwritten: list[Rows] = []
        self._is_open = self._has_failed = False
        self._scope_written: int | None = None  # its size when the first row was written
        self._is_replayable = self.plan.limits.feeds_edges  # the store has what the feeds got
        settings = self.crawler.settings
        is_quiet = settings.getdict("FEEDS") or not settings.getbool("PRINT_LINKS")
        self.crawl.sinks += [self._file] if is_quiet else [self._file, StandardOutput(self.crawl.lose_stdout)]
        self.crawl.after_commit.append(self._committed)
        self.crawl.after_last_commit.append(self._close)
        self.crawler.signals.connect(self.engine_started, signals.engine_started)

    def engine_started(self) -> None:
        """A resumed run first writes again what it had committed."""
        if not self.crawl.resumed:
            return
        with self.crawl.stopping_on_errors():
            self._has_failed = True
            for rows in self._stored_rows():
                if self.crawl.ending:
                    return
                (self._write if self.frontier.status.has_start_page else self._unwritten.append)(rows)
            self._has_failed = False
            self._committed([])

    def _stored_rows(self) -> Iterator[Rows]:
        with_text = self.plan.options.rows == "pages"
        for page, position, route, items in self.crawl.store.results.replay(with_text=with_text):
            rows = Rows(page, self.frontier.scope, position)
            self._choose_for_feeds(rows, page, route, Output(items))
            yield rows

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page) and (scrape := self.crawl.fetches.scrape):
            self._uncommitted[item.url] = scrape.result.output, Rows(item, self.frontier.scope)
            if not self.plan.limits.feeds_edges:  # the other pipelines expect the spider's own items
                raise DropItem("stored", log_level="DEBUG")
        return item

    def _close(self) -> None:
        self._committed([], is_last=True)
        is_finished = self.crawl.ending and self.crawl.ending.state == "finished" and not self._has_failed
        if is_finished and self._scope_written not in (None, self.frontier.scope.size):
            self._write_again()
        self._file.close()
        self.crawl.sinks_are_whole = self._is_open and not self._has_failed

    def _write_again(self) -> None:
        """A start URL's late redirect has widened the scope, so rows that were written may have a wrong `internal`."""
        self._has_failed = True
        sinks = [
            sink for sink in (self.crawl.sinks if self._is_replayable else [self._file]) if sink.start_over()
        ]
        for rows in self._stored_rows():
            for sink in sinks:
                sink.write(rows)
        for sink in sinks:
            sink.flush()
        self._has_failed = False

    def _committed(self, pages: list[Accepted], *, is_last: bool = False) -> None:
        for page in pages:
            output, rows = self._uncommitted.pop(page.facts.url, (None, None))
            if not rows or output is not page.output:  # those are of an answer that was put down to an outage
                rows = Rows(page.whole_page(), self.frontier.scope)
            self._choose_for_feeds(rows, page.facts, page.entry.route, page.output)
            self._unwritten.append(rows)
        if self._has_failed or not self.frontier.status.has_start_page:
            return
        self._has_failed = True  # which stands if a sink raises
        unwritten, self._unwritten = self._unwritten, []
        plan = self.plan
        for rows in unwritten:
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

    def _choose_for_feeds(self, rows: Rows, page: Page, route: Route, output: Output) -> None:
        """The feeds get the page as it left a user's pipelines, and then the user's items."""
        plan, scope, page = self.plan, self.frontier.scope, output.shaped or page
        self._is_replayable &= not (output.is_dropped or output.shaped)
        if output.is_dropped or not plan.limits.feeds_edges or route == REQUEST:
            rows.for_feeds = []
        elif plan.options.rows == "pages":
            is_page = route.via in (Via.START, Via.LINK) and page.outcome != "redirect"
            rows.for_feeds = [page_row(page, plan.options)] if is_page else []
        elif output.shaped or output.kept_items:
            rows.judge_again(scope)
            rows.for_feeds = msgspec.to_builtins(edges_of(page, scope) if output.shaped else rows.edges)
        if rows.for_feeds is not None:
            rows.for_feeds += map(unpack_value, output.kept_items)

    def _write(self, rows: Rows) -> None:
        if self._scope_written is None:
            self._scope_written = self.frontier.scope.size
        for sink in self.crawl.sinks:
            sink.write(rows)
