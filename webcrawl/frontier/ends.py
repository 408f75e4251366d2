"""Asks the end conditions whether the run is over, and how much more may be sent."""

import sys
from datetime import timedelta

from webcrawl.frontier.hosts import HostQueues
from webcrawl.frontier.open import OpenFetches
from webcrawl.frontier.outage import OutageDetector
from webcrawl.frontier.writer import BatchWriter
from webcrawl.plan import Plan
from webcrawl.policies.ends import Progress
from webcrawl.store.results import ACCEPTED

# Pages in flight to a host when a ranker reads links and the budget is limited. More would be chosen blind.
_CHOOSY = 4


class EndConditions:
    def __init__(
        self, plan: Plan, writer: BatchWriter, hosts: HostQueues, fetches: OpenFetches, outage: OutageDetector
    ) -> None:
        self._plan, self._writer, self._hosts = plan, writer, hosts
        self._fetches, self._outage = fetches, outage
        self.reason = ""  # the condition that was met, here or by another worker
        self.room = sys.maxsize  # for more pages on their way

    def check(self, shallowest: int | None = None) -> None:
        if not self._plan.ends or self.reason:
            return
        saved, batch, fetches = self._writer.tally, self._writer.batch, self._fetches.by_url
        held = [page for url, page in self._fetches.held.items() if fetches[url].is_page]
        progress = Progress(
            pages=saved.pages + batch.tally.pages + len(held),
            documents=saved.documents
            + batch.tally.documents
            + sum(page.verdict == ACCEPTED for page in held),
            elapsed=timedelta(seconds=self._writer.elapsed),
            waiting=saved.waiting - len(batch.results) - len(batch.refused),
            shallowest=shallowest,
        )
        reason, most = self._ask(progress)
        on_their_way = sum(fetch.is_page for fetch in fetches.values()) - len(held)
        self.room = max(most - on_their_way, 0)
        if not held or self._outage.is_waiting:  # held pages count only once they are accepted
            self.reason = reason

    def _ask(self, progress: Progress) -> tuple[str, int]:
        """The condition that is met, if any, and how many more pages there may be."""
        is_choosy = self._plan.rank.reads_links and self._plan.limits.politeness.concurrency is None
        most = _CHOOSY * max(self._hosts.with_work, 1) if is_choosy else sys.maxsize
        for end in self._plan.ends:
            with end.blamed():
                if end.met(progress):
                    return end.describe(), 0
                most = min(most, max(end.room(progress), 1))
        return "", most
