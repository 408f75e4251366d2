"""Bounds the memory that large bodies take, however many arrive at once."""

import asyncio
from tempfile import SpooledTemporaryFile
from time import monotonic
from typing import IO

from webcrawl.frontier import Fetch, State

_ARRIVING = 256 << 10  # bytes of a body that stay in memory while it arrives; the rest waits in a file
_COMPRESSED = 32 << 10  # a compressed body of this size may well grow to more than that
_IN_MEMORY = 8 << 20  # of all large responses that are being read
_PATIENCE = 1.0


def spool() -> IO[bytes]:
    return SpooledTemporaryFile(_ARRIVING)


def is_large(size: int, *, is_compressed: bool) -> bool:
    return size > (_COMPRESSED if is_compressed else _ARRIVING)


class BulkGate:
    """Lets large bodies into memory one by one. Their transfers are over, so waiting can time none of them out."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._sizes: dict[Fetch, int] = {}

    async def wait(self) -> None:
        async with self._lock:
            deadline = monotonic() + _PATIENCE  # a user's code may take its time over a page
            while self._in_memory() > _IN_MEMORY and monotonic() < deadline:
                await asyncio.sleep(0.002)

    def admit(self, fetch: Fetch, size: int) -> None:
        """Call it straight after `wait`, before another body can be let in."""
        self._sizes[fetch] = size

    def _in_memory(self) -> int:
        in_flight = (State.SENDING, State.READING)
        self._sizes = {fetch: size for fetch, size in self._sizes.items() if fetch.state in in_flight}
        return sum(self._sizes.values())
