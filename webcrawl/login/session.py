"""Holds pages back until the crawl is logged in, and fetches again those that met an expired login."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from time import monotonic

from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.engine.crawl import Crawl
from webcrawl.errors import CrawlError
from webcrawl.frontier import Fetch, State
from webcrawl.login.detection import Denial
from webcrawl.login.submit import FormLogin
from webcrawl.store.entries import LISTED, START, Entry
from webcrawl.transport.requests import AbandonedError, FrontierRequest, fetch_of
from webcrawl.urls.masking import masked

_LOGIN = "login_number"  # in meta: the login under which a request was sent
_CHECKING = -1  # in its place, while the page is fetched again
_POLL = 0.02
# After a login that was not needed, refused pages gather, so that one more login serves them all.
_MAX_GATHERED = 50
_MAX_GATHERING = 60.0


class LoginSession:
    def __init__(self, crawler: Crawler, crawl: Crawl, forget_cookies: Callable[[], None]) -> None:
        self._crawler = crawler
        self._crawl = crawl
        self._form = FormLogin(crawler, crawl.plan, forget_cookies)
        self._lock = asyncio.Lock()
        self._first: asyncio.Task[None] | None = None
        self._has_had_page = False
        self._was_needed = True  # whether the last login opened a page that had been refused
        self._gathered = 0

    def may_send(self) -> bool:
        """A worker logs in only once it has something to fetch."""
        if self._first is None and self._crawl.frontier.status.has_new_work:
            self._first = asyncio.ensure_future(self._log_in_first())
        return self._form.number > 0 and not self._lock.locked()

    async def _log_in_first(self) -> None:
        with self._crawl.stopping_on_errors(), suppress(AbandonedError):
            await self._form.log_in()
            for url, response in self._form.led_to.items():
                is_public = masked(response.url, self._crawl.plan.secrets.words) == response.url
                self._crawl.plan.unmasked[url] = response.url
                self._crawl.frontier.add(Entry(response.url if is_public else url, LISTED))
        self._crawl.wake()

    def sending(self, request: FrontierRequest) -> Response | None:
        """The page that the login led to has been fetched already."""
        if request.meta.get(_LOGIN) != _CHECKING:
            request.meta[_LOGIN] = self._form.number
        response = self._form.led_to.pop(request.fetch.entry.url, None)
        # An archive has no part of a login, so it needs that page fetched again.
        return response.replace(request=request) if response and not self._crawl.plan.options.warc else None

    async def answered(self, request: FrontierRequest, response: Response) -> Response:
        if request.meta.get(_LOGIN) == _CHECKING:
            return response
        denial = self._form.denial(response)
        if not denial:
            self._has_had_page |= response.status == 200
            return response
        if denial == Denial.SURE and (landing := self._form.stands_in_for(request.url)):
            return Response(request.url, 302, {"Location": landing}, request=request)
        try:
            is_only_start = request.fetch.entry.route == START and len(self._crawl.plan.start_urls) == 1
            if is_only_start and not self._has_had_page:
                if denial == Denial.SURE:
                    raise self._form.failure()
                return response
            return await self._recover(request)
        except CrawlError as error:
            self._crawl.fail(error)
            raise AbandonedError from None

    async def _recover(self, request: FrontierRequest) -> Response:
        sent_under, request.meta[_LOGIN] = request.meta.get(_LOGIN, 0), _CHECKING
        await self._gather(sent_under)
        async with self._lock:
            response = await self._fetch(request) if sent_under != self._form.number else None
            # If the last login did help other pages, it may have expired in its turn.
            if response is None or (self._form.denial(response) and self._was_needed):
                await self._log_in_again()
                response = await self._fetch(request)
        if self._form.denial(response) == Denial.SURE:
            raise IgnoreRequest("asks for a login that this user lacks")
        return response

    async def _fetch(self, request: FrontierRequest) -> Response:
        response = await self._crawler.engine.download_async(request.copy())
        self._was_needed |= not self._form.denial(response)
        return response

    async def _gather(self, sent_under: int) -> None:
        self._gathered += 1
        deadline = monotonic() + _MAX_GATHERING
        while not self._was_needed and sent_under == self._form.number:
            is_full = self._gathered >= _MAX_GATHERED or self._crawler.engine.downloader.needs_backout()
            is_idle = not (self._being_sent() or self._crawl.frontier.status.has_new_work)
            if is_full or is_idle or monotonic() > deadline:
                break
            await asyncio.sleep(_POLL)
        self._gathered -= 1

    def _being_sent(self) -> list[Fetch]:
        fetches = map(fetch_of, self._crawler.engine.downloader.active)
        return [fetch for fetch in fetches if fetch and fetch.state is State.SENDING]

    async def _log_in_again(self) -> None:
        # An answer to the old login might delete the new one's cookie.
        while any(fetch.is_internal for fetch in self._being_sent()):
            await asyncio.sleep(_POLL)
        if self._crawl.ending:
            raise AbandonedError
        # A password that only seemed to work must not be sent twice.
        if not (self._has_had_page or await self._form.opens_start_page()):
            raise self._form.failure()
        await self._form.log_in()
        self._was_needed = False
