"""The one object through which the components of a running crawl share their state."""

import logging
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol
from weakref import WeakKeyDictionary

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawl.endings import Ending
from webcrawl.errors import CrawlError, Status, StoreError
from webcrawl.frontier import Frontier
from webcrawl.opening import choose_run, open_store
from webcrawl.plan import Plan
from webcrawl.rows import Rows
from webcrawl.store.runs import Runs

logger = logging.getLogger(__name__)

_crawls: "WeakKeyDictionary[Crawler, Crawl]" = WeakKeyDictionary()


class Outlet(Protocol):
    """Takes the edges of committed pages, once the run has a start page."""

    def write(self, rows: Rows) -> None: ...
    def flush(self) -> None: ...


class Crawl:
    def __init__(self, crawler: Crawler, plan: Plan) -> None:
        self.plan = plan
        feeds = sorted(str(uri).rpartition("@")[2] for uri in crawler.settings.getdict("FEEDS"))
        self.folder, self.db = open_store(plan, feeds)
        self.ending: Ending | None = None
        self.outlets: list[Outlet] = []
        # Whether they hold every committed edge, so that they may be published.
        self.outlets_are_whole = False
        self.feed_names: list[str] = []
        self.feeds_are_written = False
        self.found_script_shell = False
        # The same command in the same place is the same worker, and gets its pages back for its feeds.
        worker = f"{socket.gethostname()}:{self.folder.path.absolute()}" if self.db.shared else None
        with self.db.writing():
            self.run, self.resumed = choose_run(plan, self.db)
            self.frontier = Frontier(plan, self.db, self.run, worker=worker, resumed=self.resumed)
        _crawls[crawler] = self

    @staticmethod
    def find(crawler: Crawler) -> "Crawl | None":
        return _crawls.get(crawler)

    @staticmethod
    def of(crawler: Crawler) -> "Crawl":
        """For `from_crawler`: the project's components stay off under any other spider."""
        if crawler not in _crawls:
            raise NotConfigured
        return _crawls[crawler]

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

    def record_ending(self) -> None:
        ending = self.ending or Ending("stopped", Status.FAILED, "unfinished")
        with self.stopping_on_errors(), self.db.writing():
            if self.frontier.team:
                self.frontier.team.leave()
            runs = Runs(self.db)
            if runs.progress(self.run.id)[0] == "unfinished":  # another worker may have ended it
                runs.mark(self.run.id, ending.state, ending.reason)

    def close(self) -> None:
        self.db.close()
        self.folder.release()

    def abandon(self) -> None:
        """A command that was refused before its first request leaves no run behind."""
        with suppress(StoreError), self.db.writing():
            if self.frontier.team:
                self.frontier.team.leave()
            elif not self.resumed:
                Runs(self.db).drop([self.run.id])
        self.close()
        if self.folder.is_new:
            shutil.rmtree(self.folder.path, ignore_errors=True)
