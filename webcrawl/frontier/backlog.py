"""Some of a host's URLs in the store, with the best of them in memory."""

from collections import deque
from collections.abc import Container

from webcrawl.store.entries import FILE, Waiting


class Backlog:
    __slots__ = ("_best", "_buffer", "_has_more", "of_files")

    def __init__(self, *, of_files: bool) -> None:
        self.of_files = of_files
        self._buffer: deque[Waiting] = deque()
        self._has_more = False  # the store may hold others
        self._best = FILE  # the highest score among those others

    def __bool__(self) -> bool:
        return self._has_more or bool(self._buffer)

    @property
    def first(self) -> Waiting | None:
        return self._buffer[0] if self._buffer else None

    @property
    def score(self) -> float:
        return self._buffer[0].entry.score if self._buffer else self._best

    @property
    def needs_filling(self) -> bool:
        return self._has_more and not self._buffer

    def take(self) -> Waiting:
        return self._buffer.popleft()

    def fill(self, found: list[Waiting], taken: Container[str], *, has_more: bool) -> None:
        """The store still lists the URLs that were `taken`, until they are committed."""
        self._has_more = has_more
        self._best = found[-1].entry.score if found else FILE
        self._buffer.extend(waiting for waiting in found if waiting.entry.url not in taken)

    def gain(self, score: float) -> None:
        """The store has new URLs, of which the best has this score."""
        if self._buffer and score > self._buffer[-1].entry.score:
            score = max(score, self._buffer[0].entry.score)
            self._buffer.clear()
        self._best = max(score, self._best) if self._has_more else score
        self._has_more = True

    def clear(self) -> None:
        self._buffer.clear()
        self._has_more = False
