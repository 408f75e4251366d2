"""Holds pages back until the crawl is logged in, and fetches again those that met an expired login."""

import asyncio
from contextlib import suppress
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response

from webcrawl.crawl import Crawl
from webcrawl.errors import CrawlError, UsageError
from webcrawl.frontier.rota import Host
from webcrawl.frontier.tickets import AbandonedError, PageRequest

_CHECKING = -1  # in Ticket.login, while the page is fetched right after a fresh login


class LoginMiddleware:
    def __init__(self, crawler: Crawler, crawl: Crawl) -> None:
        from webcrawl.login.session import LoginSession

        self._crawler = crawler
        self._crawl = crawl
        self._session = LoginSession(crawler, crawl)
        self._lock = asyncio.Lock()
        self._first: asyncio.Task[None] | None = None
        crawl.frontier.may_send = self._may_send

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = Crawl.of(crawler)
        if not crawl.plan.secrets.login_url:
            raise NotConfigured
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise UsageError("a login needs cookies. Leave COOKIES_ENABLED on.")
        return cls(crawler, crawl)

    def _may_send(self, host: Host) -> bool:
        """A worker logs in only once it has something to fetch."""
        self._first = self._first or asyncio.ensure_future(self._log_in_first())
        return self._session.number > 0 and not self._lock.locked()

    async def _log_in_first(self) -> None:
        with self._crawl.stopping_on_errors(), suppress(AbandonedError):
            await self._session.log_in()

    def process_request(self, request: Request) -> None:
        if isinstance(request, PageRequest) and request.ticket.login != _CHECKING:
            request.ticket.login = self._session.number

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if not (isinstance(request, PageRequest) and request.ticket.is_internal):
            return response
        ticket = request.ticket
        if ticket.login == _CHECKING or ticket.answer is not None or not self._session.is_refusal(response):
            return response
        async with self._lock:
            if ticket.login != self._session.number:  # another page has seen to it
                return request.copy()
            await self._log_in_again()
            ticket.login = _CHECKING
            response = await self._crawler.engine.download_async(request.copy())
        if self._session.is_refusal(response):
            raise IgnoreRequest("asks for a login that this user lacks")
        return response

    async def _log_in_again(self) -> None:
        # An answer to the old login might delete the new one's cookie.
        turns = self._crawl.frontier.rota.turns
        while any(isinstance(request, PageRequest) and request.ticket.is_internal for request in turns):
            await asyncio.sleep(0.02)
        try:
            if self._crawl.ending:  # never try a password twice
                raise AbandonedError
            await self._session.log_in()
        except CrawlError as error:
            self._crawl.fail(error)
            raise AbandonedError from None
