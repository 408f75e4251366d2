"""Ends the run: records how it ended, writes summary.json and tells the user."""

import json
import logging
import sys
import time
from typing import Any

from msgspec.structs import replace
from scrapy import signals

from webcrawl.analysis.summary import summarize
from webcrawl.analysis.wording import counted
from webcrawl.engine import exits
from webcrawl.engine.crawl import Component
from webcrawl.engine.endings import Ending
from webcrawl.errors import Status
from webcrawl.extensions.wording import describe, no_start_page, unread_sitemaps
from webcrawl.extract.text import harmless
from webcrawl.options.spelling import respelt
from webcrawl.output.sinks import SUMMARY_FILE
from webcrawl.store.totals import Totals, count_raised, read_totals

# Scrapy only logs an error in a pipeline's close_spider or in a signal's handler.
_LOGS_OF_ERRORS = [logging.getLogger("scrapy.core.engine"), logging.getLogger("scrapy.utils.signal")]


class Summary(Component):
    def set_up(self) -> None:
        self._notes = self.crawl.store.notes
        noted = self._notes.get("errors", "") if self.crawl.resumed else None
        self._errors = int(noted[0]) if noted else 0
        for log in _LOGS_OF_ERRORS:
            log.addFilter(self._see_record)
        self._is_audit = self.crawler.settings[exits.COMMAND] == "audit"
        self.crawler.signals.connect(self.count_error, signals.spider_error)
        self.crawler.signals.connect(self.count_error, signals.item_error)
        self.crawler.signals.connect(self.spider_closed, signals.spider_closed)
        self.crawler.signals.connect(self.engine_stopped, signals.engine_stopped)

    def count_error(self) -> None:
        self._errors += 1
        self._notes.put("errors", "", b"%d" % self._errors)  # so that a resumed run fails too

    def _see_record(self, record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR and getattr(record, "spider", None) in (None, self.crawler.spider):
            self.count_error()
        return True

    def spider_closed(self) -> None:
        with self.crawl.stopping_on_errors():
            self._check_success()
        self._correct_finish_reason()

    def _correct_finish_reason(self) -> None:
        """Scrapy's runners and Scrapyd have no other sign of how it went."""
        status = self.crawl.ending.status if self.crawl.ending else Status.FAILED
        if status and (
            status != Status.UNFINISHED or self.crawler.stats.get_value("finish_reason") == "finished"
        ):
            self.crawler.stats.set_value(
                "finish_reason", "unfinished" if status == Status.UNFINISHED else "failed"
            )

    def engine_stopped(self) -> None:
        crawl, lines = self.crawl, list[str]()
        for log in _LOGS_OF_ERRORS:
            log.removeFilter(self._see_record)
        if self._errors:
            with crawl.stopping_on_errors(), crawl.db.writing():
                self._notes.save()
        self.spider_closed()  # a feed or a handler of that signal may have failed since
        crawl.record_ending()
        with crawl.stopping_on_errors():
            totals = read_totals(crawl.db, crawl.run, crawl.frontier.scope.covers)
            if crawl.frontier.status.has_start_page or not crawl.ending or not crawl.ending.is_error:
                lines = describe(
                    crawl,
                    totals,
                    self.crawler.stats.get_value("depth/request_ignored_count", 0),
                    is_audit=self._is_audit,
                )
                lines += [] if self._is_audit else unread_sitemaps(totals)  # an audit names them itself
                if config := self.crawler.settings["CONFIG_FILE"]:
                    lines.append(f"Options were read from {config}.")
            crawl.folder.write(SUMMARY_FILE, json.dumps(self._facts(totals), indent=2).encode() + b"\n")
        if crawl.ending and crawl.ending.is_error:
            lines.append(f"webcrawl: {crawl.ending.reason}")
        elif not self.crawler.settings.getbool("LOG_ENABLED"):
            lines = lines[:2] if crawl.ending and crawl.ending.status else []  # cron must hear of it
        crawl.close()
        if crawl.ending and crawl.ending.status and exits.is_stock_command(self.crawler.settings):
            exits.exit_after_command(crawl.ending.status)
        if self.crawler.settings["LOG_FILE"]:  # which is all that Scrapyd shows
            logging.getLogger(__name__).warning("\n".join(lines))
        sys.stderr.write("".join(f"{harmless(respelt(line))}\n" for line in lines))

    def _check_success(self) -> None:
        crawl = self.crawl
        if not crawl.ending or crawl.ending.status != Status.DONE:
            return
        if not crawl.frontier.status.has_start_page and (
            crawl.ending.state == "finished" or not crawl.frontier.status.tally.waiting
        ):
            reason = no_start_page(crawl)
            crawl.end(Ending(reason, Status.FAILED, "failed", is_error=True))
        elif (raised := count_raised(crawl.db, crawl.run.id)) or self._errors:
            lost = f" The items of {counted(raised, 'page')} are lost." if raised else ""
            reason = (
                f"the spider or a component raised errors ({max(raised, self._errors):,}).{lost} See the log."
            )
            crawl.end(Ending(reason, Status.FAILED, crawl.ending.state, is_error=True))

    def _facts(self, totals: Totals) -> dict[str, Any]:
        crawl, status = self.crawl, self.frontier.status
        assert crawl.ending
        state, reason = crawl.ending.state, crawl.ending.reason
        run = replace(crawl.run, state=state, reason=reason, updated=time.time(), elapsed=status.elapsed)
        own = {"start_urls": crawl.plan.start_urls[:100], "exit_status": int(crawl.ending.status)}
        return summarize(replace(run, tally=status.tally), totals) | own | {"resumed": crawl.resumed}
