"""Where a result goes, and in which format."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

from webcrawl.errors import OutputError, UsageError


@dataclass(frozen=True)
class Folder:
    """It gets a file for each document."""

    path: Path
    format: str


@dataclass(frozen=True)
class Output:
    name: str  # a path, or - for standard output
    format: str

    @classmethod
    def choose(cls, typed: str, formats: Sequence[str], *, alternative: str = "") -> Self:
        """As for Scrapy's feeds, FILE:FORMAT overrides the extension. Streams default to the first format."""
        name, _, format_ = typed.rpartition(":")
        if name and format_ in formats:
            return cls(name, format_)
        if (format_ := Path(typed).suffix[1:].lower()) in formats:
            return cls(typed, format_)
        if cls(typed, "").is_stream:
            return cls(typed, formats[0])
        choices = ", ".join(f".{known}" for known in formats)
        raise UsageError(
            f"cannot tell the format of {typed}. End it in {choices}{alternative},"
            " or type - for standard output."
        )

    @classmethod
    def choose_or_folder(
        cls, typed: str, formats: Sequence[str], folder_formats: Sequence[str]
    ) -> Self | Folder:
        """FOLDER:FORMAT is a folder, and so is a name with no extension, in the first of `folder_formats`."""
        name, _, format_ = typed.rpartition(":")
        if name and format_ in folder_formats:
            if cls(name, "").is_stream:
                raise UsageError(
                    f"{format_} is a file for each document. Name a folder, as in corpus:{format_}."
                )
            return Folder(Path(name).expanduser(), format_)
        path = Path(typed).expanduser()
        is_bare = not path.suffix and ":" not in path.name and not cls(typed, "").is_stream
        if typed.endswith("/") or os.path.isdir(path) or is_bare:  # noqa: PTH112 (Path.is_dir can raise)
            return Folder(path, folder_formats[0])
        return cls.choose(typed, formats, alternative=", or / or :md for a folder")

    @property
    def is_stream(self) -> bool:
        """Renaming a file over a pipe or a device would replace it, not write to it."""
        if self.name in ("-", "/dev/stdout", "/dev/stderr") or self.name.startswith(("/dev/fd/", "/proc/")):
            return True
        with suppress(OSError):
            return Path(self.name).is_fifo() or Path(self.name).is_char_device()
        return False

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        try:
            if self.name in ("-", "/dev/stdout"):
                yield sys.stdout.buffer
                sys.stdout.buffer.flush()
            elif self.is_stream:
                with Path(self.name).open("ab") as stream:
                    yield stream
            else:
                with _staged(Path(os.path.realpath(Path(self.name).expanduser()))) as file:
                    yield file
        except BrokenPipeError:
            raise
        except OSError as error:
            raise OutputError("standard output" if self.name == "-" else self.name, error) from None

    def write(self, text: str) -> None:
        with self.open() as file:
            file.write(text.encode())


@contextmanager
def _staged(path: Path) -> Iterator[BinaryIO]:
    """A reader sees the old file or the whole new one."""
    if not path.parent.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{path.name[:50]}.{os.getpid()}.part")
    try:
        with staged.open("wb") as file:
            yield file
        with suppress(FileNotFoundError):
            shutil.copymode(path, staged)
        staged.replace(path)
    finally:
        with suppress(OSError):
            staged.unlink()
