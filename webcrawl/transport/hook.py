"""The one hook into aiohttp's connections. It lets answers through that browsers accept and aiohttp does not.

It stands between asyncio's transport and aiohttp's protocol, and uses only asyncio's public interface to both.
"""

import asyncio
from collections.abc import Callable, Iterable
from typing import Any

from webcrawl.extract.headers import as_bytes
from webcrawl.transport.chunks import Chunks
from webcrawl.transport.heads import CHUNKED, mend_head


class HeadHook(asyncio.Protocol):
    def __init__(self, transport: asyncio.Transport, on_close: Callable[["HeadHook"], object]) -> None:
        self.transport = transport
        self._inner: Any = transport.get_protocol()
        self._on_close = on_close
        self._head: bytes | None = None  # what has come of it so far
        self._left: int | None = None  # bytes still to come, if the head says
        self._chunks: Chunks | None = None
        self.was_reset = False  # while a body came whose end only the closing would tell
        self.requests = 0
        transport.set_protocol(self)

    def expect_response(self) -> None:
        self._head, self._left = b"", None
        self.requests += 1

    @property
    def has_no_answer(self) -> bool:
        return self._head == b""

    def send_bytes_as_they_are(self) -> None:
        """aiohttp writes headers as UTF-8, but a cookie must go back in the very bytes that the server chose."""
        self._inner.transport = _RawHeadWriter(self.transport, self._inner)

    def data_received(self, data: bytes) -> None:
        head = b""
        if self._head is not None:
            whole = self._head + data
            mended = mend_head(whole)
            if mended is None:
                self._head = whole
                return
            self._head = None
            head, data, self._left = mended
            self._chunks = Chunks() if self._left == CHUNKED else None
        if self._chunks:
            data, has_stray_output = self._chunks.reframe(data), self._chunks.has_stray_output
        elif self._left is not None:
            data, has_stray_output = data[: self._left], len(data) > self._left
            self._left -= len(data)
        else:
            has_stray_output = False
        if has_stray_output:  # which would be read as the next response
            self._inner.force_close()
        if head or data:
            self._inner.data_received(head + data)

    def eof_received(self) -> Any:
        return self._inner.eof_received()

    def connection_lost(self, error: Exception | None) -> None:
        self.was_reset = error is not None and self._head is None and self._left is None
        self._on_close(self)
        self._inner.connection_lost(error)

    def pause_writing(self) -> None:
        self._inner.pause_writing()

    def resume_writing(self) -> None:
        self._inner.resume_writing()


class _RawHeadWriter:
    """Stands in for a transport during one write, and undoes `as_text` in the head that it is given."""

    def __init__(self, transport: asyncio.Transport, protocol: Any) -> None:
        self._transport, self._protocol = transport, protocol

    def write(self, data: bytes) -> None:
        self._protocol.transport = self._transport
        head, end, body = bytes(data).partition(b"\r\n\r\n")
        self._transport.write(as_bytes(head) + end + body)

    def writelines(self, chunks: Iterable[bytes]) -> None:
        self.write(b"".join(chunks))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)
