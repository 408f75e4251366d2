"""The WARC files of a crawl's folder: appends to the newest, and mends one that a crash left open."""

import gzip
import os
import secrets
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from webcrawl.system import sync_folder

_OPEN = ".open"  # ends the name of a file that is being written, as with Heritrix
_LEVEL = 2  # warcio's own, 9, would cost more than the rest of the crawl
_BLOCK = 16 << 10


class WarcFiles:
    def __init__(self, folder: Path, run: int, max_size: int, first_record: Callable[[str], bytes]) -> None:
        """`first_record` is given each new file's name."""
        self._folder = folder
        self._max_size = max_size
        self._first_record = first_record
        # The random part keeps apart the files of workers, and of crawls that are put into one collection.
        self._prefix = f"{time.strftime('%Y%m%d%H%M%S', time.gmtime())}-run{run}-{secrets.token_hex(3)}"
        self._count = 0
        self._file: BinaryIO | None = None
        self._is_synced = True
        for path in list(folder.glob(f"*.warc.gz{_OPEN}")):
            _mend(path)
        self.names = {path.name for path in folder.glob("*.warc.gz")}
        self.name = ""  # of the newest, once it is closed

    def append(self, *records: bytes) -> None:
        """Write the records to one file, each as a gzip member of its own, so that a reader can seek to it."""
        data = b"".join(gzip.compress(record, _LEVEL) for record in records)
        if self._file and self._file.tell() + len(data) > self._max_size:
            self.close()
        self._is_synced = False
        (self._file or self._open()).write(data)

    def sync(self) -> None:
        if self._file and not self._is_synced:
            self._file.flush()
            os.fsync(self._file.fileno())
            self._is_synced = True

    def close(self) -> None:
        if self._file:
            self.sync()
            self._file.close()
            self._file = None
            (self._folder / f"{self.name}{_OPEN}").rename(self._folder / self.name)

    def _open(self) -> BinaryIO:
        self._count += 1
        self.name = f"{self._prefix}-{self._count:05}.warc.gz"
        self._folder.mkdir(exist_ok=True)
        self._file = (self._folder / f"{self.name}{_OPEN}").open("xb")
        self._file.write(gzip.compress(self._first_record(self.name)))
        self.names.add(self.name)
        sync_folder(self._folder)
        return self._file


def _mend(path: Path) -> None:
    with path.open("r+b") as file:
        size = file.truncate(_whole_part(file))
        os.fsync(file.fileno())
    if size:
        path.rename(path.with_suffix(""))
    else:
        path.unlink()


def _whole_part(file: BinaryIO) -> int:
    """Where the last whole gzip member ends. warcio would take a torn one for a short record."""
    end, member = 0, zlib.decompressobj(16 + zlib.MAX_WBITS)
    while data := file.read(_BLOCK):
        try:
            member.decompress(data)
        except zlib.error:
            break
        if member.eof:
            end = file.seek(-len(member.unused_data), os.SEEK_CUR)
            member = zlib.decompressobj(16 + zlib.MAX_WBITS)
    return end
