"""Decides which cookies are kept, and where they may go. Scrapy's middleware is loaded at the first cookie."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING

import msgspec
from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawl.download.requests import fetch_of, is_robots
from webcrawl.engine import private
from webcrawl.extract.headers import REDIRECTS, as_bytes, redirect_target, sets_cookie
from webcrawl.frontier import Fetch, Purpose
from webcrawl.run.crawl import Component
from webcrawl.urls.hosts import host_of, origin_of, split_origin

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

_Set = tuple[str, bytes]  # a URL, and a Set-Cookie header of its response
_STRANGERS = "webcrawl: no login"
_ON_TRIAL = "webcrawl: on trial"
_PATH = re.compile(rb";\s*path=[^;]*", re.IGNORECASE)
_MAX_NOTED = 50  # for each host
_MAX_REDIRECTS = 20_000


class CookieMiddleware(Component):
    """Unless the plan keeps cookies, those that a redirect sets are only carried along its chain.

    They are kept if they turn out to open a gate: when a URL that had redirected answers otherwise with them.
    """

    def set_up(self) -> None:
        if not self.crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        own = [*self.plan.start_urls, *filter(None, [self.plan.secrets.login_url])]
        self._ports = {split_origin(origin_of(url))[1] for url in own}
        self._plain_ports = {split_origin(origin_of(url))[1] for url in own if url.startswith("http:")}
        self._stock: CookiesMiddleware | None = None
        # A site's own cookies are kept until the run ends, for a resume or another worker. A login's never are.
        self._has_login = self.plan.secrets.are_present or self.crawler.settings["HTTPAUTH_USER"]
        self._notes = None if self._has_login or self.plan.overrides.has_code else self.crawl.store.notes
        self._noted: dict[str, dict[bytes, _Set]] = {}  # by host, and by name and path
        self._redirects: dict[str, tuple[str, list[_Set]]] = {}  # URL: its target, and the chain's cookies
        self._kept: set[tuple[str, bytes]] = set()  # hosts and names
        self._carried: dict[str, list[_Set]] = {}  # by target
        self.reset()

    def reset(self) -> None:
        """Forget all but the cookies that the user gave."""
        self._stock = None
        for cookie in self.plan.secrets.cookies:
            self._load().jars[None].set_cookie(cookie)

    def process_request(self, request: Request) -> None:
        fetch = fetch_of(request)
        if self.crawl.store.has_past and fetch:
            self._restore(host_of(request.url))
        if on_trial := self._redirects and fetch and self._on_trial(request, fetch):
            jars = self._load().jars
            request.meta["cookiejar"], jars[_ON_TRIAL] = _ON_TRIAL, type(jars[None])()
            for cookie in jars[None]:
                jars[_ON_TRIAL].set_cookie(cookie)
            self._put(on_trial, _ON_TRIAL)
        if self._stock or request.cookies:
            self._choose_jar(request)
            self._load().process_request(request)
            if sent := request.headers.get(b"Cookie"):
                request.headers[b"Cookie"] = as_bytes(sent)
            if on_trial:
                del request.meta["cookiejar"]

    def process_response(self, request: Request, response: Response) -> Response:
        is_idle = not (self._redirects or sets_cookie(response) or response.status in REDIRECTS)
        if is_idle or request.meta.get("dont_merge_cookies"):
            return response
        fetch, cookies = (
            fetch_of(request),
            [(request.url, c) for c in response.headers.getlist(b"Set-Cookie")],
        )
        if self.plan.keeps_cookies or not fetch:
            if cookies and (self.plan.keeps_cookies or self.plan.overrides.has_code):
                self._choose_jar(request)
                self._keep(cookies, request.meta.get("cookiejar"))
            return response
        target = (target := redirect_target(response)) and self.plan.canonical(target)
        on_trial, before = self._on_trial(request, fetch), self._redirects.get(fetch.entry.url)
        if before and target != before[0] and response.status < 400:
            self._keep(on_trial + cookies, None)
        elif fetch.purpose is Purpose.PROBE and response.status >= 300:
            # The canary was good when it had its chain's cookies, so those open a gate.
            self._keep(self._carried.pop(fetch.entry.url, []), None)
        elif renewed := [
            (url, c) for url, c in cookies if (host_of(url), c.partition(b"=")[0]) in self._kept
        ]:
            self._keep(renewed, None)
        if len(self._redirects) > _MAX_REDIRECTS:
            self._redirects, self._carried = {}, {}
        if target:
            self._redirects[fetch.entry.url] = target, (on_trial + cookies)[-_MAX_NOTED:]
            self._carried[target] = self._redirects[fetch.entry.url][1]
        return response

    def _on_trial(self, request: Request, fetch: Fetch) -> list[_Set]:
        """The cookies of the redirects that led here and, for a second try, of those that it led to."""
        url, is_again = fetch.entry.url, fetch.earlier or "redirect_urls" in request.meta
        found = list(self._carried.get(url, ())) if fetch.entry.hops or fetch.redirected_from else []
        for _ in range(self.plan.limits.redirects if is_again else 0):
            url, cookies = self._redirects.get(url, ("", []))
            found += cookies
        return list(dict.fromkeys(found))

    def _put(self, cookies: list[_Set], jar: object) -> None:
        from webcrawl.download.cookies import for_jar

        for url, cookie in cookies:
            if jar is None and not self.plan.keeps_cookies:
                self._kept.add((host_of(url), cookie.partition(b"=")[0]))
            request = Request(url, meta={"verbatim_url": True, "cookiejar": jar})
            self._load().process_response(request, Response(url, headers={b"Set-Cookie": for_jar([cookie])}))

    def _keep(self, cookies: list[_Set], jar: object) -> None:
        self._put(cookies, jar)
        for url, cookie in cookies if self._notes else ():
            noted = self._restore(host_of(url))
            noted[cookie.partition(b"=")[0] + b"".join(_PATH.findall(cookie))] = url, cookie
            if len(noted) > _MAX_NOTED:
                del noted[next(iter(noted))]
            self.crawl.store.notes.put("cookies", host_of(url), msgspec.msgpack.encode(noted))

    def _restore(self, host: str) -> dict[bytes, _Set]:
        if host not in self._noted:
            stored = self._notes.get("cookies", host) if self._notes and self.crawl.store.has_past else None
            self._noted[host] = msgspec.msgpack.decode(stored[0]) if stored else {}
            self._put(list(self._noted[host].values()), None)
        return self._noted[host]

    def _choose_jar(self, request: Request) -> None:
        """By their own rules, cookies would also go to other ports, down to http, and to off-site checks."""
        if not self._has_login or request.meta.get("cookiejar", _STRANGERS) != _STRANGERS:
            return
        port = split_origin(origin_of(request.url))[1]
        is_own = port in (self._ports if request.url.startswith("https:") else self._plain_ports)
        if is_own and (not (fetch := fetch_of(request)) or fetch.is_internal or is_robots(request)):
            request.meta.pop("cookiejar", None)
        else:
            request.meta["cookiejar"] = _STRANGERS

    def _load(self) -> "CookiesMiddleware":
        if self._stock is None:
            from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

            from webcrawl.download.cookies import BrowserJar

            private.stay_offline_for_suffixes()
            # Never with COOKIES_DEBUG when it would log a login.
            debug = self.crawler.settings.getbool("COOKIES_DEBUG") and not self.plan.secrets.are_present
            self._stock = CookiesMiddleware(debug)
            self._stock.crawler = self.crawler
            self._stock.jars = defaultdict(BrowserJar)
        return self._stock
