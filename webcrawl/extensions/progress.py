"""Shows on standard error how the crawl is going: live on a terminal, and a line a minute otherwise."""

import asyncio
import os
import sys
from datetime import timedelta

from scrapy import signals
from scrapy.exceptions import NotConfigured

from webcrawl.engine.crawl import Component
from webcrawl.extensions.wording import duration
from webcrawl.options.spelling import respelt

_ESTIMATE_KEPT = 5  # seconds
_LONG = 600
_ERASE = "\r\x1b[K"


class ProgressDisplay(Component):
    def set_up(self) -> None:
        if not self.crawler.settings.getbool("LOG_ENABLED"):
            raise NotConfigured
        self._is_live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._interval = 0.2 if self._is_live else 60
        self._timer: asyncio.TimerHandle | None = None
        self._is_shown = False
        self._estimate, self._estimate_until = "", 0.0
        if self._is_live and sys.stdout.isatty():  # before edges go to the same terminal
            self.crawl.after_commit.append(lambda urls: self._erase())
        self.crawler.signals.connect(self.spider_opened, signals.spider_opened)
        self.crawler.signals.connect(self.spider_closed, signals.spider_closed)

    def spider_opened(self) -> None:
        run = self.crawl.run
        if self.crawl.resumed:
            counts = f"{run.tally.settled:,} fetched, {run.tally.waiting:,} waiting"
            print(f"Continuing run {run.id}: {counts}.", file=sys.stderr)
        self._timer = asyncio.get_event_loop().call_later(self._interval, self._show)

    def spider_closed(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._erase()

    def _erase(self) -> None:
        if self._is_shown:
            print(_ERASE, end="", file=sys.stderr, flush=True)
            self._is_shown = False

    def _time_left(self) -> str:
        """Counting the queue takes a while in a large crawl, so the estimate is kept for some seconds."""
        status, options = self.frontier.status, self.plan.options
        if status.elapsed < self._estimate_until:
            return self._estimate
        self._estimate, self._estimate_until = "", status.elapsed + _ESTIMATE_KEPT
        if (self.plan.ends and not options.max_time) or len(self.plan.ends) > 1 or options.max_host_pages:
            return ""  # the crawl may end long before its queue does
        with self.crawl.stopping_on_errors():
            seconds, can_be_fast = status.least_time_left()
            if options.max_time:
                seconds = min(seconds, options.max_time.total_seconds() - status.elapsed)
            if seconds >= _ESTIMATE_KEPT:
                advice = " (your site? -a fast=yes)" if can_be_fast and seconds > _LONG else ""
                self._estimate = respelt(f"; at least {duration(seconds)} left{advice}")
        return self._estimate

    def _show(self) -> None:
        self._timer = asyncio.get_event_loop().call_later(self._interval, self._show)
        status = self.frontier.status
        tally = status.tally
        documents = f", {tally.documents:,} documents" if self.plan.options.corpus else ""
        line = (
            f"{timedelta(seconds=int(status.elapsed))}  {tally.settled:,} fetched, {tally.waiting:,} waiting, "
            f"{tally.links:,} links{documents}, {tally.settled / max(status.elapsed, 1):,.1f} a second"
        )
        if left := self._time_left():  # in place of what matters less, as a terminal may be narrow
            line = f"{tally.settled:,} fetched, {tally.waiting:,} waiting{left}"
        if status.is_waiting_out_outage:
            line += "; waiting for the site to answer again"
        if self._is_live:
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            # The cursor goes back to the margin, so that a log line overwrites this one.
            print(_ERASE + line[: width - 1], end="\r", file=sys.stderr, flush=True)
            self._is_shown = True
        else:
            print(line, file=sys.stderr, flush=True)
