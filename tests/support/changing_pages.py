"""Drives the real revisit policies over pages that change at random."""

import math
import random
from dataclasses import dataclass

from webcrawl.policies.revisit import POLICIES, History


@dataclass
class Outcome:
    freshness: float  # the share of the time that the copy was right, averaged over the pages
    caught: int  # visits that found a change
    visits: list[int]


def simulate(policy, rates, *, budget, runs, interval=1.0, known=False, warm_up=0, seed=1):
    """With `known`, the policy starts from a long history that shows the true rates, and learns nothing."""
    chance = random.Random(seed)
    pages = [History(id=n, checked=-chance.random() * interval) for n in range(len(rates))]
    for page, rate in zip(pages, rates, strict=True) if known else ():
        page.intervals, gap = 10**6, 0.01
        page.changes = round(page.intervals * -math.expm1(-rate * gap))
        page.changed_time, page.steady_time = page.changes * gap, (page.intervals - page.changes) * gap
    goes_stale = [chance.expovariate(rate) for rate in rates]
    fresh, caught, visits = 0.0, 0, [0] * len(rates)
    for run in range(1, warm_up + runs + 1):
        now = run * interval
        if run == warm_up + 1:
            fresh, caught, visits = 0.0, 0, [0] * len(rates)
        fresh += sum(min(max(at - now + interval, 0), interval) for at in goes_stale)
        for page in POLICIES[policy]().choose(pages, budget=budget, now=now, run=run):
            changed = goes_stale[page.id] <= now
            if not known:
                page.intervals += 1
                page.changes += changed
                page.changed_time += (now - page.checked) * changed
                page.steady_time += (now - page.checked) * (not changed)
            page.checked, page.run = now, run
            goes_stale[page.id] = now + chance.expovariate(rates[page.id])
            caught += changed
            visits[page.id] += 1
    return Outcome(fresh / (runs * interval * len(rates)), caught, visits)


def thousand_pages(policy):
    """Rates from once in 300 runs to three times a run, evenly on a log scale; a fifth are visited in a run."""
    chance = random.Random(7)
    return simulate(policy, [10 ** chance.uniform(-2.5, 0.5) for _ in range(1000)], budget=200, runs=100)
