"""Shows on standard error how the crawl is going: live on a terminal, and a line a minute otherwise."""

import asyncio
import os
import sys
from datetime import timedelta
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawl.analysis.rows import Rows
from webcrawl.run.crawl import Crawl

_ERASE = "\r\x1b[K"


class ProgressDisplay:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._is_live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._interval = 0.2 if self._is_live else 60
        self._timer: asyncio.TimerHandle | None = None
        self._is_shown = False
        if self._is_live and sys.stdout.isatty():
            crawl.sinks.insert(0, self)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        display = cls(Crawl.of(crawler))
        if not crawler.settings.getbool("LOG_ENABLED"):
            raise NotConfigured
        crawler.signals.connect(display.spider_opened, signals.spider_opened)
        crawler.signals.connect(display.spider_closed, signals.spider_closed)
        return display

    def spider_opened(self) -> None:
        run = self._crawl.run
        if self._crawl.resumed:
            print(
                f"Continuing run {run.id}: {run.tally.settled:,} fetched, {run.tally.waiting:,} waiting.",
                file=sys.stderr,
            )
        self._timer = asyncio.get_event_loop().call_later(self._interval, self._show)

    def spider_closed(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._erase()

    def write(self, rows: Rows) -> None:
        """Edges are about to go to the same terminal."""
        self._erase()

    def flush(self) -> None:
        pass

    def _erase(self) -> None:
        if self._is_shown:
            print(_ERASE, end="", file=sys.stderr, flush=True)
            self._is_shown = False

    def _show(self) -> None:
        self._timer = asyncio.get_event_loop().call_later(self._interval, self._show)
        snapshot = self._crawl.frontier.snapshot
        tally = snapshot.tally
        documents = f", {tally.documents:,} documents" if self._crawl.plan.options.corpus else ""
        line = (
            f"{timedelta(seconds=int(snapshot.elapsed))}  {tally.settled:,} fetched, {tally.waiting:,} waiting, "
            f"{tally.links:,} links{documents}, {tally.settled / max(snapshot.elapsed, 1):,.1f} a second"
        )
        if snapshot.is_waiting_out_outage:
            line += "; waiting for the site to answer again"
        if self._is_live:
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            # The cursor goes back to the margin, so that a log line overwrites this one.
            print(_ERASE + line[: width - 1], end="\r", file=sys.stderr, flush=True)
            self._is_shown = True
        else:
            print(line, file=sys.stderr, flush=True)
