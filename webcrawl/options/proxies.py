"""The proxies that the environment names, read as curl reads them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_network
from urllib.request import getproxies

from webcrawl.errors import UsageError
from webcrawl.urls.hosts import literal_address, name_and_port

_PROXY = re.compile(
    r"(?:(?P<scheme>\w+)://)?(?P<login>.*@)?(?P<host>\[.*\]|[\w.-]+)(?::(?P<port>\d{1,5}))?/?"
)


class Proxies:
    def __init__(self, start_urls: Iterable[str], *, is_enabled: bool) -> None:
        self._named = getproxies() if is_enabled else {}
        self._exempt = re.split(r"[,\s]+", self._named.pop("no", "").lower())
        for url in start_urls:
            self.for_url(url)

    def for_url(self, url: str) -> str | None:
        """Raises UsageError rather than let a request pass a proxy by."""
        if not self._named:
            return None
        name = next((name for name in (url.partition(":")[0], "all") if name in self._named), None)
        if name is None or self._is_exempt(*name_and_port(url)):
            return None
        proxy = _PROXY.fullmatch(self._named[name].strip())
        scheme = (proxy and proxy["scheme"]) or "http"
        if not proxy or scheme.lower() not in ("http", "https"):
            problem = f"is a {scheme} proxy" if proxy else "is no proxy's address"
            raise UsageError(
                f"{name}_proxy {problem}. Give an HTTP proxy, as in http://HOST:PORT, or unset it."
            )
        port = proxy["port"] or (443 if scheme.lower() == "https" else 80 if proxy["scheme"] else 1080)
        return f"{scheme}://{proxy['login'] or ''}{proxy['host']}:{port}"

    def _is_exempt(self, host: str, port: str) -> bool:
        address = literal_address(host)
        for entry in filter(None, self._exempt):
            with suppress(ValueError):
                if address and address in ip_network(entry.strip("[]"), strict=False):
                    return True
            names = (f".{host.rstrip('.')}", f".{host}:{port}")
            if entry == "*" or any(name.endswith("." + entry.strip(".")) for name in names):
                return True
        return False
