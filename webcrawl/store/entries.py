"""The frontier's record of a URL."""

from enum import IntEnum

import msgspec

from webcrawl.items import Cause, Outcome, Reason

FIRST = 1e18  # the score of what goes before any ranked URL
LAST = -1e18
FILE = 1.5 * LAST  # of a file that a page loads. Those wait apart, as they need not wait for a page's slot.
IGNORES_ROBOTS = -2  # in place of a rule
NO_LIMIT = 1 << 30  # a depth


class Via(IntEnum):
    """How a run came by a URL, from the best way to the worst."""

    START = 0  # a start URL, or where one redirects
    SITEMAP = 1  # named as a sitemap
    LINK = 2  # by clicks, or listed in a sitemap
    CHECK = 3  # requested for its status only: an asset or an off-site target
    TOO_DEEP = 4
    UNREACHED = 5  # met, but by no link that is followed
    REQUEST = 6  # a request of a spider's own, which is no part of the graph


class Route(msgspec.Struct, frozen=True, order=True, gc=False):
    """The smaller of two routes is the better. A URL keeps the best one that the run has found."""

    via: int
    depth: int = 0


START, SITEMAP, LISTED, CHECK, TOO_DEEP, UNREACHED, REQUEST = map(Route, Via)


class Entry(msgspec.Struct, gc=False):
    """A URL as it is discovered, and as the store hands it back."""

    url: str
    route: Route
    outcome: Outcome = "pending"
    detail: str = ""
    score: float = 0.0
    original: str = ""  # the URL as the page wrote it, where that is not the canonical form
    rule: int = 0
    hops: int = 0  # redirects since the last click
    suspicion: str = ""  # the trap rule that watches it
    streak: int = 0  # links in a row along which the query grew
    failures: int = 0  # of its requests, before the run was stopped
    request: bytes | None = None  # what a spider's own code made of it, packed
    reason: Reason = Reason.NONE
    alias: str = ""  # the origin under which a page has linked to it, if it is crawled under the site's own
    distance: int = 0  # from the start hosts, as frontier/distance.py measures it, if max_hops is set
    id: int = 0

    def as_alias(self, url: str) -> "Entry":
        """Return an entry for another name of this URL, which is as near to the start."""
        return Entry(url, self.route, score=self.score, distance=self.distance)

    def leave_out(self, cause: Cause) -> None:
        self.outcome, self.detail, self.reason = cause.outcome, cause.detail, cause.reason


class Previous(msgspec.Struct, gc=False):
    """What the store remembers of the last time that a URL answered."""

    version: int
    reader: int  # the version of the page reader that read it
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

    max_depth: int = NO_LIMIT
    min_score: float = 2 * LAST
