"""Names the section of a site that each of its pages belongs to."""

import re
from collections import Counter

from webcrawl.urls.hosts import host_of, readable_path

_MOSTLY = 0.8  # a part that holds this share of the pages is divided further
_FOLDER = re.compile(r"[^/]*/")
_STEM = re.compile(r"[^-_./]+[-_]")


def sections_of(urls: list[str]) -> list[str]:
    """A section is a folder. Where nearly all pages lie in one, it is the start of the name, such as sql-*."""
    addresses = [host_of(url) + readable_path(url) for url in urls]
    shared = ""
    while True:
        parts = [_next_part(address, shared, _FOLDER) for address in addresses]
        largest, size = Counter(parts).most_common(1)[0]
        if size < _MOSTLY * len(urls):
            break
        if not largest:
            parts = [
                part or _next_part(one, shared, _STEM) for part, one in zip(parts, addresses, strict=True)
            ]
            break
        shared += largest
    return [f"{part}*" if part.endswith(("-", "_")) else part for part in parts]


def _next_part(address: str, shared: str, pattern: re.Pattern[str]) -> str:
    found = address.startswith(shared) and pattern.match(address, len(shared))
    return found[0] if found else ""
