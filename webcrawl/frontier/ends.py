"""Asks the end conditions whether the run is over, and how much more may be sent."""

import sys
from dataclasses import replace
from datetime import timedelta

from webcrawl.frontier.commits import Commits
from webcrawl.frontier.hosts import Hosts
from webcrawl.frontier.results import Results
from webcrawl.frontier.writer import BatchWriter
from webcrawl.plan import Plan
from webcrawl.policies.ends import Progress
from webcrawl.store.results import ACCEPTED

# Pages in flight to a host when a ranker reads links and the budget is limited. More would be chosen blind.
_CHOOSY = 4


class EndConditions:
    def __init__(
        self, plan: Plan, writer: BatchWriter, commits: Commits, hosts: Hosts, results: Results
    ) -> None:
        self._plan, self._writer, self._commits = plan, writer, commits
        self._hosts, self._results = hosts, results
        self._reason = ""
        self.budget = sys.maxsize  # for more pages on their way

    @property
    def reason(self) -> str:
        """The condition that was met, here or by another worker."""
        return self._reason or self._commits.ended_by

    def check(self, shallowest: int | None = None) -> None:
        if not self._plan.ends or self.reason:
            return
        saved, batch = self._commits.tally, self._writer.batch
        fetches = [fetch for fetch in self._results.open.values() if fetch.is_page]
        held = [fetch.result.page for fetch in fetches if fetch.result]
        accepted = Progress(
            pages=saved.pages + batch.tally.pages,
            documents=saved.documents + batch.tally.documents,
            elapsed=timedelta(seconds=self._writer.elapsed),
            waiting=saved.waiting - len(batch.results) - len(batch.refused),
            shallowest=shallowest,
        )
        self._reason, most = self._ask(accepted)
        if held and not self._reason:  # they use up the budget, but end the run only once they are accepted
            documents = accepted.documents + sum(page.verdict == ACCEPTED for page in held if page)
            _, most = self._ask(replace(accepted, pages=accepted.pages + len(held), documents=documents))
        self.budget = max(most - (len(fetches) - len(held)), 0)

    def _ask(self, progress: Progress) -> tuple[str, int]:
        """Return the condition that is met, if any, and how many more pages there may be."""
        is_choosy = self._plan.rank.reads_links and self._plan.limits.politeness.concurrency is None
        most = _CHOOSY * max(self._hosts.with_work, 1) if is_choosy else sys.maxsize
        for end in self._plan.ends:
            with end.blamed():
                if end.met(progress):
                    return end.describe(), 0
                most = min(most, max(end.room(progress), 1))
        return "", most
