"""aiohttp, made as tolerant as a browser. This uses its private API, and requirements.txt pins it."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from time import monotonic
from typing import Any

import aiohttp
from aiohttp.abc import ResolveResult
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection

from webcrawl.download.heads import MAX_HEAD, mend_head, stated_size

Resolve = Callable[[str, int], Awaitable[list[ResolveResult]]]


class _Protocol(ResponseHandler):
    """Mends the head of each response before aiohttp's parser sees it."""

    _head: bytes | None = None  # what has come of it so far
    _left: int | None = None  # bytes still to come, if the head says

    def set_response_params(self, **params: Any) -> None:
        self._head, self._left = b"", None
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
        self._factory = partial(_Protocol, loop=asyncio.get_running_loop())  # type: ignore[assignment]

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
        return await super().start(connection)


def client_session(resolve: Resolve, **connector_options: Any) -> aiohttp.ClientSession:
    session = aiohttp.ClientSession(
        connector=_Connector(resolve, limit=0, **connector_options),
        cookie_jar=aiohttp.DummyCookieJar(),
        response_class=TimedResponse,
        timeout=aiohttp.ClientTimeout(),
    )
    session._retry_connection = False  # a silent second try would break the host's delay
    return session
