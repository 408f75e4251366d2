"""Decides what an earlier run's answer is good for."""

import time
from operator import itemgetter

from scrapy.http import Response

from webcrawl.entries import SITEMAP
from webcrawl.frontier.tickets import Ticket
from webcrawl.options import Options
from webcrawl.plan import Plan
from webcrawl.policies.revisit import POLICIES
from webcrawl.store.database import Database
from webcrawl.store.history import ChangeHistory
from webcrawl.store.runs import Run, Runs
from webcrawl.store.versions import Versions


def _revisits_all(options: Options) -> bool:
    return options.budget is None and options.revisit in ("uniform", "optimal")


def plan_revisits(options: Options, db: Database, run: int) -> None:
    """Made once, when the run starts, so that a budget holds across resumes and workers."""
    if not _revisits_all(options):
        history = ChangeHistory(db, run)
        policy = POLICIES[options.revisit]()
        history.plan(
            policy.choose(
                history.candidates(_last_whole_run(Runs(db).all())),
                budget=options.budget,
                now=time.time(),
                run=run,
            )
        )


def _last_whole_run(runs: list[Run]) -> int:
    """The newest that went as far as this one will. What it did not reach is no longer on the site."""
    reach = itemgetter("DEPTH_LIMIT", "scope", "allow", "deny", "assets", "external", "sitemap")
    whole = (run for run in runs if run.state == "finished" and not run.tally.waiting)
    return max((run.id for run in whole if reach(run.options) == reach(runs[-1].options)), default=0)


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
