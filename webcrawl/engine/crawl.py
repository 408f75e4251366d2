"""The one object through which the components of a running crawl share their state."""

import logging
import shutil
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from time import monotonic
from typing import Any, Protocol, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider, NotConfigured
from scrapy.http import Response

from webcrawl.engine.endings import COMPLETE, Ending
from webcrawl.engine.fetches import Fetches
from webcrawl.engine.loss import describe_loss
from webcrawl.engine.packer import Packer
from webcrawl.errors import CrawlError, Status, StoreError
from webcrawl.extract.links import PageLinkExtractor
from webcrawl.extract.pool import ReaderPool
from webcrawl.frontier import Fetch, Frontier, Purpose, Result
from webcrawl.items import Page
from webcrawl.options import Options
from webcrawl.output.sinks import Sink
from webcrawl.plan import Plan
from webcrawl.sources.source import Source
from webcrawl.store.entries import CHECK, Entry
from webcrawl.store.folder import CRAWLS
from webcrawl.store.history import ChangeHistory
from webcrawl.store.opening import open_store
from webcrawl.store.results import Accepted
from webcrawl.store.runs import Runs, Tally
from webcrawl.transport.transfer import Transfer
from webcrawl.urls.routes import route_of

logger = logging.getLogger(__name__)


class PageSpider(Protocol):
    """What the engine needs of SiteSpider."""

    name: str
    options: Options
    start_url: str
    start_urls: list[str]
    link_extractor: PageLinkExtractor

    @property
    def has_callbacks(self) -> bool: ...
    def on_response(self, response: Any, **cb_kwargs: Any) -> Any: ...
    def on_failure(self, failure: Any) -> Any: ...


class CrawlOwner:
    """The base of our add-on. As the crawler alone holds it, a crawl is freed with its crawler."""

    crawl: "Crawl"


class Crawl:
    def __init__(self, crawler: Crawler, plan: Plan, extractor: PageLinkExtractor) -> None:
        self.plan = plan
        feeds = sorted(str(uri).rpartition("@")[2] for uri in crawler.settings.getdict("FEEDS"))
        path = plan.limits.jobdir or CRAWLS / plan.starts.name
        self.folder, self.db = open_store(path, plan.options.store, plan.starts.name, feeds)
        self.ending: Ending | None = None
        self.sinks: list[Sink] = []
        # Whether they hold every committed edge, so that they may be published.
        self.sinks_are_whole = False
        self.feed_names: list[str] = []
        self.feeds_are_written = False
        self.found_script_shell = False
        self.found_routes = bool(route_of(plan.options.start_url))
        # Components put themselves in these places.
        self.source: Source | None = None
        self.wake: Callable[[], None] = lambda: None  # has the scheduler look for work
        self.may_send: Callable[[], bool] = lambda: True  # a login holds pages back
        self.on_transfer: Callable[[Transfer], None] | None = None  # an archive listens
        self.write_unstored: Callable[[Any], None] = lambda item: None  # to the feeds
        self.in_commit: list[Callable[[], None]] = []
        self.after_commit: list[Callable[[list[Accepted]], None]] = []
        self.after_last_commit: list[Callable[[], None]] = []
        # The same command in the same place is the same worker, and gets its pages back for its feeds.
        worker = f"{socket.gethostname()}:{self.folder.path.absolute()}" if self.db.shared else None
        self.frontier = Frontier(plan, self.db, self, monotonic, worker=worker)
        self.store = self.frontier.store
        self.run, self.resumed = self.store.run, self.store.is_resumed
        self.fetches = Fetches(self.frontier, self.finish_fetch)
        self.readers = ReaderPool(plan.reading, extractor, self._count_to_come)
        self.packer = Packer(self.store.notes, plan.secrets.words)

    @staticmethod
    def find(crawler: Crawler) -> "Crawl | None":
        owner = crawler.get_addon(CrawlOwner)
        return owner.crawl if owner else None

    @classmethod
    def of(cls, crawler: Crawler) -> "Crawl":
        """Raise NotConfigured under any other spider, which turns a component off."""
        if crawl := cls.find(crawler):
            return crawl
        raise NotConfigured

    @property
    def tally(self) -> Tally:
        return self.frontier.status.tally

    def source_for(self, url: str) -> Source | None:
        return self.source if self.plan.source and self.plan.source.covers(url) else None

    async def read(self, fetch: Fetch, response: Response) -> Page:
        """Return the page as it reads. For a 304, that is the stored page."""
        url, previous = fetch.entry.url, fetch.previous
        if response.status == 304 and fetch.is_conditional and previous:
            page = self.plan.reading.narrow(self.store.versions.page(url, previous.version))
            return replace(page, etag=previous.etag, last_modified=previous.last_modified, is_confirmed=True)
        return await self.readers.read(response, url, fetch.role)

    def finish_fetch(self, fetch: Fetch, result: Result | None) -> None:
        """A page that is lost while the crawl ends was most likely lost to that, and stays pending."""
        if self.ending and result and fetch.purpose is Purpose.ENTRY and not (result.page or fetch.refusal):
            result = None
        try:
            self.frontier.finish(fetch, result)
        except Exception as error:
            self.fail(error)
        self.wake()

    def check_also(self, find: Callable[[], list[str]]) -> None:
        """For a handler of `spider_idle`. Unless the run is ending, it goes on to check the URLs that `find` gives."""
        urls = []
        if not (self.ending or self.frontier.status.end_reason):
            with self.stopping_on_errors():
                for url in (urls := find()):
                    self.frontier.add(Entry(url, CHECK))
        if urls:
            raise DontCloseSpider

    def _count_to_come(self) -> int:
        """A small budget makes a small crawl, however many URLs wait."""
        tally, budget = self.tally, self.plan.options.max_pages
        return min(tally.waiting, budget - tally.pages) if budget else tally.waiting

    def end(self, ending: Ending) -> None:
        """The first reason stands, unless an error follows it."""
        if self.ending is None or (ending.is_error and not self.ending.is_error):
            self.ending = ending

    def lose_stdout(self) -> None:
        self.end(Ending.interrupted("standard output was closed"))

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

    def committing(self) -> None:
        for step in self.in_commit:
            step()

    def committed(self, pages: list[Accepted]) -> None:
        for listener in self.after_commit:
            listener(pages)

    def finish(self, reason: str) -> None:
        """Scrapy has closed the spider for this reason. Make the last commit, and name the ending."""
        with self.stopping_on_errors():
            self.end(self._ending_for(reason))
        with self.stopping_on_errors():
            self.frontier.commit(is_last=True)
            is_done = reason == "finished" and self.ending and self.ending.status == Status.DONE
            if (
                is_done
                and self.frontier.status.has_start_page
                and (loss := describe_loss(self.plan, self.db, self.run.id))
            ):
                self.end(Ending(loss, Status.FAILED, "failed", is_error=True, is_doubtful=True))
                with self.db.writing():
                    # The run's answers may be maintenance pages, which a 304 must not keep alive.
                    ChangeHistory(self.db, self.run.id).distrust(since=self.run.id)
        for step in self.after_last_commit:
            with self.stopping_on_errors():
                step()

    def _ending_for(self, reason: str) -> Ending:
        if self.frontier.status.end_reason:
            return Ending(self.frontier.status.end_reason)
        if reason == "shutdown":
            return Ending.interrupted("interrupted")
        if reason != "finished":  # CLOSESPIDER_*, or a spider's own CloseSpider
            return Ending(reason, Status.DONE, "unfinished" if self.plan.limits.jobdir else "finished")
        if hosts := sorted(self.frontier.status.unfinished_hosts.items()):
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
            self.frontier.commit(is_last=True)
            if not self.store.has_past:
                with self.db.writing():
                    Runs(self.db).drop([self.run.id])
        self.close()
        if self.folder.is_new:
            shutil.rmtree(self.folder.path, ignore_errors=True)


class Component:
    """A Scrapy component of ours. It stays off under any other spider."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self.crawl = crawler, Crawl.of(crawler)
        self.plan, self.frontier = self.crawl.plan, self.crawl.frontier
        self.set_up()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def set_up(self) -> None:
        """May raise NotConfigured."""
