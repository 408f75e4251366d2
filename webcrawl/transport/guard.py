"""Resolves host names, and keeps a crawl that starts on a public address away from private ones."""

import asyncio
import socket
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from functools import partial
from ipaddress import ip_address
from time import monotonic
from typing import Any

from aiohttp.abc import ResolveResult
from scrapy.exceptions import CannotResolveHostError

from webcrawl.transport.failures import LocalError, PrivateAddressError
from webcrawl.urls.hosts import is_public, is_this_machine, literal_address

_NOT_FOUND = partial(CannotResolveHostError, "host not found")
_LIFETIME = 300
_MAX_KEPT = 10_000
_ASKED_AT_A_TIME = 20


class Guard:
    """The connection goes to the very addresses that were checked, so a name cannot change in between."""

    def __init__(self, start_names: Iterable[str], named_by_user: Iterable[str]) -> None:
        self._starts = list(dict.fromkeys(name.strip("[]") for name in start_names))
        self._named = {*self._starts, *(name.strip("[]") for name in named_by_user)}
        self._is_private: dict[str, bool] = {}  # of those that the user named, when first resolved
        self._starts_are_private: bool | None = None
        self._known: dict[str, tuple[list[str], float]] = {}

    async def resolve(self, name: str, port: int) -> list[ResolveResult]:
        addresses = await self._addresses(name)
        public = [address for address in addresses if is_public(ip_address(address))]
        if len(public) < len(addresses) and not await self._may_be_private(name):
            addresses = public
        if not addresses:
            raise PrivateAddressError
        return _results(name, port, addresses)

    async def resolve_proxy(self, name: str, port: int) -> list[ResolveResult]:
        try:
            return _results(name, port, await self._addresses(name))
        except CannotResolveHostError:
            raise LocalError("proxy: its name is not found") from None

    def check_proxied(self, name: str) -> None:
        """The proxy resolves names, so only their spelling can be judged."""
        if (
            _is_spelled_private(name)
            and name not in self._named
            and not all(map(_is_spelled_private, self._starts))
        ):
            raise PrivateAddressError

    async def _may_be_private(self, name: str) -> bool:
        if name in self._named:
            return self._is_private[name]
        if self._starts_are_private is None:
            self._starts_are_private = await self._are_all_private()
        return self._starts_are_private

    async def _are_all_private(self) -> bool:
        """Return whether all start URLs are private. A name that does not resolve says nothing either way."""
        for first in range(0, len(self._starts), _ASKED_AT_A_TIME):
            names = self._starts[first : first + _ASKED_AT_A_TIME]
            unknown = [name for name in names if name not in self._is_private]
            await asyncio.gather(*map(self._addresses, unknown), return_exceptions=True)
            if any(self._is_private.get(name) is False for name in names):
                return False
        return any(map(self._is_private.get, self._starts))

    async def _addresses(self, name: str) -> list[str]:
        addresses, expires = self._known.get(name, ([], 0.0))
        if expires < monotonic():
            addresses = await _look_up(name)
            if len(self._known) >= _MAX_KEPT:
                self._known.clear()
            self._known[name] = addresses, monotonic() + _LIFETIME
            if name in self._named:
                self._is_private.setdefault(name, not any(is_public(ip_address(a)) for a in addresses))
        return addresses


def _is_spelled_private(name: str) -> bool:
    address = literal_address(name)
    return is_this_machine(name) or (address is not None and not is_public(address))


async def _look_up(name: str) -> list[str]:
    if literal_address(name):
        return [name]
    if is_this_machine(name):  # RFC 6761, 6.3
        return ["127.0.0.1", "::1"]
    if name.rstrip(".").endswith(".invalid") or len(name) > 254:  # RFC 6761, 6.4
        raise _NOT_FOUND()
    future: Future[list[str]] = Future()
    future.set_running_or_notify_cancel()

    def ask() -> None:
        try:
            found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
            addresses = list(dict.fromkeys(str(info[4][0]) for info in found))
            future.set_result([one for one in addresses if _may_have_route(one)] or addresses)
        except (OSError, UnicodeError) as error:
            is_answer = getattr(error, "errno", socket.EAI_NONAME) in (socket.EAI_NONAME, socket.EAI_NODATA)
            future.set_exception(_NOT_FOUND() if is_answer else LocalError("the name lookup fails"))

    # A pool would let a few slow names hold up every other, and the exit too.
    threading.Thread(target=ask, daemon=True).start()
    return await asyncio.wrap_future(future)


def _may_have_route(address: str) -> bool:
    """aiohttp reports the last address's error, so "no route for IPv6" would hide the host's. Nothing is sent."""
    if ":" not in address or not is_public(ip_address(address)):
        return True
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.connect((address, 9))
    except OSError:
        return False
    return True


def _results(name: str, port: int, addresses: list[str]) -> list[ResolveResult]:
    family = {True: socket.AF_INET6, False: socket.AF_INET}
    common: Any = {"hostname": name, "port": port, "proto": 0, "flags": socket.AI_NUMERICHOST}
    return [common | {"host": a, "family": family[":" in a]} for a in addresses]
