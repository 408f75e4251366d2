"""Decides what an earlier run's answer is good for."""

from operator import itemgetter

from webcrawl.extract.reading import READER, Role
from webcrawl.frontier.fetch import Fetch
from webcrawl.options import Options
from webcrawl.plan import Plan
from webcrawl.policies.revisit import POLICIES
from webcrawl.store.captures import Captures
from webcrawl.store.database import Database
from webcrawl.store.history import ChangeHistory
from webcrawl.store.runs import Run, Runs
from webcrawl.store.versions import Versions


def _revisits_all(options: Options) -> bool:
    return options.budget is None and options.revisit in ("uniform", "optimal")


def plan_revisits(options: Options, db: Database, run: int) -> None:
    """Made once, when the run starts, so that a budget holds across resumes and workers."""
    if not _revisits_all(options):
        history, policy = ChangeHistory(db, run), POLICIES[options.revisit]()
        candidates = history.candidates(_last_whole_run(Runs(db).all()))
        history.plan(policy.choose(candidates, budget=options.budget, now=db.now(), run=run))


def _last_whole_run(runs: list[Run]) -> int:
    """The newest that went as far as this one will. What it did not reach is no longer on the site."""
    extent = itemgetter("DEPTH_LIMIT", "scope", "allow", "deny", "assets", "external", "sitemap")
    whole = (run for run in runs if run.state == "finished" and not run.tally.waiting)
    return max((run.id for run in whole if extent(run.options) == extent(runs[-1].options)), default=0)


def revalidate(fetch: Fetch, plan: Plan, versions: Versions, captures: Captures, run: int) -> None:
    """Make the request conditional, or answer it from the store if the page is not due."""
    previous, options = fetch.previous, plan.options
    if previous is None or fetch.earlier or plan.fetches_in_full(is_internal=fetch.is_internal):
        return
    if options.warc and not captures.holds(fetch.entry.url, previous):
        return
    if fetch.role in (Role.SITEMAP, Role.ANCHORS, Role.STATUS):
        has_enough = previous.reading == ("" if fetch.role is Role.STATUS else fetch.role.name.lower())
    else:
        has_enough = plan.reading.is_met_by(previous.reading)
    has_enough &= previous.reader == READER
    is_due = _revisits_all(options) or previous.planned_for == run
    is_due |= previous.failed and options.revisit == "none"
    if not is_due and (has_enough or versions.facts(fetch.entry.url, previous.version).outcome != "ok"):
        fetch.let_previous_stand()
    else:
        fetch.is_conditional = has_enough and bool(previous.etag or previous.last_modified)
