"""Fetches what a drawn page asks for, through the crawler, so that its rules hold for the browser too."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Request as BrowserRequest
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import CookiesT

from webcrawl.engine.crawl import Crawl
from webcrawl.extract.headers import redirect_target
from webcrawl.transport.requests import ResourceRequest, own_meta
from webcrawl.urls.hazards import hazard
from webcrawl.urls.hosts import origin_of
from webcrawl.urls.resolve import as_requested, without_credentials

_AT_A_TIME = 6  # as a browser
_MAX_KEPT_BYTES = 30 << 20
_MAX_REDIRECTS = 10
_WRITING = ("PUT", "PATCH", "DELETE")  # scripts also read by POST, as with GraphQL
_OURS = ("cookie", "host", "user-agent", "accept-encoding", "content-length")


class Resources:
    def __init__(self, crawler: Crawler, crawl: Crawl) -> None:
        self._crawler = crawler
        self._plan = crawl.plan
        self._slots = asyncio.Semaphore(_AT_A_TIME)
        self._kept: dict[str, asyncio.Task[Response | None]] = {}
        self._kept_bytes = 0
        self._servers_cookies: set[str] = set()

    def note_cookies(self, response: Response) -> None:
        """The crawler's copy of these is the current one. Any other cookie in the browser is a script's."""
        names = (cookie.partition(b"=")[0].strip() for cookie in response.headers.getlist("Set-Cookie"))
        self._servers_cookies.update(name.decode("latin-1") for name in names)

    async def fetch(self, request: BrowserRequest) -> Response | None:
        """Scripts and styles are fetched once for all pages."""
        if request.resource_type not in ("script", "stylesheet"):
            return await self._fetch(request)
        if self._kept_bytes > _MAX_KEPT_BYTES:
            self._kept, self._kept_bytes = {}, 0
        if is_new := request.url not in self._kept:
            self._kept[request.url] = asyncio.ensure_future(self._fetch(request))
        response = await asyncio.shield(self._kept[request.url])
        if response is None or response.status >= 429:
            self._kept.pop(request.url, None)
        elif is_new:
            self._kept_bytes += len(response.body)
        return response

    async def look_at(self, url: str) -> Response | None:
        """What the server answers for an address that a router has shown."""
        return await self._follow(url, "fetch", "GET", None, {}, {})

    async def _fetch(self, asked: BrowserRequest) -> Response | None:
        url, method, body = without_credentials(asked.url), asked.method, asked.post_data_buffer
        headers = {name: value for name, value in asked.headers.items() if name not in _OURS}
        sent = ""
        with suppress(PlaywrightError):
            sent = await asked.header_value("cookie") or ""
        pairs = (cookie.partition("=") for cookie in sent.split("; ") if cookie)
        cookies: CookiesT = {name: value for name, _, value in pairs if name not in self._servers_cookies}
        return await self._follow(url, asked.resource_type, method, body, headers, cookies)

    async def _follow(
        self, url: str, kind: str, method: str, body: bytes | None, headers: dict[str, str], cookies: CookiesT
    ) -> Response | None:
        for _ in range(_MAX_REDIRECTS):
            if not self._may_fetch(url, kind, method):
                return None
            try:
                async with self._slots:
                    request = ResourceRequest(
                        url, method=method, headers=headers, body=body, cookies=cookies, meta=own_meta()
                    )
                    response = await self._crawler.engine.download_async(request)
            except Exception:  # the page sees a failed request, as it would in a browser
                return None
            self.note_cookies(response)
            target = redirect_target(response)
            if not target:
                return response
            if origin_of(target) != origin_of(url):
                headers, cookies = {}, {}
            if response.status < 307:
                method, body = "GET", None
            url = as_requested(target)
        return None

    def _may_fetch(self, url: str, kind: str, method: str) -> bool:
        plan, deny = self._plan, self._plan.options.deny
        if not url.startswith(("http://", "https://")) or (deny and deny.search(url)):
            return False
        if kind not in ("xhr", "fetch") or plan.options.actions:
            return True
        return not (method in _WRITING or (plan.guesses_actions and hazard(url)))
