"""Reads the text files that options name."""

from pathlib import Path

from w3lib.encoding import html_to_unicode

from webcrawl.errors import UsageError

MAX_BYTES = 50 << 20


def read_bytes(option: str, path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {option} {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise UsageError(f"{option} {path} is over the limit of {MAX_BYTES >> 20} MiB. Give a smaller file.")
    return data


def read_text(option: str, path: Path) -> str:
    """UTF-8, or what a byte order mark says. Bytes that fit neither become U+FFFD."""
    text = html_to_unicode("text/plain; charset=utf-8", read_bytes(option, path))[1]
    if "\0" in text:
        raise UsageError(f"{option} {path} is not a text file. Save it as plain text in UTF-8.")
    return text
