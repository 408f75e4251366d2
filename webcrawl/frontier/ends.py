"""Asks the end conditions whether the run is over, and how much more may be sent."""

import sys

from webcrawl.plan import Plan
from webcrawl.policies.ends import Progress

# Pages in flight to a host when a ranker reads links and the budget is limited. More would be chosen blind.
_CHOOSY = 4


def check_ends(plan: Plan, progress: Progress, on_their_way: int, hosts: int) -> tuple[str, int]:
    """The condition that is met, if any, and how many more pages may be sent."""
    is_choosy = plan.rank.reads_links and plan.limits.politeness.concurrency is None
    most = _CHOOSY * max(hosts, 1) if is_choosy else sys.maxsize
    for end in plan.ends:
        with end.blamed():
            if end.met(progress):
                return end.describe(), 0
            most = min(most, max(end.room(progress), 1))
    return "", max(most - on_their_way, 0)
