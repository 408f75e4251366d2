"""Bounds the memory that large bodies take, however many arrive at once."""

import asyncio
import gc
from tempfile import SpooledTemporaryFile
from time import monotonic
from typing import IO
from weakref import WeakSet

from scrapy.http import Response

_ARRIVING = 256 << 10  # bytes of a body that stay in memory while it arrives; the rest waits in a file
_COMPRESSED = 32 << 10  # a compressed body of this size may well grow to more than that
_IN_MEMORY = 8 << 20  # of all large responses that are being read
_PATIENCE = 1.0
_POLLS_BEFORE_COLLECTING = 25


def spool() -> IO[bytes]:
    return SpooledTemporaryFile(_ARRIVING)


def is_large(size: int, *, is_compressed: bool) -> bool:
    return size > (_COMPRESSED if is_compressed else _ARRIVING)


class BulkGate:
    """Lets large bodies into memory one by one. Their transfers are over, so waiting can time none of them out."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._alive: WeakSet[Response] = WeakSet()

    async def wait(self) -> None:
        async with self._turn:
            deadline, polls = monotonic() + _PATIENCE, 0
            while sum(len(response.body) for response in self._alive) > _IN_MEMORY:
                if (polls := polls + 1) == _POLLS_BEFORE_COLLECTING:
                    gc.collect()  # response.css() leaves a cycle, and only the collector frees that response
                elif monotonic() > deadline:  # a user's code keeps them
                    self._alive.clear()
                await asyncio.sleep(0.002)

    def admit(self, response: Response) -> None:
        """Call it straight after `wait`, before another body can be let in."""
        self._alive.add(response)
