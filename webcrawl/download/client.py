"""aiohttp, made as tolerant as a browser. This uses its private API, and requirements.txt pins it."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from time import monotonic
from typing import Any

import aiohttp
from aiohttp.abc import ResolveResult
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http_parser import HttpResponseParserPy, RawResponseMessage

_MAX_HEADER = 256 << 10  # as Chromium
_HEADER_LINE = re.compile(rb"([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)", re.DOTALL)

Resolve = Callable[[str, int], Awaitable[list[ResolveResult]]]


class _TolerantParser(HttpResponseParserPy):
    """Browsers skip a header line that is ill-formed, where aiohttp would lose the page."""

    def parse_message(self, lines: list[bytes]) -> RawResponseMessage:
        kept: list[bytes] = []
        has_length = False
        for line in lines[1:]:
            if kept and line.startswith((b" ", b"\t")):
                kept[-1] += b" " + line.strip()
            elif match := _HEADER_LINE.match(line):
                name, value = match[1], match[2].strip()
                if name.lower() == b"content-length":
                    if has_length or not value.isdigit():
                        continue
                    has_length = True
                kept.append(name + b":" + value)
        if has_length and any(line[:18].lower() == b"transfer-encoding:" for line in kept):
            kept = [line for line in kept if line[:15].lower() != b"content-length:"]  # RFC 9112, 6.3
        if lines[0][9:10] == b"3":  # a redirect is followed whatever its body is
            kept = [line for line in kept if line[:17].lower() != b"content-encoding:"]
        return super().parse_message([lines[0], *(line.translate(None, b"\0\r") for line in kept), b""])


class _Protocol(ResponseHandler):
    def set_response_params(self, **params: Any) -> None:
        self._skip_payload = params["skip_payload"]
        self._read_bufsize = params["read_bufsize"]
        self._parser = _TolerantParser(
            self,
            self._loop,
            params["read_bufsize"],
            timer=params["timer"],
            payload_exception=aiohttp.ClientPayloadError,
            response_with_body=not params["skip_payload"],
            read_until_eof=True,
            auto_decompress=True,
            max_line_size=_MAX_HEADER,
            max_field_size=_MAX_HEADER,
            max_headers=500,
        )
        self._drain_tail()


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
