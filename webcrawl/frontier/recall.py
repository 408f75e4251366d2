"""Decides what an earlier run's answer is good for."""

import time

from scrapy.http import Response

from webcrawl.entries import SITEMAP
from webcrawl.frontier.tickets import Ticket
from webcrawl.options import Options
from webcrawl.plan import Plan
from webcrawl.policies.revisit import POLICIES
from webcrawl.store.database import Database
from webcrawl.store.history import ChangeHistory
from webcrawl.store.versions import Versions


def _revisits_all(options: Options) -> bool:
    return options.budget is None and options.revisit in ("uniform", "optimal")


def plan_revisits(options: Options, db: Database, run: int) -> None:
    """Made once, when the run starts, so that a budget holds across resumes and workers."""
    if not _revisits_all(options):
        history = ChangeHistory(db, run)
        policy = POLICIES[options.revisit]()
        history.plan(policy.choose(history.candidates(), budget=options.budget, now=time.time(), run=run))


class Recall:
    def __init__(self, plan: Plan, versions: Versions, run: int) -> None:
        self._plan = plan
        self._versions = versions
        self._run = run

    def apply(self, ticket: Ticket) -> None:
        """Make the request conditional, or answer it from the store if the page is not due."""
        previous, options = ticket.previous, self._plan.options
        if previous is None or ticket.earlier or (self._plan.fetches_in_full and ticket.is_internal):
            return
        if ticket.entry.reach == SITEMAP:
            has_enough = previous.reading == "sitemap"
        else:
            has_enough = (
                self._plan.reading.is_met_by(previous.reading) if ticket.is_internal else not previous.reading
            )
        is_due = _revisits_all(options) or previous.planned_for == self._run
        if not is_due and not (previous.failed and options.revisit == "none"):
            stored = self._versions.page(ticket.entry.url, previous.version)
            if has_enough or stored.outcome != "ok":
                ticket.is_due, ticket.is_conditional = False, True
                ticket.answer = Response(ticket.entry.url, status=304)
                return
        ticket.is_conditional = has_enough and bool(previous.etag or previous.last_modified)
