"""Which known pages a run asks for again. The model is Cho and Garcia-Molina's: changes come at random."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass

HUB_RUNS = 3  # `optimal` looks at a start page or a hub at least every third run
_HUB_SHARE = 0.05
_HUB_LINKS = 10


@dataclass(slots=True, kw_only=True)
class History:
    """What the visits to one page have shown. Times are in any one unit."""

    id: int
    checked: float
    run: int = 0  # in which it was last checked
    intervals: int = 0
    changes: int = 0
    changed_time: float = 0.0  # the intervals that ended in a change, added up
    steady_time: float = 0.0
    links: int = 0
    is_start: bool = False

    @property
    def rate(self) -> float | None:
        """Changes per unit of time, or None before the second visit.

        The likelihood's maximum, with the changed intervals taken at their mean, and half a steady interval
        added. For even intervals I this is -ln((n - X + 0.5) / (n + 0.5)) / I.
        """
        total = self.changed_time + self.steady_time
        if not self.intervals or total <= 0:
            return None
        mean = total / self.intervals
        if not self.changed_time:  # a rate of 0 would never be looked at again: assume half a change
            return math.log1p(0.5 * mean / (total + mean / 2)) / mean
        return (
            math.log1p(self.changed_time / (self.steady_time + mean / 2)) * self.changes / self.changed_time
        )


class RevisitPolicy:
    def choose(self, pages: Sequence[History], *, budget: int | None, now: float, run: int) -> list[History]:
        if budget is None:
            return list(pages)
        return heapq.nlargest(budget, pages, key=lambda page: self.urgency(page, now - page.checked))

    def urgency(self, page: History, age: float) -> tuple[float, float]:
        """A page whose rate is not known yet goes first. Among equals, the one that has waited longest."""
        rate = page.rate
        return (math.inf if rate is None else self.gain(rate, max(age, 0.0))), age

    def gain(self, rate: float, age: float) -> float:
        raise NotImplementedError


class NoRevisit(RevisitPolicy):
    def choose(self, pages: Sequence[History], *, budget: int | None, now: float, run: int) -> list[History]:
        return []


class UniformRevisit(RevisitPolicy):
    def urgency(self, page: History, age: float) -> tuple[float, float]:
        return age, age


class ProportionalRevisit(RevisitPolicy):
    def choose(self, pages: Sequence[History], *, budget: int | None, now: float, run: int) -> list[History]:
        if budget is not None:
            return super().choose(pages, budget=budget, now=now, run=run)
        # The fastest page is due every run, and one half as fast every other.
        fastest = max((page.rate or 0.0 for page in pages), default=0.0)
        return [page for page in pages if (page.rate or fastest) * (run - page.run + 0.5) >= fastest]

    def gain(self, rate: float, age: float) -> float:
        return rate * age


class OptimalRevisit(RevisitPolicy):
    def choose(self, pages: Sequence[History], *, budget: int | None, now: float, run: int) -> list[History]:
        if budget is None:
            return list(pages)
        widest = heapq.nlargest(math.ceil(len(pages) * _HUB_SHARE), pages, key=lambda page: page.links)
        hubs = {page.id for page in widest if page.links >= _HUB_LINKS}
        overdue = [
            page for page in pages if (page.is_start or page.id in hubs) and run - page.run >= HUB_RUNS
        ]
        # The overdue pages get up to half of the budget, start pages first.
        kept = sorted(overdue, key=lambda page: (not page.is_start, page.run))[: (budget + 1) // 2]
        ids = {page.id for page in kept}
        rest = [page for page in pages if page.id not in ids]
        return kept + super().choose(rest, budget=budget - len(kept), now=now, run=run)

    def gain(self, rate: float, age: float) -> float:
        """The slope of freshness, (1 - e^-r) / r, against the visit rate, if it were visited at this age.

        The best rates make the slopes equal, and always taking the steepest does that. No slope exceeds
        1 / rate, which is how a page that changes too fast is given up.
        """
        r = rate * age
        return (-math.expm1(-r) - r * math.exp(-r)) / rate


POLICIES: dict[str, type[RevisitPolicy]] = {
    "uniform": UniformRevisit,
    "none": NoRevisit,
    "proportional": ProportionalRevisit,
    "optimal": OptimalRevisit,
}
