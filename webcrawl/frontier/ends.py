"""Asks the end conditions whether the run is over, and how much more may be sent."""

from webcrawl.plan import Plan
from webcrawl.policies.ends import Progress

# Pages in flight to a host when a ranker reads links and the budget is limited. More would be chosen blind.
_CHOOSY = 4


def check_ends(plan: Plan, progress: Progress, on_their_way: int, hosts: int) -> tuple[str, bool]:
    """The condition that is met, if any, and whether there is room for another page."""
    is_choosy = plan.rank.reads_links and plan.limits.politeness.concurrency is None
    has_room = not is_choosy or on_their_way < _CHOOSY * max(hosts, 1)
    for end in plan.ends:
        with end.blamed():
            if end.met(progress):
                return end.describe(), False
            has_room &= on_their_way < max(end.room(progress), 1)
    return "", has_room
