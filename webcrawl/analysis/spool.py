"""Keeps a run's packed pages at hand without holding them all in memory."""

import weakref
from array import array
from tempfile import SpooledTemporaryFile, gettempdir

from webcrawl.errors import OutputError

_IN_MEMORY = 8 << 20  # bytes


class Spool:
    """A list of byte strings. The store itself may be a round trip away for each."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 (it is closed with this object)
        self._ends = array("Q", [0])
        weakref.finalize(self, self._file.close)

    def append(self, data: bytes) -> None:
        """Append all before reading any."""
        try:
            self._ends.append(self._ends[-1] + self._file.write(data))
        except OSError as error:
            raise OutputError(f"a temporary file in {gettempdir()}", error) from None

    def __getitem__(self, index: int) -> bytes:
        return self._file.read(self._ends[index + 1] - self._file.seek(self._ends[index]))
