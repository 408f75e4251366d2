"""The two outputs that need no feed."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Protocol

from webcrawl.errors import OutputError
from webcrawl.extract.text import harmless
from webcrawl.output.rows import Rows
from webcrawl.system import discard_output

LINKS_FILE = "links.jsonl"
SUMMARY_FILE = "summary.json"


class Sink(Protocol):
    """Takes the edges of committed pages, once the run has a start page."""

    def write(self, rows: Rows) -> None: ...
    def flush(self) -> None: ...
    def start_over(self) -> bool:
        """Forget all that was written. Return False if it cannot be taken back."""


class LinksFile:
    """links.jsonl, which takes the place of the last run's file at the first flush, and then grows."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / LINKS_FILE
        self._staged: Path | None = folder / f".{LINKS_FILE}.part"
        self._file: BinaryIO | None = None
        self._buffer = bytearray()
        self._size = 0

    def write(self, rows: Rows) -> None:
        self._buffer += rows.json_lines
        if len(self._buffer) > 1 << 17:
            self._drain()

    def flush(self) -> None:
        self._drain()
        if self._staged:
            try:
                self._path.with_name(SUMMARY_FILE).unlink(missing_ok=True)  # it tells of an earlier file
                self.close()  # Windows renames no file that is open
                self._staged.replace(self._path)
                self._file = self._path.open("ab", buffering=0)
            except OSError as error:
                raise OutputError(self._path, error) from None
            self._staged = None

    def start_over(self) -> bool:
        self.close()
        self._staged, self._file = self._path.with_name(f".{LINKS_FILE}.part"), None
        return True

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _drain(self) -> None:
        try:
            self._file = self._file or (self._staged or self._path).open("wb", buffering=0)
            while self._buffer:
                del self._buffer[: self._file.write(self._buffer)]
            self._size = self._file.tell()
        except OSError as error:
            with suppress(OSError):
                if self._file:
                    self._file.truncate(self._size)  # no torn line
            raise OutputError(self._path, error) from None


class StandardOutput:
    def __init__(self, on_closed: Callable[[], None]) -> None:
        self._on_closed = on_closed

    def write(self, rows: Rows) -> None:
        with writing_stdout(self._on_closed):
            sys.stdout.write(harmless("".join([f"{edge.link}\n" for edge in rows.edges])))

    def flush(self) -> None:
        with writing_stdout(self._on_closed):
            sys.stdout.flush()

    def start_over(self) -> bool:
        return False


@contextmanager
def writing_stdout(on_closed: Callable[[], None]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        discard_output(sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise OutputError("standard output", error) from None
        on_closed()
