"""HTTP on aiohttp's connections and parser, as tolerant as a browser.

This uses its private API, and requirements.txt pins it. Its ClientSession is left out: that would take a tenth of
a crawl's time for redirects, cookies and retries, which the frontier sees to.
"""

import asyncio
import re
import ssl
from collections.abc import Awaitable, Callable, Sequence
from functools import lru_cache, partial
from time import monotonic
from typing import Any, cast

import aiohttp
import msgspec
from aiohttp.abc import ResolveResult
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError, RawResponseMessage
from yarl import URL

from webcrawl.download.failures import LastingError, LocalError, StaleConnectionError
from webcrawl.download.heads import MAX_HEAD, mend_head
from webcrawl.options.limits import open_files_allowed

Resolve = Callable[[str, int], Awaitable[list[ResolveResult]]]

PROXY_NOT_HTTP = "proxy: its answer is not HTTP"

_ORIGIN_AND_TARGET = re.compile(r"([^/]*//[^/?#]*)/?([^#]*)")
_CONTROLS = bytes([*range(9), *range(10, 32), 127])  # a line break in a value would start another header
_NO_TIMEOUT = aiohttp.ClientTimeout()
_BUFFER = 1 << 16  # it holds twice this much for each connection


class _Protocol(ResponseHandler):
    """Mends the head of each response before aiohttp's parser sees it."""

    _head: bytes | None = None  # what has come of it so far
    _left: int | None = None  # bytes still to come, if the head says
    _params: dict[str, Any] | None = None
    requests = 0
    written = 0.0  # when the last request left

    def write(self, request: bytes) -> None:
        if self.transport and not self.transport.is_closing():
            self.transport.write(request)
        self.written = monotonic()

    @property
    def was_stale(self) -> bool:
        """Whether it had been kept open, and not a byte of this answer has come."""
        return self.requests > 1 and self._head == b""

    def set_response_params(self, **params: Any) -> None:
        # A parser that has read whole responses of a stated size, and nothing else, is as good as a new one.
        keeps_parser = self._left == 0 and self._parser and params == self._params
        # These come first: a new parser is at once given whatever the server has sent unasked.
        self._head, self._left, self._params, self.written = b"", None, params, monotonic()
        self.requests += 1
        if not keeps_parser:
            limits: dict[str, Any] = {
                "max_line_size": MAX_HEAD,
                "max_field_size": MAX_HEAD,
                "max_headers": 1000,
            }
            super().set_response_params(**params | limits)

    def resume_reading(self, resume_parser: bool = True) -> None:
        """aiohttp calls this after each read of a body, and would run the parser each time."""
        if self._reading_paused:
            super().resume_reading(resume_parser)

    def data_received(self, data: bytes) -> None:
        if self._head is not None and data:
            whole = self._head + data
            mended = mend_head(whole)
            self._head = whole if mended is None else None
            if mended is None:
                return
            data, self._left = mended
        if self._left is not None:
            if len(data) > self._left:  # stray output, which would be read as the next response
                data = data[: self._left]
                self.force_close()
            self._left -= len(data)
        super().data_received(data)


class _Connector(aiohttp.TCPConnector):
    def __init__(self, resolve: Resolve, **options: Any) -> None:
        super().__init__(**options)
        self._resolve = resolve
        self._max_idle = min(open_files_allowed() // 10, 512)
        self._factory = partial(_Protocol, loop=asyncio.get_running_loop())  # type: ignore[assignment]

    def _release(self, key: Any, protocol: ResponseHandler, *, should_close: bool = False) -> None:
        """Idle connections must not use up the files that a process may open."""
        if len(self._conns) > 1 and sum(map(len, self._conns.values())) >= self._max_idle:
            protocol.abort()
        super()._release(key, protocol, should_close=should_close or not protocol.is_connected())

    # A resolver would not be asked about literal addresses.
    async def _resolve_host(
        self, host: str, port: int, traces: Sequence[Any] | None = None
    ) -> list[ResolveResult]:
        return await self._resolve(host, port)


class Answer(msgspec.Struct, gc=False):
    """The head of a response. Release its connection when done with the body."""

    head: RawResponseMessage
    content: aiohttp.StreamReader
    connection: Connection
    request_headers: dict[bytes, bytes]
    written: float  # when the request had left, after any connecting
    address: str  # of the server, or of the proxy


class Client:
    """One pool of connections. With no `keep_alive` seconds, each serves one request."""

    def __init__(
        self,
        resolve: Resolve,
        tls: Callable[[], ssl.SSLContext],
        keep_alive: float,
        bind: tuple[str, int] | None,
    ) -> None:
        self._connector = _Connector(
            resolve,
            limit=0,
            keepalive_timeout=keep_alive or None,
            force_close=not keep_alive,
            local_addr=bind,
        )
        self._tls = tls
        self._route = lru_cache(maxsize=256)(self._route_to)
        self.close = self._connector.close

    async def send(
        self, method: str, url: str, headers: dict[bytes, bytes], body: bytes, proxy: str
    ) -> Answer:
        """The names of `headers` are in Title-Case."""
        if not (parts := _ORIGIN_AND_TARGET.match(url)):
            raise ValueError("the URL has no host")
        route, usual, before_path = self._route(parts[1], proxy, headers.pop(b"Proxy-Authorization", b""))
        headers = usual | headers
        if body or method not in route.GET_METHODS:
            headers[b"Content-Length"] = b"%d" % len(body)
        lines = [f"{method} {before_path}/{parts[2]} HTTP/1.1".encode(), *map(b": ".join, headers.items())]
        if len((text := b"".join(lines)).translate(None, _CONTROLS)) < len(text):
            raise ValueError("a control character is in the URL or a header")
        connection = await self._connector.connect(route, [], _NO_TIMEOUT)
        protocol = cast(_Protocol, connection.protocol)
        try:
            if not (transport := protocol.transport) or transport.is_closing():
                raise aiohttp.ServerDisconnectedError
            protocol.set_response_params(
                skip_payload=method == "HEAD",
                read_until_eof=True,
                auto_decompress=False,
                read_bufsize=_BUFFER,
            )
            peer = transport.get_extra_info("peername")
            # In a row with the other requests that are ready, the writes take less time.
            asyncio.get_running_loop().call_soon(protocol.write, b"\r\n".join([*lines, b"", body]))
            head, content = await protocol.read()
        except BaseException as error:
            connection.close()
            if isinstance(error, HttpProcessingError) and before_path:  # a proxy would say 502 of the site
                raise LocalError(PROXY_NOT_HTTP) from None
            if isinstance(error, HttpProcessingError):
                raise LastingError("the answer is not HTTP") from None
            if isinstance(error, aiohttp.ClientConnectionError) and protocol.was_stale:
                raise StaleConnectionError("connection lost") from None
            raise
        return Answer(head, content, connection, headers, protocol.written, peer[0] if peer else "")

    def _route_to(
        self, origin: str, proxy: str, proxy_login: bytes
    ) -> tuple[aiohttp.ClientRequest, dict[bytes, bytes], str]:
        """What the connector takes to reach an origin, the headers of every request, and what precedes a path."""
        url = URL(origin, encoded=True)
        is_https = url.scheme == "https"
        login = {"Proxy-Authorization": proxy_login.decode()} if proxy and proxy_login else {}
        route = aiohttp.ClientRequest(
            "GET",
            url,
            headers=None if is_https else login,
            proxy=URL(proxy) if proxy else None,
            proxy_headers=login if is_https else None,
            ssl=self._tls() if is_https else True,
        )
        if proxy:  # a password in the proxy's URL
            self._connector._update_proxy_auth_header_and_build_proxy_req(route)
        usual = {name.title().encode(): value.encode() for name, value in route.headers.items()}
        if self._connector.force_close:
            usual[b"Connection"] = b"close"
        return route, usual, str(url.origin()) if proxy and not is_https else ""
