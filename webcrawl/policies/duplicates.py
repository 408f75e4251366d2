"""The filter for texts that were accepted before."""

import hashlib
from collections.abc import Sequence
from typing import Protocol

from webcrawl.items import Page
from webcrawl.policies.filters import PageFilter


class Index(Protocol):
    """Maps 64-bit keys to the values of the accepted documents."""

    def find(self, keys: Sequence[int]) -> list[bytes]: ...
    def add(self, url: str, keys: Sequence[int], value: bytes) -> None: ...


class DuplicateFilter(PageFilter):
    def __init__(self, index: Index) -> None:
        self._index = index

    def accepts(self, page: Page) -> bool:
        digest = hashlib.sha256(page.text.encode()).digest()
        return digest not in self._index.find([_key(digest)])

    def remember(self, page: Page) -> None:
        digest = hashlib.sha256(page.text.encode()).digest()
        self._index.add(page.url, [_key(digest)], digest)


def _key(digest: bytes) -> int:
    return int.from_bytes(digest[:8], signed=True)
