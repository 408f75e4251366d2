"""Fails a run that has lost most of the pages that the last one had."""

from collections import Counter

from webcrawl.items import Reason
from webcrawl.plan import Plan
from webcrawl.store.database import Database
from webcrawl.store.runs import Runs
from webcrawl.store.totals import count_pages, read_reasons, redirect_targets

_FEWEST = 10  # pages before; a smaller site may well halve


def describe_loss(plan: Plan, db: Database, run: int) -> str:
    """Why the run fails, or an empty string."""
    for last in reversed(Runs(db).all()):
        if last.id < run and last.state == "finished" and not plan.differences_from(last.options):
            before, now = count_pages(db, last.id), count_pages(db, run)
            if before < _FEWEST or now >= before * (1 - plan.options.max_loss):
                break
            return (
                f"run {run} has {now:,} of the {before:,} pages that run {last.id} had. The likeliest cause:"
                f" {_cause(db, last.id, run)}. If that is right, run it once with -a max_loss=1."
            )
    return ""


def _cause(db: Database, last: int, run: int) -> str:
    """Whatever more URLs have met than before."""
    causes: Counter[str] = Counter()
    for cause, count in (read_reasons(db, run) - read_reasons(db, last)).items():
        outcome, detail = cause.outcome, cause.detail
        if outcome == "robots":
            causes["robots.txt now forbids URLs"] += count
        elif cause.reason == Reason.NOFOLLOW_PAGE:
            causes["a page such as the start page is marked nofollow, which leaves out URLs"] += count
        elif outcome in ("http_error", "network_error"):
            causes["URLs are newly broken"] += count
        elif outcome not in ("ok", "redirect", "off_site"):
            causes[f"URLs are newly {outcome}{detail and ': '}{detail}"] += count
    for target, count in (redirect_targets(db, run) - redirect_targets(db, last)).most_common(1):
        causes[f"URLs now redirect to {target}"] = count
    return next((f"{cause} ({n:,})" for cause, n in causes.most_common(1)), "the pages link to fewer others")
