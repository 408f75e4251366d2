"""Puts what a site wrote into Markdown so that it stays text."""

import re
from collections.abc import Iterable, Iterator

from webcrawl.extract.text import one_line

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_MARKUP = re.compile(r"[\\`*_\[\]|~#@!$&<>]|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def escaped(text: str) -> str:
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), one_line(text))


def code(url: str) -> str:
    """Only a URL that cannot end its code span goes into one."""
    return f"`{url}`" if re.fullmatch(r"https?://[^`<>\s]+", url) and "##" not in url else escaped(url)


def bullets(lines: Iterable[str]) -> Iterator[str]:
    """A line that is indented goes below the one before it."""
    return (f"{'  ' if line.startswith(' ') else ''}- {escaped(line)}" for line in lines)
