"""A cookie jar that behaves as a browser's, on http.cookiejar."""

import re
import time
from contextlib import suppress
from email.message import Message
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from io import BytesIO
from typing import Any
from urllib.request import Request
from urllib.response import addinfourl

from webcrawl.extract.headers import as_bytes, as_text, http_date
from webcrawl.urls.hosts import is_local, name_of, registered_domain
from webcrawl.urls.resolve import as_requested

_MAX_COOKIES = 180  # for a domain, as in Chromium
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")


class _Policy(DefaultCookiePolicy):
    def __init__(self) -> None:
        """A cookie without a Domain is for its own host only."""
        super().__init__(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)

    def return_ok_secure(self, cookie: Cookie, request: Any) -> bool:
        """This machine counts as secure, also over http."""
        url = request.get_full_url()
        return not cookie.secure or url.startswith("https:") or is_local(url)


class BrowserJar:
    """Each registrable domain has a jar of its own, so a cookie for a public suffix such as co.uk goes nowhere."""

    def __init__(self) -> None:
        self._jars: dict[str, CookieJar] = {}
        # For each domain: whether each cookie is HttpOnly, by path and name, from the one set longest ago.
        self._by_age: dict[str, dict[tuple[str, str], bool]] = {}

    def add(self, cookie: Cookie) -> None:
        self._jar(cookie.domain.lstrip(".")).set_cookie(cookie)

    def take(self, url: str, set_cookie: bytes) -> None:
        """Keep the cookie of a Set-Cookie header that this URL has answered with."""
        if _CONTROL.search(set_cookie):
            return
        name, request, headers = _host_name(url), Request(as_requested(url)), Message()
        headers["Set-Cookie"] = _as_a_browser_reads(as_text(set_cookie), name)
        response: Any = addinfourl(BytesIO(), headers, url)
        jar = self._jar(name)
        for cookie in jar.make_cookies(response, request):
            jar.set_cookie_if_ok(cookie, request)
            self._evict_for(cookie, jar)

    def header_for(self, url: str) -> bytes:
        if not self._jars or (jar := self._jars.get(_site(_host_name(url)))) is None:
            return b""
        jar.add_cookie_header(request := Request(as_requested(url)))
        return as_bytes((request.get_header("Cookie") or "").encode())

    def copy_for(self, url: str) -> "BrowserJar":
        """Return a jar with the cookies of this URL's domain."""
        copy, name = BrowserJar(), _host_name(url)
        for cookie in self._jar(name):
            copy.add(cookie)
        return copy

    def _jar(self, name: str) -> CookieJar:
        if (site := _site(name)) not in self._jars:
            self._jars[site] = CookieJar(_Policy())
        return self._jars[site]

    def _evict_for(self, cookie: Cookie, jar: CookieJar) -> None:
        """Over the cap the oldest goes, but an HttpOnly one only last: a session's usually is."""
        known, key = self._by_age.setdefault(cookie.domain, {}), (cookie.path, cookie.name)
        known.pop(key, None)
        known[key] = cookie.has_nonstandard_attr("httponly")
        if len(known) > _MAX_COOKIES:
            del known[oldest := min(known, key=known.__getitem__)]
            with suppress(KeyError):  # it was refused, or has expired
                jar.clear(cookie.domain, *oldest)


def _host_name(url: str) -> str:
    return name_of(as_requested(url))


def _site(name: str) -> str:
    return registered_domain(name).removesuffix(".local")  # which http.cookiejar adds to a name with no dot


def _as_a_browser_reads(set_cookie: str, host: str) -> str:
    """A browser ignores an attribute that it cannot use (RFC 6265, 5.2), where http.cookiejar drops the cookie."""
    pair, *rest = set_cookie.split(";")
    given = {name.strip().lower(): value.strip() for name, _, value in (part.partition("=") for part in rest)}
    kept = [pair, *(flag for flag in ("secure", "httponly") if flag in given)]
    if re.fullmatch(r"-?[0-9]+", seconds := given.get("max-age", "")):
        kept.append(f"max-age={seconds[:12]}")
    elif (until := http_date(given.get("expires", ""))) is not None:
        kept.append(f"max-age={until - time.time():.0f}")
    domain = given.get("domain", "").removeprefix(".").lower()
    if domain and (domain != host or "." in host):  # http.cookiejar refuses Domain=localhost
        kept.append(f"domain={domain}")
    if given.get("path", "").startswith("/"):
        kept.append(f"path={given['path']}")
    return "; ".join(kept)
