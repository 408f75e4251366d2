"""The one object through which the components of a running crawl share their state."""

import logging
import shutil
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, Protocol, Self
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawl.analysis.rows import Rows
from webcrawl.errors import CrawlError, Status, StoreError
from webcrawl.extract.pool import ReaderPool
from webcrawl.frontier import Fetch, Frontier
from webcrawl.plan import Plan
from webcrawl.run.endings import COMPLETE, Ending
from webcrawl.run.loss import describe_loss
from webcrawl.run.outputs import Outputs
from webcrawl.run.resume import choose_run, open_store
from webcrawl.run.transfer import Transfer
from webcrawl.store.history import ChangeHistory
from webcrawl.store.results import Result
from webcrawl.store.run_store import RunStore
from webcrawl.store.runs import Runs, Tally
from webcrawl.urls.routes import route_of

logger = logging.getLogger(__name__)

_crawls: "WeakKeyDictionary[Crawler, Crawl]" = WeakKeyDictionary()


class Sink(Protocol):
    """Takes the edges of committed pages, once the run has a start page."""

    def write(self, rows: Rows) -> None: ...
    def flush(self) -> None: ...


class Crawl:
    def __init__(self, crawler: Crawler, plan: Plan) -> None:
        self.plan = plan
        feeds = sorted(str(uri).rpartition("@")[2] for uri in crawler.settings.getdict("FEEDS"))
        self.folder, self.db = open_store(plan, feeds)
        self.ending: Ending | None = None
        self.sinks: list[Sink] = []
        # Whether they hold every committed edge, so that they may be published.
        self.sinks_are_whole = False
        self.feed_names: list[str] = []
        self.feeds_are_written = False
        self.found_script_shell = False
        self.found_routes = bool(route_of(plan.options.start_url))
        self.turns: dict[Request, Fetch] = {}  # the requests that hold a place in their host's pace
        self.may_send: Callable[[], bool] = lambda: True  # a login holds pages back
        self.on_transfer: Callable[[Transfer], None] | None = None  # an archive listens
        self.after_commit: list[Callable[[list[Result]], None]] = []
        self.write_unstored: Callable[[Any], None] = lambda item: None  # to the feeds
        self.after_last_commit: list[Callable[[], None]] = []
        # The same command in the same place is the same worker, and gets its pages back for its feeds.
        worker = f"{socket.gethostname()}:{self.folder.path.absolute()}" if self.db.shared else None
        with self.db.writing():
            self.run, self.resumed = choose_run(plan, self.db)
            self.store = RunStore(self.db, self.run, is_resumed=self.resumed, worker=worker)
            self.frontier = Frontier(plan, self.store, self._committed)
        if self.resumed:
            self.frontier.restore()
        self.readers = ReaderPool(plan.reading, self._count_to_come)
        self.outputs = Outputs(self.store.notes, plan.secrets.words)
        _crawls[crawler] = self

    find = staticmethod(_crawls.get)
    of = staticmethod(_crawls.__getitem__)

    @property
    def tally(self) -> Tally:
        return self.frontier.tally

    def _count_to_come(self) -> int:
        """A small budget makes a small crawl, however many URLs wait."""
        tally, budget = self.tally, self.plan.options.max_pages
        return min(tally.waiting, budget - tally.pages) if budget else tally.waiting

    def end(self, ending: Ending) -> None:
        """The first reason stands, unless an error follows it."""
        if self.ending is None or (ending.is_error and not self.ending.is_error):
            self.ending = ending

    @contextmanager
    def stopping_on_errors(self) -> Iterator[None]:
        """Scrapy would log an exception from a component and carry on as if all were well."""
        try:
            yield
        except Exception as error:
            self.fail(error)

    def fail(self, error: Exception) -> None:
        if not isinstance(error, CrawlError):
            logger.error("Internal error", exc_info=error)
            error = CrawlError(f"internal error: {error!r}. Please report it with the traceback above.")
        self.end(Ending.from_error(error))

    def _committed(self, results: list[Result]) -> None:
        for listener in self.after_commit:
            listener(results)

    def finish(self, reason: str) -> None:
        """Scrapy has closed the spider for this reason. Make the last commit, and name the ending."""
        with self.stopping_on_errors():
            self.end(self._ending_for(reason))
        with self.stopping_on_errors():
            self.frontier.close()
            is_done = reason == "finished" and self.ending and self.ending.status == Status.DONE
            if (
                is_done
                and self.frontier.has_start_page
                and (loss := describe_loss(self.plan, self.db, self.run.id))
            ):
                self.end(Ending(loss, Status.FAILED, "failed", is_error=True, is_doubtful=True))
                with self.db.writing():
                    ChangeHistory(self.db, self.run.id).distrust()
        for step in self.after_last_commit:
            with self.stopping_on_errors():
                step()

    def _ending_for(self, reason: str) -> Ending:
        if self.frontier.end_reason:
            return Ending(self.frontier.end_reason)
        if reason == "shutdown":
            return Ending.interrupted("interrupted")
        if reason != "finished":  # CLOSESPIDER_*, or a spider's own CloseSpider
            return Ending(reason, Status.DONE, "unfinished" if self.plan.jobdir else "finished")
        if hosts := sorted(self.frontier.unfinished_hosts.items()):
            return replace(Ending.interrupted("; ".join(map(" ".join, hosts[:3]))), is_doubtful=True)
        return COMPLETE

    def record_ending(self) -> None:
        ending = self.ending or Ending("stopped", Status.FAILED, "unfinished")
        with self.stopping_on_errors(), self.db.writing():
            runs = Runs(self.db)
            if runs.progress(self.run.id)().state == "unfinished":  # another worker may have ended it
                runs.mark(self.run.id, ending.state, ending.reason)

    def close(self) -> None:
        self.readers.close()
        self.db.close()
        self.folder.release()

    def abandon(self) -> None:
        """A command that was refused before its first request leaves no run behind."""
        with suppress(StoreError):
            self.frontier.close()
            if not self.store.has_past:
                with self.db.writing():
                    Runs(self.db).drop([self.run.id])
        self.close()
        if self.folder.is_new:
            shutil.rmtree(self.folder.path, ignore_errors=True)


class Component:
    """A Scrapy component of ours. It stays off under any other spider."""

    def __init__(self, crawler: Crawler) -> None:
        if crawler not in _crawls:
            raise NotConfigured
        self.crawler, self.crawl = crawler, _crawls[crawler]
        self.plan, self.frontier = self.crawl.plan, self.crawl.frontier
        self.set_up()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def set_up(self) -> None:
        """May raise NotConfigured."""
