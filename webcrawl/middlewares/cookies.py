"""Decides which cookies are kept, and where they may go."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import msgspec
from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawl.engine.crawl import Component
from webcrawl.extract.headers import REDIRECTS, redirect_target, sets_cookie
from webcrawl.frontier import Fetch, Purpose
from webcrawl.options.secrets import is_credential
from webcrawl.transport.cookies import BrowserJar
from webcrawl.transport.requests import ResourceRequest, fetch_of, is_robots
from webcrawl.urls.hosts import host_of, name_and_port

logger = logging.getLogger(__name__)

_Set = tuple[str, bytes]  # a URL, and a Set-Cookie header of its response
_STRANGERS = "webcrawl: no login"
_PATH = re.compile(rb";\s*path=[^;]*", re.IGNORECASE)
_MAX_NOTED = 50  # for each host
_MAX_REDIRECTS = 20_000


class CookieMiddleware(Component):
    """Unless the plan keeps cookies, those that a redirect sets are only carried along its chain.

    They are kept if they turn out to open a cookie wall: when a URL that had redirected answers otherwise with them.
    """

    def set_up(self) -> None:
        if not self.crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        own = [*self.plan.start_urls, *filter(None, [self.plan.secrets.login_url])]
        self._ports = {name_and_port(url)[1] for url in own}
        self._plain_ports = {name_and_port(url)[1] for url in own if url.startswith("http:")}
        # Never when it would log a login.
        self._logs = self.crawler.settings.getbool("COOKIES_DEBUG") and not self.plan.has_login
        # A site's own cookies are kept until the run ends, for a resume or another worker. A login's never are.
        self._may_note = not self.plan.has_login
        self._noted: dict[str, dict[bytes, _Set]] = {}  # by host, and by name and path
        self._redirects: dict[str, tuple[str, list[_Set]]] = {}  # URL: its target, and the chain's cookies
        self._kept: set[tuple[str, bytes]] = set()  # hosts and names
        self._carried: dict[str, list[_Set]] = {}  # by target
        self.reset()

    def reset(self) -> None:
        """Forget all but the cookies that the user gave."""
        self._jars: defaultdict[object, BrowserJar] = defaultdict(BrowserJar)
        for cookie in self.plan.secrets.cookies:
            self._jars[None].add(cookie)

    def process_request(self, request: Request) -> None:
        fetch = fetch_of(request)
        if self.crawl.store.has_past and fetch:
            self._restore(host_of(request.url))
        if self._may_note and _may_log_in(request):
            self._may_note = False
        on_trial = self._on_trial(request, fetch) if self._redirects and fetch else []
        if request.meta.get("dont_merge_cookies") or not (self._jars or request.cookies or on_trial):
            return
        jar = self._jar_for(request)
        if on_trial:
            jar = jar.copy_for(request.url)
        for url, cookie in (*on_trial, *_own_cookies(request)):
            jar.take(url, cookie)
        request.headers.pop(b"Cookie", None)
        if sent := jar.header_for(request.url):
            request.headers[b"Cookie"] = sent
            if self._logs:
                logger.debug("Sending cookies to %s: %r", request, sent)

    def process_response(self, request: Request, response: Response) -> Response:
        is_idle = not (self._redirects or sets_cookie(response) or response.status in REDIRECTS)
        if is_idle or request.meta.get("dont_merge_cookies"):
            return response
        fetch = fetch_of(request)
        cookies = [(request.url, cookie) for cookie in response.headers.getlist(b"Set-Cookie")]
        if self._logs and cookies:
            logger.debug("Received cookies from %s: %r", response, [cookie for _, cookie in cookies])
        for _, cookie in cookies:
            self.plan.secrets.hide_cookie(cookie.decode("latin-1"), if_renewed=True)
        if self.plan.keeps_cookies or not fetch:
            if cookies and (self.plan.keeps_cookies or not isinstance(request, ResourceRequest)):
                self._keep(cookies, self._jar_for(request))
            return response
        target = (target := redirect_target(response)) and self.plan.canonical(target)
        on_trial, before = self._on_trial(request, fetch), self._redirects.get(fetch.entry.url)
        if before and target != before[0] and response.status < 400:
            self._keep(on_trial + cookies, self._jars[None])
        elif fetch.purpose is Purpose.PROBE and response.status >= 300:
            # The canary was good when it had its chain's cookies, so those or their successors open a cookie wall.
            self._keep(
                self._carried.pop(fetch.entry.url, [])
                + (cookies if target and fetch.redirected_from else []),
                self._jars[None],
            )
        elif renewed := [
            (url, c) for url, c in cookies if (host_of(url), c.partition(b"=")[0]) in self._kept
        ]:
            self._keep(renewed, self._jars[None])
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

    def _put(self, cookies: list[_Set], jar: BrowserJar) -> None:
        for url, cookie in cookies:
            if not self.plan.keeps_cookies:
                self._kept.add((host_of(url), cookie.partition(b"=")[0]))
            jar.take(url, cookie)

    def _keep(self, cookies: list[_Set], jar: BrowserJar) -> None:
        self._put(cookies, jar)
        if not self._may_note:
            return
        for url, cookie in cookies:
            noted = self._restore(host_of(url))
            noted[cookie.partition(b"=")[0] + b"".join(_PATH.findall(cookie))] = url, cookie
            if len(noted) > _MAX_NOTED:
                del noted[next(iter(noted))]
            self.crawl.store.notes.put("cookies", host_of(url), msgspec.msgpack.encode(noted))

    def _restore(self, host: str) -> dict[bytes, _Set]:
        if host not in self._noted:
            store = self.crawl.store
            stored = store.notes.get("cookies", host) if self._may_note and store.has_past else None
            self._noted[host] = msgspec.msgpack.decode(stored[0]) if stored else {}
            if stored:
                self._put(list(self._noted[host].values()), self._jars[None])
        return self._noted[host]

    def _jar_for(self, request: Request) -> BrowserJar:
        """By their own rules, a login's cookies would also go to other ports, down to http, and to other sites."""
        if not self.plan.has_login or "cookiejar" in request.meta:
            return self._jars[request.meta.get("cookiejar")]
        port, fetch = name_and_port(request.url)[1], fetch_of(request)
        is_own = port in (self._ports if request.url.startswith("https:") else self._plain_ports)
        is_own &= not fetch or fetch.is_internal or is_robots(request)
        return self._jars[None if is_own else _STRANGERS]


def _may_log_in(request: Request) -> bool:
    """Return whether a user's code has made the request, or given it a credential."""
    if not (fetch_of(request) or isinstance(request, ResourceRequest)):
        return True
    has_header = any(map(_is_credential, request.headers))
    return has_header or (bool(request.cookies) and not isinstance(request, ResourceRequest))


@lru_cache(maxsize=256)
def _is_credential(header: bytes) -> bool:
    # A retry still has the Cookie header that it got here.
    return header != b"Cookie" and is_credential(header.decode())


def _own_cookies(request: Request) -> Iterator[_Set]:
    """Yield `request.cookies`, which Scrapy takes as a dict or as a list of dicts, as Set-Cookie headers."""
    given: Any = request.cookies
    if isinstance(given, dict):
        given = [{"name": name, "value": value} for name, value in given.items()]
    for cookie in given:
        if cookie.get("name") is None or cookie.get("value") is None:
            continue
        parts = [_as_bytes(cookie["name"]) + b"=" + _as_bytes(cookie["value"])]
        parts += [
            f"{name}=".encode() + _as_bytes(cookie[name]) for name in ("domain", "path") if cookie.get(name)
        ]
        if cookie.get("secure", request.url.startswith("https:")):
            parts.append(b"secure")
        yield request.url, b"; ".join(parts)


def _as_bytes(value: object) -> bytes:
    return value if isinstance(value, bytes) else str(value).encode()
