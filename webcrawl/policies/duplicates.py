"""Filters that look a text up among the accepted ones."""

import hashlib
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import ne, or_
from typing import Protocol, Self
from zlib import crc32

from webcrawl.items import Page
from webcrawl.policies.filters import PageFilter

_BINS = 128
_BAND = 6  # bins to a key: texts that share 85% meet in some key 99.99% of the time, those with 30% 1.5%
_NEAR = 0.8
_BAND_KEY = struct.Struct(f"<{_BAND + 1}H")
_SKETCH = struct.Struct(f"<{_BINS}H")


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


class NearDuplicateFilter(PageFilter):
    """Rejects a text that shares 80% of its three-word runs with an accepted one, by MinHash."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._last = "", Sketch([0] * _BINS)

    def accepts(self, page: Page) -> bool:
        sketch = self._sketch(page.text)
        others = (
            Sketch.unpack(value) for value in self._index.find(sketch.keys) if len(value) == _SKETCH.size
        )
        return not any(sketch.resemblance(other) >= _NEAR for other in others)

    def remember(self, page: Page) -> None:
        sketch = self._sketch(page.text)
        self._index.add(page.url, sketch.keys, sketch.packed)

    def _sketch(self, text: str) -> "Sketch":
        if text is not self._last[0]:
            self._last = text, Sketch.of(text)
        return self._last[1]


@dataclass
class Sketch:
    """Of a text's three-word runs. Texts that are alike have a key in common."""

    bins: Sequence[int]

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(_min_hashes(text))

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return cls(_SKETCH.unpack(packed))

    @property
    def packed(self) -> bytes:
        return _SKETCH.pack(*self.bins)

    @cached_property
    def keys(self) -> list[int]:
        # Empty bins are skipped, or all short texts would meet in their keys.
        bands = ((i, *self.bins[i : i + _BAND]) for i in range(0, _BINS - _BAND + 1, _BAND))
        return [_key(hashlib.sha256(_BAND_KEY.pack(*band)).digest()) for band in bands if any(band[1:])]

    def resemblance(self, other: "Sketch") -> float:
        filled = _BINS - list(map(or_, self.bins, other.bins)).count(0)
        return 1 - sum(map(ne, self.bins, other.bins)) / filled


def _min_hashes(text: str) -> list[int]:
    """One-permutation MinHash."""
    words = text.lower().encode().split()
    if len(words) * 20 < len(text):  # a script without spaces
        words = list(map(str.encode, text))
    runs = sorted(set(map(crc32, map(b" ".join, zip(words, words[1:], words[2:], strict=False)))))
    # The smallest few thousand fill every bin.
    smallest = {run % _BINS: run for run in reversed(runs[: _BINS * 16])}
    return [smallest[i] // _BINS % 0xFFFF + 1 if i in smallest else 0 for i in range(_BINS)]


def _key(digest: bytes) -> int:
    return int.from_bytes(digest[:8], signed=True)
