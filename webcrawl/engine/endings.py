"""Why a crawl stops."""

from dataclasses import dataclass

from webcrawl.errors import CrawlError, OutageError, Status
from webcrawl.store.runs import RunState


@dataclass(frozen=True)
class Ending:
    reason: str
    status: Status = Status.DONE
    state: RunState = "finished"  # in which it leaves the run
    is_error: bool = False
    is_doubtful: bool = False  # the site was not itself, so the feeds of an earlier run are not replaced

    @classmethod
    def interrupted(cls, reason: str) -> "Ending":
        return cls(reason, Status.UNFINISHED, "unfinished")

    @classmethod
    def from_error(cls, error: CrawlError) -> "Ending":
        return cls(
            str(error), error.status, "unfinished", is_error=True, is_doubtful=isinstance(error, OutageError)
        )


COMPLETE = Ending("nothing left to crawl")
