"""Ties Scrapy's requests to the frontier's fetches, and ends each fetch by one call."""

import asyncio
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from scrapy import Request

from webcrawl.engine import compat
from webcrawl.frontier import Fetch, Frontier, Purpose, Result
from webcrawl.items import Page
from webcrawl.transport.requests import AbandonedError, FrontierRequest


@dataclass(slots=True, eq=False)
class Scrape:
    """A fetch's way through the spider and the pipelines, and what comes of it."""

    owner: "Fetches"
    fetch: Fetch
    result: Result = field(default_factory=Result)
    is_abandoned: bool = False  # the crawl stopped before all that it needs was downloaded
    is_over: bool = False

    def expects(self, page: Page) -> bool:
        """Return whether this is the fetch's own page, and is still wanted."""
        fetch = self.fetch
        is_its_own = fetch.purpose is Purpose.ENTRY and page.url == fetch.entry.url
        return is_its_own and self.result.page is None and not fetch.is_void


# Tasks inherit it, so callbacks, pipelines and signal handlers all see the scrape that they are a part of.
_scrape: ContextVar[Scrape | None] = ContextVar("scrape", default=None)


class Fetches:
    def __init__(self, frontier: Frontier, finish: Callable[[Fetch, Result | None], None]) -> None:
        self._frontier = frontier
        self._finish = finish
        # The fetches of a spider's own requests, which have no field for one.
        self._by_request: WeakKeyDictionary[Request, Fetch] = WeakKeyDictionary()
        self._in_transit: dict[Request, Fetch] = {}  # between the scheduler and the downloader, either way
        self._slots: dict[Fetch, asyncio.Future[None]] = {}

    def of(self, request: Request) -> Fetch | None:
        return request.fetch if isinstance(request, FrontierRequest) else self._by_request.get(request)

    def bind(self, request: Request, fetch: Fetch) -> None:
        if not isinstance(request, FrontierRequest):
            self._by_request[request] = fetch

    def pass_on(self, request: Request, fetch: Fetch) -> None:
        """The engine takes this request from the scheduler to the downloader, or a retry or a redirect back."""
        self.bind(request, fetch)
        self._in_transit[request] = fetch

    def receive(self, request: Request) -> Fetch | None:
        """Return the request's fetch if it was passed on, and None if the request is new."""
        return self._in_transit.pop(request, None)

    def wait_for_slot(self, fetch: Fetch, request: Request) -> asyncio.Future[None]:
        """Queue a request that has gone straight to the downloader. The future is done when it may be sent."""
        fetch.url, fetch.request, fetch.is_awaited = request.url, request, True
        self._frontier.add(fetch)
        return self._slots.setdefault(fetch, asyncio.get_running_loop().create_future())

    def grant_slot(self, fetch: Fetch) -> None:
        fetch.is_awaited = False
        if not (slot := self._slots.pop(fetch)).cancelled():
            slot.set_result(None)
        elif fetch.purpose >= Purpose.DIRECT:
            self._finish(fetch, None)

    @property
    def are_awaited(self) -> bool:
        return bool(self._slots)

    @property
    def scrape(self) -> Scrape | None:
        """The one that the calling code is a part of. `start` and most signal handlers are part of none."""
        scrape = _scrape.get()
        return scrape if scrape and scrape.owner is self and not scrape.is_over else None

    def leave_scrape(self) -> None:
        """For the engine's own steps, which would otherwise count as a part of the scrape that woke them."""
        _scrape.set(None)

    def begin_scrape(self, request: Request) -> Scrape | None:
        """Call it before any other code sees the request's response or failure."""
        if (fetch := self.of(request)) is None:
            return None
        scrape = Scrape(self, fetch)
        compat.when_scraped(lambda: self._end(scrape))
        _scrape.set(scrape)
        return scrape

    def _end(self, scrape: Scrape) -> None:
        scrape.is_over = True
        self._finish(scrape.fetch, None if scrape.is_abandoned else scrape.result)

    def watch_errback(self, request: Request) -> None:
        """The request has failed. Scrapy shows a failure to no spider middleware, so its errback begins the scrape."""
        errback = request.errback

        def first(failure: Any) -> Any:
            request.errback = errback
            scrape = self.begin_scrape(request)
            if scrape and isinstance(failure.value, AbandonedError):
                scrape.is_abandoned = True
                return ()
            return errback(failure) if errback else failure

        request.errback = first
