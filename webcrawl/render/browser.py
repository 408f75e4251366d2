"""Draws a page that has been fetched already, through scrapy-playwright."""

import asyncio
import logging
from contextlib import suppress
from itertools import count

from playwright.async_api import Error as PlaywrightError
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError
from scrapy.http import HtmlResponse, Response
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod

from webcrawl.engine.crawl import Crawl
from webcrawl.engine.endings import Ending
from webcrawl.errors import UsageError
from webcrawl.options.browser import INSTALL_BROWSER
from webcrawl.render.resources import Resources
from webcrawl.render.tab import Tab
from webcrawl.transport.failures import LastingError
from webcrawl.transport.requests import AbandonedError
from webcrawl.urls.resolve import as_requested
from webcrawl.urls.routes import route_of

_TABS = 4


class Browser:
    def __init__(self, crawler: Crawler, crawl: Crawl) -> None:
        self._crawl = crawl
        self._user_agent = crawler.settings["USER_AGENT"]
        self._handler = ScrapyPlaywrightDownloadHandler.from_crawler(crawler)
        self._resources = Resources(crawler, crawl)
        self._tabs = asyncio.Semaphore(_TABS)
        self._numbers = count()
        self._has_drawn = False
        # A page that fails is a result, not a warning with a traceback.
        logging.getLogger("scrapy-playwright").setLevel(logging.ERROR)

    async def render(self, response: Response, route: str = "") -> Response:
        url = as_requested(response.url) + route
        tab = Tab(response, self._resources, self._crawl.plan)
        async with self._tabs:
            try:
                await self._draw(tab, url)
            except TimeoutError:
                raise LastingError(f"not drawn after {tab.timeout:g} s (DOWNLOAD_TIMEOUT)") from None
            except Exception as error:
                if "BrowserType.launch" in str(error) and not self._has_drawn:
                    self._crawl.fail(UsageError(f"Chromium does not start. {INSTALL_BROWSER}"))
                elif not (self._crawl.ending or await self._is_alive(response)):
                    self._crawl.end(Ending.interrupted("the browser has stopped working"))  # no page's fault
                if self._crawl.ending:
                    raise AbandonedError from None
                raise LastingError("the browser crashed") from None
        self._has_drawn = True
        if not tab.leads_to and await self._was_redirected(url, tab.address):
            tab.leads_to, tab.html = tab.address, ""  # what was drawn is the other page's
        body, limit = tab.html.encode(errors="replace"), self._crawl.plan.limits.body_size
        if limit and len(body) > limit:
            raise DownloadCancelledError(f"over {limit:,} bytes when drawn (DOWNLOAD_MAXSIZE)")
        headers = response.headers.copy()
        headers["Content-Type"] = "text/html; charset=utf-8"
        if tab.leads_to:
            headers["Refresh"] = f"0; url={tab.leads_to}"
        return HtmlResponse(response.url, body=body, headers=headers, encoding="utf-8", flags=["rendered"])

    async def _was_redirected(self, url: str, address: str) -> bool:
        """Whether a router has put another page's address in the place of `url`."""
        canonical = self._crawl.plan.canonical
        if not address.startswith(("http://", "https://")) or _only_adds(canonical(url), canonical(address)):
            return False
        if as_requested(address) == as_requested(url):
            return True
        # The page would be lost if the server lacks that address or sends it back, as from /about to /about/.
        answer = await self._resources.look_at(as_requested(address))
        is_back = answer and not route_of(address) and canonical(answer.url) == canonical(url)
        return answer is None or not (is_back or answer.status in (403, 404, 410))

    async def _is_alive(self, response: Response) -> bool:
        """Whether it can still draw an empty page."""
        for _ in range(2):  # the first try may meet a crash that is still under way
            with suppress(Exception):
                await self._draw(Tab(Response(response.url), self._resources, self._crawl.plan), response.url)
                return True
        return False

    async def _draw(self, tab: Tab, url: str, *, is_last: bool = False) -> None:
        meta = {
            "verbatim_url": True,
            "playwright": True,
            # A context of its own, so that one page's hang, crash or stored state is no other's.
            "playwright_context": str(next(self._numbers)),
            "playwright_context_kwargs": {
                "service_workers": "block",
                "accept_downloads": False,
                "user_agent": self._user_agent,
            },
            "playwright_page_init_callback": tab.prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit", "timeout": 0},
            "playwright_page_methods": [PageMethod(tab.read)],
        }
        launch = self._handler.config.launch_options
        browser = getattr(self._handler, "browser", None)
        is_sandboxed = launch.get("chromium_sandbox")
        try:
            async with tab.start_clock():
                await self._handler.download_request(Request(url, meta=meta))
        except TimeoutError:
            if browser is getattr(self._handler, "browser", None) or browser is None or is_last:
                raise
            await self._draw(tab, url, is_last=True)  # it waited on a browser that another page had crashed
        except PlaywrightError as error:
            if not (is_sandboxed and "BrowserType.launch" in error.message):
                raise
            launch["chromium_sandbox"] = False  # most containers do not allow it
            await self._draw(tab, url)
        finally:
            await tab.close()

    async def close(self) -> None:
        with suppress(Exception):  # Ctrl-C reaches the browser too, which may be gone already
            await asyncio.wait_for(
                self._handler.close(), 1.0 if self._crawl.ending and self._crawl.ending.status else 10
            )


def _only_adds(url: str, address: str) -> bool:
    """Whether they differ at most by new parameters. Those are state, such as ?page=1, and may never repeat."""
    (paths, parameters), (new_paths, new_parameters) = _parts(url), _parts(address)
    return paths == new_paths and parameters <= new_parameters


def _parts(url: str) -> tuple[list[str], set[str]]:
    """The paths and the parameters of the URL and of its route."""
    halves = [half.partition("?") for half in url.split("#")]
    paths = [path for path, _, _ in halves if path not in ("/", "!/")]
    return paths, {parameter for _, _, query in halves for parameter in query.split("&") if parameter}
