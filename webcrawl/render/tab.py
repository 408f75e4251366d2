"""One page in the browser: answers its requests, waits until it is drawn, and has it load more."""

import asyncio
from contextlib import suppress
from html import escape
from time import monotonic

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page as BrowserPage
from playwright.async_api import Route
from scrapy import Request
from scrapy.http import Response

from webcrawl.plan import Plan
from webcrawl.render import scripts
from webcrawl.render.resources import Resources
from webcrawl.urls.hosts import origin_of
from webcrawl.urls.routes import route_of

_LOADED = frozenset({"script", "stylesheet", "xhr", "fetch"})
_QUIET = 0.5  # without a request or a change, after which the page counts as drawn
_GLANCE = 0.04  # the same, where nothing is likely to happen
_LAUNCH = 20  # seconds more, in case the browser has to start
_MAX_REQUESTS = 1000


class Tab:
    def __init__(self, response: Response, resources: Resources, plan: Plan) -> None:
        self._response = response
        self._resources = resources
        self._options = plan.options
        self._page: BrowserPage | None = None
        self._has_document = False
        self._loading: set[asyncio.Task[object]] = set()
        self._requests = 0
        self._has_pressed = False
        # URLs that are in no element of the page.
        self._pressed_to = ""  # where the button leads, if it is a link
        self._missing: set[str] = set()  # the site's own data that a script asked for in vain
        self.timeout = plan.limits.timeout or 30
        self.html = ""
        self.leads_to = ""  # where a script tried to send the browser
        self.address = ""  # what the address bar showed when it was drawn

    def start_clock(self) -> asyncio.Timeout:
        self._deadline = asyncio.timeout(self.timeout + _LAUNCH)
        return self._deadline

    async def prepare(self, page: BrowserPage, request: Request) -> None:
        self._page, self._has_document = page, False
        self._extend_deadline()
        await page.add_init_script(scripts.WATCH)
        await page.context.route("**", lambda route: route.abort())  # pop-ups
        await page.route("**", self._answer)  # the newest route goes first, before scrapy-playwright's

    async def read(self, page: BrowserPage) -> None:
        await self._settle(page, _QUIET)
        self.address = page.url  # before any loading of more, which often changes it too
        for _ in range(self._options.max_clicks):
            self._extend_deadline()
            if self.leads_to or self._pressed_to or not (await self._press(page) or await self._scroll(page)):
                break
        if self.leads_to and "#" not in self.leads_to:
            self.leads_to += route_of(str(await page.evaluate(scripts.GOES_TO)))
        self.html = await page.evaluate(scripts.SERIALIZE)
        self.html += "".join(f'<link rel="preload" href="{escape(url)}">' for url in sorted(self._missing))
        if self._pressed_to:
            self.html += f'<a href="{escape(self._pressed_to)}" hidden></a>'
        # scrapy-playwright now waits for the load event, which a page that tried to leave never fires.
        await page.goto("about:blank")

    async def close(self) -> None:
        for task in self._loading:
            task.cancel()
        if self._page:
            with suppress(Exception):
                await asyncio.wait_for(self._page.context.close(), 1)

    async def _press(self, page: BrowserPage) -> bool:
        """Returns whether there was a button to press."""
        button = page.locator(f"css={self._options.click}").locator("visible=true").first
        if not (self._options.click and await button.count() and await button.is_enabled()):
            return False
        self._has_pressed = True
        await button.dispatch_event("click")
        await self._settle(page, _QUIET / 2)
        return True

    async def _scroll(self, page: BrowserPage) -> bool:
        """Returns whether the page grew."""
        before = await page.evaluate(scripts.SIZE)
        has_moved = await page.evaluate(scripts.SCROLL)
        await self._settle(page, _QUIET if has_moved else _GLANCE)
        return any(now > then for now, then in zip(await page.evaluate(scripts.SIZE), before, strict=True))

    def _extend_deadline(self) -> None:
        self._deadline.reschedule(asyncio.get_running_loop().time() + self.timeout)

    async def _settle(self, page: BrowserPage, quiet: float) -> None:
        """A page that never rests, such as one with a clock on it, is read as it is after a while."""
        began = changed = monotonic()
        state = None
        while monotonic() < min(changed + quiet, began + self.timeout / (2 if self._loading else 6)):
            await asyncio.sleep(0.05)
            before, state = state, (await page.evaluate(scripts.CHANGES), self._requests)
            if state != before or self._loading:
                changed = monotonic()

    async def _answer(self, route: Route) -> None:
        request = route.request
        with suppress(PlaywrightError):  # the tab has been closed
            if request.is_navigation_request():
                is_main = request.frame.parent_frame is None
                if is_main and not self._has_document:
                    self._has_document = True
                    self._resources.note_cookies(self._response)
                    return await _fulfill(route, self._response)
                if is_main and request.method == "GET":
                    self._note_departure(request.url)
                return await route.fulfill(status=204)  # the browser stays where it is
            if request.resource_type not in _LOADED or self._requests >= _MAX_REQUESTS:
                return await route.abort()
            self._requests += 1
            task = asyncio.ensure_future(self._resources.fetch(request))
            self._loading.add(task)
            await asyncio.wait([task])
            self._loading.discard(task)
            response = None if task.cancelled() else task.result()
            if response and response.status >= 500:  # a 404 is often meant, as for an optional translation
                self._note_missing(request.method, request.url)
            await (_fulfill(route, response) if response else route.abort())
        return None

    def _note_departure(self, url: str) -> None:
        """It is a link if the crawler's own press has caused it, and else a redirect."""
        if self._has_pressed:
            self._pressed_to = url
        else:
            self.leads_to = self.leads_to or url

    def _note_missing(self, method: str, url: str) -> None:
        """It becomes an asset of the page, so that an audit finds what has left the page blank."""
        if method == "GET" and origin_of(url) == origin_of(self._response.url):
            self._missing.add(url)


async def _fulfill(route: Route, response: Response) -> None:
    # Playwright takes repeated cookies a line apart.
    headers = {
        name.decode("latin-1").title(): (b"\n" if name.title() == b"Set-Cookie" else b", ")
        .join(values)
        .decode("latin-1")
        for name, values in response.headers.items()
        if name.title() not in (b"Content-Length", b"Transfer-Encoding", b"Content-Disposition", b"Link")
    }
    await route.fulfill(
        status=response.status, headers={"Content-Type": "text/html"} | headers, body=response.body
    )
