"""Where a result goes, and in which format."""

import codecs
import gzip
import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, Self, cast

from webcrawl.errors import CrawlError, OutputError, UsageError

TABLE_FORMATS = ("jsonl", "csv", "xlsx", "parquet")


@dataclass(frozen=True)
class DocumentFolder:
    """A folder that gets a file for each document."""

    path: Path
    format: str


@dataclass(frozen=True)
class Destination:
    name: str  # a path, or - for standard output
    format: str
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.format == "xlsx" and self.name.lower().endswith(".gz"):
            raise UsageError("a workbook is compressed already. Leave out the .gz.")

    @classmethod
    def choose(cls, typed: str, formats: Sequence[str], *, alternative: str = "") -> Self:
        """As for Scrapy's feeds, FILE:FORMAT overrides the extension. Streams default to the first format."""
        _refuse_url(typed)
        name, _, format_ = typed.rpartition(":")
        if name and format_ in formats:
            return cls(name, format_)
        if (format_ := Path(typed.lower().removesuffix(".gz")).suffix[1:]) in formats:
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
    ) -> Self | DocumentFolder:
        """FOLDER:FORMAT is a folder, and so is a name with no extension, in the first of `folder_formats`."""
        _refuse_url(typed)
        name, _, format_ = typed.rpartition(":")
        if name and format_ in folder_formats and not (format_ in formats and cls(name, "").is_stream):
            if cls(name, "").is_stream:
                raise UsageError(
                    f"{format_} is a file for each document. Name a folder, as in corpus:{format_}."
                )
            return DocumentFolder(Path(name).expanduser(), format_)
        path = Path(typed).expanduser()
        is_bare = not path.suffix and ":" not in path.name and not cls(typed, "").is_stream
        if typed.endswith("/") or os.path.isdir(path) or is_bare:  # noqa: PTH112 (Path.is_dir can raise)
            return DocumentFolder(path, folder_formats[0])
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
                with (
                    _staged(Path(os.path.realpath(Path(self.name).expanduser()))) as file,
                    self._compressing(file) as inner,
                ):
                    yield inner
        except BrokenPipeError:
            raise
        except OSError as error:
            raise OutputError("standard output" if self.name == "-" else self.name, error) from None

    def _compressing(self, file: BinaryIO) -> AbstractContextManager[BinaryIO]:
        if self.name.lower().endswith(".gz"):  # with no name or time in it, equal exports are equal files
            return cast(BinaryIO, gzip.GzipFile("", "wb", 6, file, mtime=0))
        return nullcontext(file)

    @contextmanager
    def open_text(self) -> Iterator[Callable[[bytes], object]]:
        """Gives a function that takes UTF-8, and writes it in this output's encoding."""
        errors = "webcrawl.json" if self.format == "jsonl" else "strict"
        encode = codecs.getincrementalencoder(self.encoding)(errors).encode
        is_utf8 = codecs.lookup(self.encoding).name == "utf-8"
        is_logged = self.is_stream and self.format == "jsonl"

        def write(file: BinaryIO, data: bytes) -> None:
            if is_logged:  # a CI runner would obey ##[...], and JSON can spell it otherwise
                data = data.replace(b"##", b"#\\u0023")
            file.write(data if is_utf8 else encode(data.decode()))

        try:
            with self.open() as file:
                yield partial(write, file)
        except UnicodeEncodeError as error:
            raise CrawlError(
                f"{self.encoding} has no {error.object[error.start]!a}. "
                "Choose another FEED_EXPORT_ENCODING, such as utf-8-sig."
            ) from None

    def write(self, text: str) -> None:
        with self.open() as file:
            file.write(text.encode())

    def copy(self, path: Path) -> None:
        with self.open() as target, path.open("rb") as source:
            shutil.copyfileobj(source, target)

    def write_lines(self, lines: Iterable[str]) -> None:
        remaining = iter(lines)
        with self.open_text() as write:
            while batch := list(islice(remaining, 200)):
                write("\n".join([*batch, ""]).encode())


def _refuse_url(typed: str) -> None:
    if scheme := re.match(r"\w+://", typed):
        raise UsageError(
            f"this command writes local files, not to {scheme[0]}. Upload the file afterwards,"
            " or crawl with -O to that address: -a rows=pages gives it pages and their text."
        )


def _escape_in_json(error: Any) -> tuple[str, int]:
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


codecs.register_error("webcrawl.json", _escape_in_json)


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
