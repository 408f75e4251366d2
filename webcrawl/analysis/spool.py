"""Keeps a run's packed pages at hand without holding them all in memory."""

import os
import weakref
from array import array
from tempfile import TemporaryFile, gettempdir
from typing import IO

from webcrawl.errors import OutputError

_WRITTEN_AT_A_TIME = 256 << 10  # bytes
_NEAR, _READ_AHEAD = 4 << 10, 64 << 10


class Spool:
    """A list of byte strings. The store itself may be a round trip away for each."""

    def __init__(self, in_memory: int) -> None:
        """It takes a file once it has more than `in_memory` bytes."""
        self._in_memory = in_memory
        self._file: IO[bytes] | None = None
        self._written = 0  # bytes
        self._unwritten: list[bytes] = []  # the last of the list
        self._ends = array("Q", [0])
        self._block, self._block_start = b"", 0  # what was last read

    @property
    def is_in_memory(self) -> bool:
        return self._file is None

    def append(self, data: bytes) -> None:
        self._unwritten.append(data)
        self._ends.append(end := self._ends[-1] + len(data))
        if end - self._written > (_WRITTEN_AT_A_TIME if self._file else self._in_memory):
            self._write()

    def _write(self) -> None:
        try:
            if not self._file:
                self._file = TemporaryFile(buffering=_WRITTEN_AT_A_TIME)  # noqa: SIM115 (it is closed with this object)
                weakref.finalize(self, self._file.close)
            self._file.writelines(self._unwritten)
            self._file.flush()
        except OSError as error:
            raise OutputError(f"a temporary file in {gettempdir()}", error) from None
        self._written, self._unwritten = self._ends[-1], []

    def __getitem__(self, index: int) -> bytes:
        start, from_end = self._ends[index], len(self._ends) - 1 - index
        if from_end <= len(self._unwritten) or not self._file:
            return self._unwritten[-from_end]
        offset, size = start - self._block_start, self._ends[index + 1] - start
        if not 0 <= offset <= len(self._block) - size:
            is_in_order = 0 <= offset <= len(self._block) + _NEAR
            self._block = os.pread(self._file.fileno(), size + _READ_AHEAD * is_in_order, start)
            self._block_start, offset = start, 0
        return self._block[offset : offset + size]
