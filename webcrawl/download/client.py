"""aiohttp, made as tolerant as a browser. This uses its private API, and requirements.txt pins it."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from time import monotonic
from typing import Any, cast

import aiohttp
from aiohttp import http_writer
from aiohttp.abc import ResolveResult
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection

from webcrawl.download.failures import StaleConnectionError
from webcrawl.download.heads import MAX_HEAD, mend_head, stated_size
from webcrawl.extract.headers import as_bytes
from webcrawl.options.limits import open_files_allowed

Resolve = Callable[[str, int], Awaitable[list[ResolveResult]]]

# aiohttp writes headers as UTF-8, and a cookie must go back as the very bytes that came.
_serialize = http_writer._serialize_headers
http_writer._serialize_headers = lambda status_line, headers: as_bytes(_serialize(status_line, headers))


class _Protocol(ResponseHandler):
    """Mends the head of each response before aiohttp's parser sees it."""

    _head: bytes | None = None  # what has come of it so far
    _left: int | None = None  # bytes still to come, if the head says
    requests = 0

    @property
    def was_stale(self) -> bool:
        """Whether it had been kept open, and not a byte of this answer has come."""
        return self.requests > 1 and self._head == b""

    def set_response_params(self, **params: Any) -> None:
        self._head, self._left, self.requests = b"", None, self.requests + 1
        limits: dict[str, Any] = {"max_line_size": MAX_HEAD, "max_field_size": MAX_HEAD, "max_headers": 1000}
        super().set_response_params(**params | limits)

    def data_received(self, data: bytes) -> None:
        if self._head is not None and data:
            whole = self._head + data
            mended = mend_head(whole)
            self._head = whole if mended is None else None
            if mended is None:
                return
            data, self._left = mended, stated_size(mended)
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


class TimedResponse(aiohttp.ClientResponse):
    written = 0.0  # when the request had left, after any connecting
    peer: tuple[str, int] | None = None

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        self.written = monotonic()
        self.peer = connection.transport.get_extra_info("peername") if connection.transport else None
        protocol = cast(_Protocol, connection.protocol)
        try:
            return await super().start(connection)
        except aiohttp.ClientConnectionError:
            if protocol.was_stale:
                raise StaleConnectionError("connection lost") from None
            raise


def client_session(resolve: Resolve, **connector_options: Any) -> aiohttp.ClientSession:
    session = aiohttp.ClientSession(
        connector=_Connector(resolve, limit=0, **connector_options),
        cookie_jar=aiohttp.DummyCookieJar(),
        response_class=TimedResponse,
        timeout=aiohttp.ClientTimeout(),
        auto_decompress=False,
        read_bufsize=1 << 16,  # it holds twice this much for each connection
    )
    session._retry_connection = False  # a silent second try would break the host's delay
    return session
