"""The frontier's record of a URL."""

import msgspec

from webcrawl.items import Outcome

# An entry's `reach` says how the crawl came by it, and only ever falls. From 0 up to CHECK it is the depth.
START = -2  # a start URL, or where one redirects
SITEMAP = -1
CHECK = 1_000_000  # requested for its status only: an asset or an off-site target
TOO_DEEP = CHECK + 1
UNREACHED = CHECK + 2  # met, but by no link that is followed

FIRST = 1e18  # the score of what goes before any ranked URL
LAST = -1e18

# Details of a pending entry that goes last when its run is resumed.
POSTPONED = "its host asked to be left alone"
FAILURES = "failures so far: "


class Entry(msgspec.Struct, gc=False):
    """A URL as it is offered to the store, and as the store hands it back."""

    url: str
    reach: int
    outcome: Outcome = "pending"
    detail: str = ""
    score: float = 0.0
    spelling: str = ""
    rule: int = 0
    hops: int = 0  # redirects since the last click
    suspicion: str = ""  # the trap rule that watches it
    streak: int = 0  # links in a row along which the query grew
    id: int = 0

    @property
    def depth(self) -> int:
        return max(self.reach, 0)

    @property
    def failures(self) -> int:
        return int(self.detail.removeprefix(FAILURES)) if self.detail.startswith(FAILURES) else 0


class Previous(msgspec.Struct, gc=False):
    """What the store remembers of the last time that a URL answered."""

    version: int
    reading: str
    etag: str
    last_modified: str
    checked: float
    failed: bool
    planned_for: int  # the run whose revisit plan chose it


class Waiting(msgspec.Struct, gc=False):
    entry: Entry
    previous: Previous | None
    earlier: int | None  # its version from this run, if a cookie calls for another try


class Window(msgspec.Struct, frozen=True):
    """The waiting URLs that the end conditions let through."""

    max_depth: int = CHECK
    min_score: float = 2 * LAST
