"""One host's work and pace, in memory."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from time import monotonic

from webcrawl.frontier.fetch import Fetch
from webcrawl.options.limits import Politeness
from webcrawl.policies.politeness import Pace
from webcrawl.store.entries import LAST, Waiting
from webcrawl.urls.hosts import registered_domain, split_origin

_PASSED_OVER = 2.0  # seconds

# A place in a heap: a score, negated, or a time to wake; then the host's number, its place, and the host.
Place = tuple[float, int, int, "Host | ClosedHost"]


@dataclass(slots=True, eq=False)
class Server:
    """The hosts of one registrable domain on one address."""

    last_sent: float = -math.inf
    parked: list[Place] = field(default_factory=list)  # ready hosts that wait for its next turn
    alarm: float = math.inf  # when the best of them goes on


@dataclass(slots=True, eq=False)
class ClosedHost:
    """All that is kept of a host whose URLs wait in the store while others go first."""

    name: str
    number: int
    best: float
    place: int = 0


class Host:
    def __init__(self, name: str, number: int, politeness: Politeness) -> None:
        self.name = name
        self.number = number  # among equal scores the lowest goes first, so few hosts are open at a time
        self.pace = Pace(name, politeness)
        # Its work, in the order in which it is sent.
        self.urgent: list[Fetch] = []  # robots.txt and probes, which pass any block
        self.requests: list[Fetch] = []  # a spider's own, and quick retries
        self.buffer: list[Waiting] = []  # the best of its URLs in the store
        self.has_more = False  # the store may hold others
        self.retries: list[Fetch] = []  # by the time at which they are due
        self.best = LAST  # the highest score among those in the store
        self.uncommitted: set[int] = set()  # ids of the entries that were handed out
        self.in_flight: set[Fetch] = set()  # being downloaded or read
        self.blocks: set[str] = set()  # what it is waiting for
        self.visitors = 0  # requests that bypassed the scheduler and wait for a turn
        self.exclusion = ""  # why its remaining URLs are left out
        self.troubled_since: float | None = None  # when our own side began to fail its requests
        self.is_own = True  # of the site, and not one that it links to
        self.has_notes = False  # what another process noted of it has been read
        self.server: Server | None = None
        self.place = 0  # its one valid place in the heaps; 0 if it has none
        self.ready_since = 0.0

    @property
    def is_passed_over(self) -> bool:
        """Whether it has been ready for a while, and other hosts have gone first."""
        return bool(self.place) and monotonic() - self.ready_since > _PASSED_OVER

    @property
    def has_new_work(self) -> bool:
        return bool(self.urgent or self.requests or self.buffer or self.has_more)

    @property
    def score(self) -> float:
        return self.buffer[0].entry.score if self.buffer else self.best

    @property
    def ready_at(self) -> float:
        at = 0.0 if self.exclusion else self.pace.ready_at
        return at if self.has_new_work else max(at, self.retries[0].not_before)

    @property
    def can_close(self) -> bool:
        """Whether opening it anew would lose nothing."""
        is_used = any(
            (self.urgent, self.requests, self.retries, self.uncommitted, self.in_flight, self.blocks)
        )
        is_marked = self.has_new_work and (self.exclusion or self.pace.is_slowed)
        return (
            not (is_used or is_marked or self.visitors or self.pace.active)
            and self.pace.ready_at < monotonic()
        )

    @cached_property
    def domain(self) -> str:
        return registered_domain(split_origin(f"http://{self.name}")[0])
