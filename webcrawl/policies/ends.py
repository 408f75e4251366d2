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


class _Limit(EndCondition):
    option: str

    def __init__(self, limit: float) -> None:
        self._limit = limit

    def met(self, progress: Progress) -> bool:
        return self.room(progress) <= 0

    def describe(self) -> str:
        return f"{self.name} ({self.option.format(self._limit)})"


class CorpusSizeEndCondition(_Limit):
    option = "max_docs={}"

    def room(self, progress: Progress) -> int:
        return int(self._limit) - progress.documents


class PageCountEndCondition(_Limit):
    option = "max_pages={}"

    def room(self, progress: Progress) -> int:
        return int(self._limit) - progress.pages


class RuntimeEndCondition(_Limit):
    option = "max_time={:g}s"

    def met(self, progress: Progress) -> bool:
        return progress.elapsed.total_seconds() >= self._limit


class DepthEndCondition(_Limit):
    option = "max_depth={}"

    def met(self, progress: Progress) -> bool:
        return progress.shallowest is not None and progress.shallowest > self._limit


class ScoreEndCondition(_Limit):
    option = "min_score={:g}"

    def met(self, progress: Progress) -> bool:
        return progress.shallowest is not None
