"""Local feeds are written beside their targets, and reach them only whole."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import IO

import msgspec
from scrapy import Spider

from webcrawl.errors import CrawlError, OutputError
from webcrawl.store.folder import Folder
from webcrawl.system import locked

_JOURNAL = "feeds.json"
_CHUNK = 1 << 20


class StagedFile:
    """A feed storage. `store` only closes the file: the feed exporter decides whether it is published."""

    def __init__(self, target: Path, owner: Path, *, appends: bool) -> None:
        self.target = target
        self.appends = appends
        # The same crawl reuses the name, so a crash leaves no pile of them.
        mark = hashlib.sha256(str(owner.absolute()).encode()).hexdigest()[:8]
        self.staged = target.with_name(f".{target.name[:200]}.{mark}.part")
        self._file: IO[bytes] | None = None

    def open(self, spider: Spider) -> IO[bytes]:
        self.target.parent.mkdir(parents=True, exist_ok=True)
        if self.target.exists():
            self.target.open("ab").close()  # a rename would override its permissions
        self._file = self.staged.open("wb", buffering=_CHUNK // 4)
        return self._file

    def store(self, file: IO[bytes]) -> None:
        file.flush()
        os.fsync(file.fileno())
        file.close()

    def replace_target(self) -> None:
        if self.target.exists():
            shutil.copymode(self.target, self.staged)
        self.staged.replace(self.target)

    def discard(self) -> None:
        with suppress(OSError):
            if self._file:
                self._file.close()
        with suppress(OSError):
            self.staged.unlink()


class _Append(msgspec.Struct):
    staged: str
    target: str
    offset: int  # the target's size before
    mends_line: bool  # the target's last line lacks its newline


class _State(msgspec.Struct):
    run: str = ""
    marks: dict[str, int] = {}  # feed: how many of the run's pages it has had
    appends: list[_Append] = []


class Journal:
    """Makes an append happen exactly once, whenever the process dies."""

    def __init__(self, folder: Folder, run: str) -> None:
        self._folder = folder
        path = folder.path / _JOURNAL
        try:
            self._state = msgspec.json.decode(path.read_bytes(), type=_State) if path.exists() else _State()
        except msgspec.DecodeError:
            raise CrawlError(f"{path} is damaged. Delete it, and check -o files for repeated rows.") from None
        self._carry_out()
        if self._state.run != run:
            self._state = _State(run)

    def mark(self, feed: str) -> int | None:
        return self._state.marks.get(feed)

    def commit(self, marks: dict[str, int], files: list[tuple[StagedFile, bool]]) -> None:
        """With each file to append goes whether it consists of lines."""
        self._state.marks |= marks
        for file, has_lines in files:
            size = file.target.stat().st_size if file.target.exists() else 0
            mends_line = bool(has_lines and size and file.staged.stat().st_size) and _is_torn(file.target)
            self._state.appends.append(_Append(str(file.staged), str(file.target), size, mends_line))
        self._save()
        self._carry_out()

    def _carry_out(self) -> None:
        while self._state.appends:
            append = self._state.appends[0]
            try:
                if Path(append.staged).exists():
                    _finish(append)
                    Path(append.staged).unlink()
            except OSError as error:
                raise OutputError(append.target, error) from None
            del self._state.appends[0]
            self._save()

    def _save(self) -> None:
        self._folder.write(_JOURNAL, msgspec.json.encode(self._state))


def _finish(append: _Append) -> None:
    with (
        Path(append.staged).open("rb") as staged,
        Path(append.target).open("a+b", buffering=0) as target,
        locked(target),  # other crawls may add to the same file
    ):
        # Skip what an earlier attempt has written. If anything else stands there, add it all after that.
        target.seek(append.offset + append.mends_line)
        while there := target.read(_CHUNK):
            ours = staged.read(len(there))
            if not there.startswith(ours):
                staged.seek(0)
                break
        size = target.seek(0, os.SEEK_END)
        try:
            chunk = b"\n" if append.mends_line and size == append.offset else b""
            while chunk := chunk or staged.read(_CHUNK):
                chunk = chunk[target.write(chunk) :]
            os.fsync(target.fileno())
        except OSError:
            target.truncate(size)  # only what was just added, so that no line is torn
            raise


def _is_torn(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read(1) != b"\n"
