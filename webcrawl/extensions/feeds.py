"""Writes the feeds. Their rows come from the commits, and not from Scrapy's signal for each item."""

from pathlib import Path
from typing import Any

import msgspec
from scrapy import signals
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedExporter

from webcrawl.engine.crawl import Component
from webcrawl.errors import CrawlError, UsageError
from webcrawl.items import Page
from webcrawl.output.rows import Edge, Rows, page_row
from webcrawl.output.sinks import LINKS_FILE
from webcrawl.output.staging import Journal


class FeedExtension(Component, FeedExporter):
    """Scrapy's commands look for a FeedExporter, and warn of lost feeds without one. It uses nothing of that."""

    def set_up(self) -> None:
        crawl, wanted = self.crawl, self.crawler.settings.getdict("FEEDS")
        if not wanted:
            raise NotConfigured
        from webcrawl.output.feeds import Feed, FeedContext

        self._journal = Journal(crawl.folder, f"{crawl.run.id} {crawl.run.started}")
        folder = crawl.folder.path
        context = FeedContext(
            self.crawler, folder, self._journal, crawl.run.started, crawl.resumed, crawl.lose_stdout
        )
        context.taken.add(folder.resolve() / LINKS_FILE)
        self._feeds: list[Feed] = []
        try:
            for uri, options in wanted.items():
                self._feeds.append(
                    feed := Feed(context, str(uri.absolute() if isinstance(uri, Path) else uri), options)
                )
                if not options.get("item_processor"):  # which may give the rows any fields
                    self._check_fields(feed.options["fields"] or [])
            for feed in self._feeds:
                feed.open()
        except (CrawlError, ImportError, NameError, LookupError, ValueError) as error:
            for feed in self._feeds:
                feed.remove_staged()
            if isinstance(error, CrawlError):
                raise
            raise UsageError(f"an option of a feed is wrong: {str(error).rstrip('.')}.") from None
        self._open_feeds = self._feeds  # that take further rows
        self._has_lost_item = False
        crawl.feed_names = [feed.name for feed in self._feeds]
        crawl.sinks.append(self)
        crawl.write_unstored = self._write_unstored
        self.crawler.signals.connect(self.engine_started, signals.engine_started)
        self.crawler.signals.connect(self.spider_closed, signals.spider_closed)

    async def engine_started(self) -> None:
        slots = [feed.slot for feed in self._feeds]
        await self.crawler.signals.send_catch_log_async(signals.feed_slots_initialized, slots=slots)

    def _check_fields(self, fields: list[str]) -> None:
        options = self.plan.options
        known = page_row(Page(""), options) if options.rows == "pages" else Edge.__struct_encode_fields__
        if self.plan.limits.feeds_edges and (unknown := [name for name in fields if name not in known]):
            hint = "" if options.rows == "pages" else " With -a rows=pages there is a row for each page."
            raise UsageError(f"a feed's rows have no field {unknown[0]}, only {', '.join(known)}.{hint}")

    def write(self, rows: Rows) -> None:
        for feed in self._open_feeds:
            if rows.position is not None and rows.position <= (feed.mark or 0):
                continue  # an earlier process has appended them
            if rows.for_feeds is None and feed.takes_json_lines:
                if rows.count:
                    feed.write_json_lines(rows.json_lines, rows.count)
            else:
                for row in msgspec.to_builtins(rows.edges) if rows.for_feeds is None else rows.for_feeds:
                    feed.write(row)

    def start_over(self) -> bool:
        self._open_feeds = [feed for feed in self._feeds if feed.start_over()]
        return True

    def flush(self) -> None:
        for feed in self._feeds:
            feed.flush()

    def _write_unstored(self, item: Any) -> None:
        try:
            for feed in self._feeds:
                feed.write(item)
        except Exception:
            self._has_lost_item = True
            raise

    async def spider_closed(self) -> None:
        crawl = self.crawl
        feeds = self._feeds if crawl.sinks_are_whole and not self._has_lost_item else []
        if feeds and crawl.ending and crawl.ending.is_doubtful:
            is_resumable = crawl.ending.state == "unfinished"
            feeds = [feed for feed in feeds if is_resumable and not feed.would_replace]
            crawl.feed_names = [feed.name for feed in feeds]
        with crawl.stopping_on_errors():
            for feed in feeds:
                await feed.store()
            appends = [feed.take_appends(crawl.tally.settled) for feed in feeds]
            if marks := {name: mark for its_marks, _ in appends for name, mark in its_marks.items()}:
                self._journal.commit(marks, [file for _, files in appends for file in files])
            for feed in feeds:
                feed.publish()
            crawl.feeds_are_written = bool(feeds)
        for feed in self._feeds:
            await feed.discard()
        await self.crawler.signals.send_catch_log_async(signals.feed_exporter_closed)
