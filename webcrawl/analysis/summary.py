"""A run's figures, as summary.json and the Python API give them."""

from datetime import UTC, datetime
from typing import Any

from webcrawl.store.runs import Run
from webcrawl.store.totals import Totals


def summarize(run: Run, totals: Totals) -> dict[str, Any]:
    return {
        "run": run.id,
        "start_urls": run.options["start_urls"][:100],
        "state": run.state,
        "reason": run.reason,
        "started": _timestamp(run.started),
        "ended": _timestamp(run.updated),
        "seconds": round(run.elapsed, 2),
        "pages": totals.pages,
        "fetched": run.tally.settled,
        "links": run.tally.links,
        "broken": totals.broken,
        "unreachable": totals.unreachable,
        "waiting": totals.outcomes["pending"],
        "outcomes": dict(sorted(totals.outcomes.items())),
        "items": run.tally.items,
        "documents": run.tally.documents,
        "rejected": dict(totals.rejected.most_common()),
        "reserved": dict(totals.reserved.most_common()),
    }


def _timestamp(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")
