"""Scrapy's cookie handling, loaded at the first cookie, with a login's cookies kept to their own origin."""

import re
from collections import defaultdict
from http.cookiejar import DefaultCookiePolicy
from typing import TYPE_CHECKING

import msgspec
from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from webcrawl.download.requests import fetch_of, is_robots
from webcrawl.engine import private
from webcrawl.extract.headers import sets_cookie
from webcrawl.run.crawl import Component
from webcrawl.urls.hosts import host_of, origin_of, split_origin

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

_STRANGERS = "webcrawl: no login"
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_PATH = re.compile(rb";\s*path=[^;]*", re.IGNORECASE)
_MAX_NOTED = 50  # for each host


class CookieMiddleware(Component):
    def set_up(self) -> None:
        if not self.crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        own = [*self.plan.start_urls, *filter(None, [self.plan.secrets.login_url])]
        self._ports = {split_origin(origin_of(url))[1] for url in own}
        self._plain_ports = {split_origin(origin_of(url))[1] for url in own if url.startswith("http:")}
        self._stock: CookiesMiddleware | None = None
        # A site's own cookies are kept until the run ends, for a resume or another worker. A login's never are.
        has_login = self.plan.secrets.are_present or self.crawler.settings["HTTPAUTH_USER"]
        self._notes = None if has_login or self.plan.overrides.has_code else self.crawl.store.notes
        self._noted: dict[str, dict[bytes, tuple[str, bytes]]] = {}  # host: {cookie: (URL, Set-Cookie)}
        self.reset()

    def reset(self) -> None:
        """Forget all but the cookies that the user gave."""
        self._stock = None
        for cookie in self.plan.secrets.cookies:
            self._load().jars[None].set_cookie(cookie)

    def process_request(self, request: Request) -> None:
        if self.crawl.store.has_past and fetch_of(request):
            self._restore(host_of(request.url))
        if self._stock or request.cookies:
            self._choose_jar(request)
            self._load().process_request(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if sets_cookie(response):
            self._choose_jar(request)
            # Browsers ignore a cookie with a control character, which could not be sent back.
            cookies = [c for c in response.headers.getlist(b"Set-Cookie") if not _CONTROL.search(c)]
            self._load().process_response(request, Response(request.url, headers={b"Set-Cookie": cookies}))
            self._note(request.url, cookies)
        return response

    def _note(self, url: str, cookies: list[bytes]) -> None:
        if self._notes:
            noted = self._restore(host_of(url))
            for cookie in cookies:
                noted[cookie.partition(b"=")[0] + b"".join(_PATH.findall(cookie))] = url, cookie
            while len(noted) > _MAX_NOTED:
                del noted[next(iter(noted))]
            self._notes.put("cookies", host_of(url), msgspec.msgpack.encode(noted))

    def _restore(self, host: str) -> dict[bytes, tuple[str, bytes]]:
        if host not in self._noted:
            stored = self._notes.get("cookies", host) if self._notes and self.crawl.store.has_past else None
            self._noted[host] = msgspec.msgpack.decode(stored[0]) if stored else {}
            for url, cookie in self._noted[host].values():
                request = Request(url, meta={"verbatim_url": True})
                self._load().process_response(request, Response(url, headers={b"Set-Cookie": cookie}))
        return self._noted[host]

    def _choose_jar(self, request: Request) -> None:
        """By their own rules, cookies would also go to other ports, down to http, and to off-site checks."""
        if not self.plan.secrets.are_present or request.meta.get("cookiejar", _STRANGERS) != _STRANGERS:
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

            private.stay_offline_for_suffixes()
            # Never with COOKIES_DEBUG when it would log a login.
            debug = self.crawler.settings.getbool("COOKIES_DEBUG") and not self.plan.secrets.are_present
            self._stock = CookiesMiddleware(debug)
            self._stock.crawler = self.crawler
            self._stock.jars = defaultdict(_jar)
        return self._stock


def _jar() -> CookieJar:
    """As in a browser, a cookie without a Domain is for its own host only."""
    return CookieJar(DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))
