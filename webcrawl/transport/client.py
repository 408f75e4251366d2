"""HTTP on aiohttp's session. Redirects, cookies, retries and decompression are left to the crawler."""

import re
import socket
import ssl
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import Any, Self, cast

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.connector import Connection
from yarl import URL

from webcrawl.system import open_files_allowed
from webcrawl.transport.failures import StaleConnectionError
from webcrawl.transport.heads import MAX_HEAD
from webcrawl.transport.hook import HeadHook

Resolve = Callable[[str, int], Awaitable[list[ResolveResult]]]

_LITERAL = re.compile(r"[\d.]+|.*:.*")
_BUFFER = 1 << 16  # it holds twice this much for each connection


class DisconnectedError(Exception):
    """Raised in place of the errors on which aiohttp would send the request again, out of the host's pace."""


class _Resolver(AbstractResolver):
    def __init__(self, resolve: Resolve) -> None:
        self._resolve = resolve

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return await self._resolve(host, port)

    async def close(self) -> None:
        pass


class _Connector(aiohttp.TCPConnector):
    """Puts the hook on each connection, and keeps idle ones from using up the files that a process may open."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._idle_hooks: dict[HeadHook, None] = {}
        self._most_idle = min(open_files_allowed() // 10, 512)

    async def connect(self, req: aiohttp.ClientRequest, *args: Any, **kwargs: Any) -> Connection:
        connection = await super().connect(req, *args, **kwargs)
        transport = connection.transport
        if transport is None or transport.is_closing():
            connection.close()
            raise DisconnectedError
        hook = transport.get_protocol()
        if not isinstance(hook, HeadHook):
            hook = HeadHook(transport, self._forget)
        self._forget(hook)
        hook.expect_response()
        if not "".join(req.headers.values()).isascii():
            hook.send_bytes_as_they_are()
        return connection

    def note_idle(self, hook: HeadHook) -> None:
        self._idle_hooks[hook] = None
        if len(self._idle_hooks) > self._most_idle:
            self._forget(oldest := next(iter(self._idle_hooks)))
            oldest.transport.abort()

    def _forget(self, hook: HeadHook) -> None:
        self._idle_hooks.pop(hook, None)


class Reply(aiohttp.ClientResponse):
    """The head of a response. Give it to `Client.release` when done with the body."""

    written: float  # when the request had left, after any connecting
    address = ""  # of the server, or of the proxy
    hook: HeadHook | None = None  # a proxy's answer to CONNECT has none
    number: int  # among the requests on its connection

    async def start(self, connection: Connection) -> Self:
        self.written = monotonic()
        if (transport := connection.transport) and isinstance(hook := transport.get_protocol(), HeadHook):
            self.hook, self.number = hook, hook.requests
            self.address = (transport.get_extra_info("peername") or [""])[0]
        try:
            await super().start(connection)
        except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
            if self.hook and self.number > 1 and self.hook.has_no_answer:
                raise StaleConnectionError("connection lost") from None
            raise DisconnectedError from None
        except aiohttp.ClientResponseError:
            if self.hook and self.number > 1:  # most likely stray output that followed the last response
                raise StaleConnectionError("connection lost") from None
            raise
        return self


class Client:
    """One pool of connections. With no `keep_alive` seconds, each serves one request."""

    def __init__(
        self,
        resolve: Resolve,
        tls: Callable[[], ssl.SSLContext],
        keep_alive: float,
        bind: tuple[str, int] | None,
    ) -> None:
        self._resolve, self._tls = resolve, tls
        self._connector = _Connector(
            resolver=_Resolver(resolve),
            use_dns_cache=False,
            limit=0,
            keepalive_timeout=keep_alive or None,
            force_close=not keep_alive,
            local_addr=bind,
        )
        self._session = aiohttp.ClientSession(
            connector=self._connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            response_class=Reply,
            auto_decompress=False,
            timeout=aiohttp.ClientTimeout(),
            read_bufsize=_BUFFER,
            max_line_size=MAX_HEAD,
            max_field_size=MAX_HEAD,
            max_headers=1000,
        )
        self.close = self._session.close

    async def send(self, method: str, url: str, headers: dict[str, str], body: bytes, proxy: str) -> Reply:
        """The names of `headers` are in Title-Case."""
        target = URL(url, encoded=True)
        # yarl drops an empty query, and a browser sends it.
        if url.partition("#")[0].endswith("?") and not target.raw_query_string:
            target = target.with_path(f"{target.raw_path}?", encoded=True)
        if not proxy and _LITERAL.fullmatch(name := target.raw_host or ""):
            # aiohttp asks no resolver about a literal address, and the guard must see it.
            await self._resolve(name, 0)
        if "@" in url and "Authorization" in headers:
            target = target.with_user(None)
        proxy_login = headers.pop("Proxy-Authorization", "")
        login = {"Proxy-Authorization": proxy_login} if proxy and proxy_login else {}
        is_tunnelled = url.startswith("https:")
        is_plain = method == "GET" and not body and "User-Agent" in headers
        reply = await self._session.request(
            method,
            target,
            headers=headers if is_tunnelled else headers | login,
            data=body or None,
            skip_auto_headers=None if is_plain else ("Content-Type", "User-Agent"),
            allow_redirects=False,
            proxy=proxy or None,
            proxy_headers=login if is_tunnelled else None,
            ssl=self._tls() if is_tunnelled or proxy.lower().startswith("https:") else True,
        )
        return cast(Reply, reply)

    def release(self, reply: Reply) -> None:
        reply.release()
        # aiohttp may have given the connection to another request as soon as the body had come.
        if (hook := reply.hook) and hook.requests == reply.number and not hook.transport.is_closing():
            self._connector.note_idle(hook)
