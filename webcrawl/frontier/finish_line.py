"""Asks the end conditions whether the run is over, and how much more may be sent."""

from datetime import timedelta

from webcrawl.endings import Ending
from webcrawl.frontier.state import Frontier
from webcrawl.plan import Plan
from webcrawl.policies.ends import Progress

# Pages in flight to a host when a ranker reads links and the budget is limited. More would be chosen blind.
_CHOOSY = 4


class FinishLine:
    def __init__(self, plan: Plan, frontier: Frontier) -> None:
        self._ends = plan.ends
        self._is_choosy = plan.rank.reads_links and plan.limits.manners.concurrency is None
        self._frontier = frontier
        self.has_room = True

    def check(self, shallowest: int | None = None) -> Ending | None:
        if not self._ends:
            return None
        ledger = self._frontier.ledger
        saved, batch = ledger.tally, ledger.batch
        progress = Progress(
            pages=saved.pages + batch.tally.pages,
            documents=saved.documents + batch.tally.documents,
            elapsed=timedelta(seconds=ledger.elapsed),
            waiting=saved.waiting - len(batch.results) - len(batch.refused),
            shallowest=shallowest,
        )
        on_their_way = sum(ticket.is_page for ticket in self._frontier.tickets.values())
        self.has_room = not self._is_choosy or on_their_way < _CHOOSY * max(
            len(self._frontier.rota.working), 1
        )
        for end in self._ends:
            with end.blamed():
                if end.met(progress):
                    return Ending(end.describe())
                self.has_room &= on_their_way < max(end.room(progress), 1)
        return None
