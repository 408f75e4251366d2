"""Holds pages back until the crawl is logged in, and fetches again those that met an expired login."""

import asyncio
from contextlib import suppress
from time import monotonic

from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.crawl import Crawl
from webcrawl.entries import START
from webcrawl.errors import CrawlError
from webcrawl.frontier.tickets import AbandonedError, PageRequest
from webcrawl.login.session import LoginSession
from webcrawl.login.signs import Refusal

_CHECKING = -1  # in Ticket.login, while the page is fetched again
_POLL = 0.02
# After a login that was not needed, refused pages gather, so that one more login serves them all.
_MAX_GATHERED = 50
_MAX_GATHERING = 60.0


class LoginKeeper:
    def __init__(self, crawler: Crawler, crawl: Crawl) -> None:
        self._crawler = crawler
        self._crawl = crawl
        self._rota = crawl.frontier.rota
        self._session = LoginSession(crawler, crawl)
        self._lock = asyncio.Lock()
        self._first: asyncio.Task[None] | None = None
        self._has_had_page = False
        self._was_needed = True  # whether the last login opened a page that had been refused
        self._gathered = 0

    def may_send(self) -> bool:
        """A worker logs in only once it has something to fetch."""
        self._first = self._first or asyncio.ensure_future(self._log_in_first())
        return self._session.number > 0 and not self._lock.locked()

    async def _log_in_first(self) -> None:
        with self._crawl.stopping_on_errors(), suppress(AbandonedError):
            await self._session.log_in()

    def sending(self, request: PageRequest) -> None:
        if request.ticket.login != _CHECKING:
            request.ticket.login = self._session.number

    async def answered(self, request: PageRequest, response: Response) -> Response:
        ticket = request.ticket
        if ticket.login == _CHECKING or ticket.answer is not None:
            return response
        refusal = self._session.refusal(response)
        if not refusal:
            self._has_had_page |= response.status == 200
            return response
        try:
            if (
                not self._has_had_page
                and ticket.entry.reach == START
                and len(self._crawl.plan.start_urls) == 1
            ):
                if refusal == Refusal.SURE:
                    raise self._session.failure()
                return response
            return await self._recover(request)
        except CrawlError as error:
            self._crawl.fail(error)
            raise AbandonedError from None

    async def _recover(self, request: PageRequest) -> Response:
        sent_under, request.ticket.login = request.ticket.login, _CHECKING
        await self._gather(sent_under)
        async with self._lock:
            response = await self._fetch(request) if sent_under != self._session.number else None
            # If the last login did help other pages, it may have expired in its turn.
            if response is None or (self._session.refusal(response) and self._was_needed):
                await self._log_in_again()
                response = await self._fetch(request)
        if self._session.refusal(response) == Refusal.SURE:
            raise IgnoreRequest("asks for a login that this user lacks")
        return response

    async def _fetch(self, request: PageRequest) -> Response:
        response = await self._crawler.engine.download_async(request.copy())
        self._was_needed |= not self._session.refusal(response)
        return response

    async def _gather(self, sent_under: int) -> None:
        self._gathered += 1
        deadline = monotonic() + _MAX_GATHERING
        while not (self._was_needed or self._lock.locked()) and sent_under == self._session.number:
            is_full = self._gathered >= _MAX_GATHERED or self._crawler.engine.downloader.needs_backout()
            if is_full or monotonic() > deadline or not (self._rota.working or self._rota.turns):
                break
            await asyncio.sleep(_POLL)
        self._gathered -= 1

    async def _log_in_again(self) -> None:
        # An answer to the old login might delete the new one's cookie.
        while any(isinstance(other, PageRequest) and other.ticket.is_internal for other in self._rota.turns):
            await asyncio.sleep(_POLL)
        if self._crawl.ending:
            raise AbandonedError
        # A password that only seemed to work must not be sent twice.
        if not (self._has_had_page or await self._session.opens_start_page()):
            raise self._session.failure()
        await self._session.log_in()
        self._was_needed = False
