"""Passwords and tokens, and the origins that may be sent them."""

import os
import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from http.cookiejar import Cookie

from webcrawl.errors import UsageError
from webcrawl.options import Options
from webcrawl.options.starts import Starts, requested, typed_url
from webcrawl.signatures.secrets import is_random, is_secret, spellings
from webcrawl.urls.hosts import host_of, name_of, origin_of

PASSWORD_VARIABLE = "WEBCRAWL_PASSWORD"
_HARMLESS = re.compile("accept|user-agent|referer|from$|dnt$|cache-control", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"[A-Za-z]{1,12}|[\d.-]{1,10}")  # as in "X-Environment: staging" or "X-Shop: 1234"
_ADDRESS = re.compile(r"https?(?::|%3A)|/|%2F")  # a cookie may hold the last page that was seen
_MOST_RENEWALS = 32  # of one cookie that stay hidden; some sites renew it with every page


@dataclass(repr=False)
class Secrets:
    password: str = ""
    login_url: str = ""
    headers: dict[str, dict[str, str]] = field(default_factory=dict)  # by origin
    cookies: list[Cookie] = field(default_factory=list)
    words: set[str] = field(default_factory=set)  # what a log must not show
    are_present: bool = False
    _cookie_values: dict[str, list[str]] = field(default_factory=dict)  # by name, the newest last

    def grant(self, origin: str, name: str, value: str) -> None:
        """The same site over https may have it too."""
        for allowed in (origin, "https://" + origin.partition("://")[2]):
            self.headers.setdefault(allowed, {})[name.title()] = value
        if not _HARMLESS.match(name):
            self.are_present = True
            if name.title() == "Cookie":
                for cookie in value.split(";"):
                    self.hide_cookie(cookie)
            elif is_credential(name) or not _PLAIN_WORD.fullmatch(value):
                self.hide(value.rpartition(" ")[2])

    def grant_basic(self, origin: str, user: str, password: str) -> None:
        self.grant(origin, "Authorization", "Basic " + b64encode(f"{user}:{password}".encode()).decode())
        self.hide(password)

    def hide(self, secret: str) -> None:
        self.words |= spellings(secret)

    def hide_cookie(self, cookie: str, *, if_renewed: bool = False) -> None:
        """`cookie` is NAME=VALUE, with any attributes. `if_renewed` asks that one of its name is hidden already."""
        name, _, value = (part.strip(' "') for part in cookie.partition(";")[0].partition("="))
        is_wanted = name in self._cookie_values or not if_renewed
        if is_wanted and value not in self.words and _is_key(name, value):
            self.hide(value)
            (values := self._cookie_values.setdefault(name, [])).append(value)
            if if_renewed and len(values) > _MOST_RENEWALS:
                self.words -= spellings(values.pop(1))  # the first is the one that the user or the login gave


def _is_key(name: str, value: str) -> bool:
    """Return whether a cookie's value may be what logs its owner in."""
    if is_secret(name, is_header=True):
        return is_random(value) or (any(map(str.isdigit, value)) and not _PLAIN_WORD.fullmatch(value))
    return is_random(value) and not _ADDRESS.match(value)


def is_credential(header: str) -> bool:
    """Return whether a request header is a secret that is meant for the site, and not for a proxy."""
    return is_secret(header, is_header=True) and not header.lower().startswith("proxy-")


def read_secrets(options: Options, starts: Starts, default_headers: Mapping[str, str | None]) -> Secrets:
    secrets = Secrets(are_present=bool(options.login_user or options.cookies))
    origins = {origin_of(url) for url in starts.urls}
    uses_basic = options.login_user and not options.login_url
    if (uses_basic or options.request_headers) and len(set(map(host_of, origins))) > 1:
        name = "login_user" if uses_basic else "request_headers"
        raise UsageError(
            f"-a {name} would go to every host of the start file. Crawl one site at a time with it."
        )
    if options.login_user:
        secrets.password = os.environ.get(PASSWORD_VARIABLE, "")
        secrets.hide(secrets.password)
        if not secrets.password:
            raise UsageError(
                f"-a login_user needs a password. Put it in the environment variable {PASSWORD_VARIABLE}."
            )
    if options.login_url:
        is_path = options.login_url.startswith("/") and not options.login_url.startswith("//")
        typed = origin_of(starts.urls[0]) + options.login_url if is_path else options.login_url
        secrets.login_url = requested(typed_url("-a login_url", typed))
    if options.cookies:
        from webcrawl.options.cookie_file import read_cookie_file

        secrets.cookies = read_cookie_file(options.cookies)
        for cookie in secrets.cookies:
            secrets.hide_cookie(f"{cookie.name}={cookie.value}")
        names = {"." + name_of(origin) for origin in origins}
        domains = tuple("." + cookie.domain.strip(".") for cookie in secrets.cookies)
        if not any(name.endswith(domains) or f"{name}.local" in domains for name in names):
            raise UsageError(
                f"cookies {options.cookies}: none is for {min(names)[1:]}. Export that site's cookies."
            )
    bound = [(name, value) for name, value in default_headers.items() if value and is_credential(name)]
    for origin in origins:
        for name, value in (*bound, *options.request_headers):
            secrets.grant(origin, name, value)
        if uses_basic:
            secrets.grant_basic(origin, options.login_user, secrets.password)
    for origin, (user, password) in starts.logins.items():
        secrets.grant_basic(origin, user, password or os.environ.get(PASSWORD_VARIABLE, ""))
    return secrets
