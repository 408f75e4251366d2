"""A cookie jar that behaves as a browser's."""

import re
import time
from contextlib import suppress
from http.cookiejar import Cookie, DefaultCookiePolicy
from typing import Any

from scrapy.http.cookies import CookieJar

from webcrawl.extract.headers import as_text, http_date
from webcrawl.urls.hosts import is_this_machine, origin_of, split_origin

_MAX_COOKIES = 180  # for a domain, as in Chromium
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_EXPIRES = re.compile(r";\s*expires\s*=([^;]*)", re.IGNORECASE)


class _Policy(DefaultCookiePolicy):
    def return_ok_secure(self, cookie: Cookie, request: Any) -> bool:
        """This machine counts as secure, also over http."""
        url = request.get_full_url()
        return (
            not cookie.secure or url.startswith("https:") or is_this_machine(split_origin(origin_of(url))[0])
        )


class BrowserJar(CookieJar):
    def __init__(self) -> None:
        """A cookie without a Domain is for its own host only."""
        super().__init__(_Policy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))
        # For each domain: whether each cookie is HttpOnly, by path and name, from the one set longest ago.
        self._by_age: dict[str, dict[tuple[str, str], bool]] = {}

    def set_cookie_if_ok(self, cookie: Cookie, request: Any) -> None:
        """Over the cap the oldest goes, but an HttpOnly one only last: a session's usually is."""
        super().set_cookie_if_ok(cookie, request)
        known, key = self._by_age.setdefault(cookie.domain, {}), (cookie.path, cookie.name)
        known.pop(key, None)
        known[key] = any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "HTTPOnly")))
        if len(known) > _MAX_COOKIES:
            del known[oldest := min(known, key=known.__getitem__)]
            with suppress(KeyError):  # it was refused, or has expired
                self.clear(cookie.domain, *oldest)


def for_jar(set_cookie: list[bytes]) -> list[str]:
    """Browsers ignore a cookie with a control character, and a date that they cannot read."""

    def lifetime(expires: re.Match[str]) -> str:
        until = http_date(expires[1])
        return (
            ""
            if until is None or "max-age" in expires.string.lower()
            else f"; Max-Age={until - time.time():.0f}"
        )

    return [_EXPIRES.sub(lifetime, as_text(value)) for value in set_cookie if not _CONTROL.search(value)]
