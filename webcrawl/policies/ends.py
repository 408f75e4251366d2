"""End conditions. The first one met ends the run."""

import sys
from dataclasses import dataclass
from datetime import timedelta

from webcrawl.policies.base import Policy


@dataclass(frozen=True, kw_only=True, slots=True)
class Progress:
    """The whole run so far, across resumes and workers."""

    pages: int  # requests for pages that have been answered; retries, assets and robots.txt aside
    documents: int
    elapsed: timedelta
    waiting: int  # URLs still to fetch
    shallowest: int | None = None  # set once max_depth and min_score hold back all that is waiting


class EndCondition(Policy):
    def met(self, progress: Progress) -> bool:
        raise NotImplementedError

    def room(self, progress: Progress) -> int:
        """How many pages may be on their way at once. Override it to make a count exact."""
        return sys.maxsize

    def describe(self) -> str:
        return self.name


class CorpusSizeEndCondition(EndCondition):
    def __init__(self, max_docs: int) -> None:
        self._limit = max_docs

    def met(self, progress: Progress) -> bool:
        return self.room(progress) <= 0

    def room(self, progress: Progress) -> int:
        return self._limit - progress.documents

    def describe(self) -> str:
        return f"{self.name} (max_docs={self._limit})"


class PageCountEndCondition(EndCondition):
    def __init__(self, max_pages: int) -> None:
        self._limit = max_pages

    def met(self, progress: Progress) -> bool:
        return self.room(progress) <= 0

    def room(self, progress: Progress) -> int:
        return self._limit - progress.pages

    def describe(self) -> str:
        return f"{self.name} (max_pages={self._limit})"


class RuntimeEndCondition(EndCondition):
    def __init__(self, max_time: timedelta) -> None:
        self._limit = max_time

    def met(self, progress: Progress) -> bool:
        return progress.elapsed >= self._limit

    def describe(self) -> str:
        return f"{self.name} (max_time={self._limit.total_seconds():g}s)"


class DepthEndCondition(EndCondition):
    def __init__(self, max_depth: int) -> None:
        self._limit = max_depth

    def met(self, progress: Progress) -> bool:
        return progress.shallowest is not None and progress.shallowest > self._limit

    def describe(self) -> str:
        return f"{self.name} (max_depth={self._limit})"


class ScoreEndCondition(EndCondition):
    def __init__(self, min_score: float) -> None:
        self._limit = min_score

    def met(self, progress: Progress) -> bool:
        return progress.shallowest is not None

    def describe(self) -> str:
        return f"{self.name} (min_score={self._limit:g})"
