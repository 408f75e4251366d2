"""The filter for texts that are nearly an accepted one. It has a file of its own, as it loads NumPy."""

from functools import lru_cache

from webcrawl.items import Page
from webcrawl.policies.duplicates import Index
from webcrawl.policies.filters import PageFilter
from webcrawl.policies.sketches import Sketches, keys_of, resemblances, sketch_of, unpacked

_NEAR = 0.8


class NearDuplicateFilter(PageFilter):
    """Rejects a text that shares 80% of its three-word runs with an accepted one."""

    def __init__(self, index: Index) -> None:
        self._index = index

    def accepts(self, page: Page) -> bool:
        sketch, keys = _sketch_and_keys(page.text)
        others = [value for value in self._index.find(keys) if len(value) == sketch.nbytes]
        return not (others and resemblances(sketch, unpacked(b"".join(others))).max() >= _NEAR)

    def remember(self, page: Page) -> None:
        sketch, keys = _sketch_and_keys(page.text)
        self._index.add(page.url, keys, sketch.tobytes())


@lru_cache(maxsize=1)  # a text that is accepted is remembered next
def _sketch_and_keys(text: str) -> tuple[Sketches, list[int]]:
    sketch = sketch_of(text)
    return sketch, [key for key in keys_of(sketch).tolist() if key]
