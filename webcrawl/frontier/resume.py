"""Chooses between continuing a store's newest run and starting another."""

from webcrawl.errors import UsageError
from webcrawl.frontier.revalidation import plan_revisits
from webcrawl.plan import Plan
from webcrawl.store.database import Database
from webcrawl.store.history import ChangeHistory
from webcrawl.store.notes import Notes
from webcrawl.store.runs import Run, Runs

_MAX_AGE = 24 * 3600


def choose_run(plan: Plan, db: Database) -> tuple[Run, bool]:
    """The run, and whether it had begun before. Call it inside `Database.writing`."""
    runs = Runs(db)
    newest = runs.newest()
    if newest and newest.state == "unfinished" and _continues(plan, db, newest):
        runs.set_options(newest.id, plan.signature | plan.politeness)
        return newest, True
    run = runs.start(plan.signature | plan.politeness)
    if newest and newest.options.get("source") != run.options["source"]:
        ChangeHistory(db, run.id).distrust(since=0)  # what a build has said is not what the site says
    plan_revisits(plan.options, db, run.id)
    return run, False


def _continues(plan: Plan, db: Database, run: Run) -> bool:
    differing = plan.differences_from(run.options)
    if db.shared and db.leases(run.id, plan.limits.lease).live_workers():
        differing += [name for name, value in plan.politeness.items() if run.options.get(name) != value]
        if differing:
            raise UsageError(
                f"the workers of run {run.id} have another {', '.join(differing)}. Give this one the same options."
            )
        return True
    if differing or Notes(db, run.id).get("unstored", "") or plan.options.resume is False:
        return False
    return bool(plan.options.resume or plan.limits.jobdir) or db.now() - run.updated <= _MAX_AGE
