"""One host's work and pace, in memory."""

import math
from bisect import insort
from collections import deque
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from webcrawl.frontier.backlog import Backlog
from webcrawl.frontier.fetch import Fetch, Purpose
from webcrawl.items import Cause
from webcrawl.options.limits import Politeness
from webcrawl.policies.politeness import Pace
from webcrawl.store.entries import FILE, Entry, Waiting
from webcrawl.urls.hosts import name_of, registered_domain

_PASSED_OVER = 2.0  # seconds
_MAX_RETRIES_WAITING = 200  # before they go ahead of the host's new URLs

# A score, negated, or a time to wake; then the host's number, the ticket that makes the entry valid, and the host.
HeapEntry = tuple[float, int, int, "Host | ClosedHost"]


@dataclass(slots=True, eq=False)
class Server:
    """The hosts of one registrable domain on one address."""

    last_sent: float = -math.inf
    parked: list[HeapEntry] = field(default_factory=list)  # ready hosts that wait for its next slot
    alarm: float = math.inf  # when the best of them goes on


@dataclass(slots=True, eq=False)
class ClosedHost:
    """All that is kept of a host whose URLs wait in the store while others go first."""

    name: str
    number: int
    best: float
    ticket: int = 0


@dataclass(slots=True)
class Ledger:
    """What a run has had of a host."""

    pages: int = 0
    origins: set[str] = field(default_factory=set)


class Host:
    def __init__(self, name: str, number: int, politeness: Politeness, *, has_files: bool) -> None:
        self.name = name
        self.number = number  # among equal scores the lowest goes first, so few hosts are open at a time
        self.pace = Pace(name, politeness)
        # Its work, in the order in which it is sent.
        self._urgent: deque[Fetch] = deque()  # these pass any block
        self._queue: deque[Fetch] = deque()  # a spider's requests, and quick retries
        self._pages = Backlog(of_files=False)
        self._files = Backlog(of_files=True)
        self._retries: list[Fetch] = []  # by the time at which they are due
        self._uncommitted: set[str] = set()  # URLs that have left the buffer
        self._held_back: float | None = None  # the best score of its pages, while they wait for a commit
        self._has_files = has_files  # whether the crawl asks for any
        self.ledger: Ledger | None = None  # until it is read from the store
        self.refusal: Cause | None = None  # once set, it is sent nothing more, and what waits ends with this
        self._has_notes = False
        # Hosts keeps the rest.
        self.in_flight = 0  # fetches that are being sent or read
        self.blocks: set[str] = set()  # what it is waiting for
        self.is_own = True  # of the site, and not one that it links to
        self.server: Server | None = None
        self.ticket = 0  # of its one valid entry in the heaps; 0 if it has none
        self.ready_since = 0.0

    def enqueue(self, fetch: Fetch, now: float) -> None:
        if fetch.purpose in (Purpose.ROBOTS, Purpose.PROBE):
            self._urgent.appendleft(fetch)
        elif fetch.is_urgent:
            self._urgent.append(fetch)
        elif fetch.not_before > now:
            insort(self._retries, fetch, key=attrgetter("not_before"))
        else:
            self._queue.append(fetch)

    def dequeue(self, now: float, *, may_open: bool) -> Fetch | None:
        """Return the next of the fetches in memory, unless a URL from the store should go first."""
        if not self.refusal and self.pace.file_ready_at <= now < self.pace.ready_at:
            return None  # it is ready for a file alone
        if self._urgent or self._queue:
            return (self._urgent or self._queue).popleft()
        has_better = may_open and self.has_new_work and len(self._retries) < _MAX_RETRIES_WAITING
        return self._retries.pop(0) if self.has_due_fetch(now) and not has_better else None

    def has_due_fetch(self, now: float) -> bool:
        return bool(self._urgent or self._queue or (self._retries and self._retries[0].not_before <= now))

    @property
    def waiting(self) -> list[Fetch]:
        return [*self._urgent, *self._queue, *self._retries]

    def backlog(self, now: float) -> Backlog:
        """Return the one whose URL goes next: a page whenever one may go, and else a file."""
        is_files_slot = not self._pages or (self.pace.has_file_slots and now < self.pace.ready_at)
        return self._files if self._files and is_files_slot else self._pages

    @property
    def is_next_a_suspect(self) -> bool:
        return bool((waiting := self._pages.first) and waiting.entry.suspicion)

    def take_entry(self, backlog: Backlog) -> Waiting:
        waiting = backlog.take()
        self._uncommitted.add(waiting.entry.url)
        return waiting

    def hold_back(self) -> None:
        """Leave its pages in the store until its next commit."""
        self._held_back = self._pages.score
        self._pages.clear()

    def committed(self, entry: Entry) -> bool:
        """Return whether it has work again."""
        self._uncommitted.discard(entry.url)
        score, self._held_back = self._held_back, None
        if score is not None:
            self._pages.gain(score)
        return score is not None

    def has_uncommitted(self, urls: list[str]) -> bool:
        return not self._uncommitted.isdisjoint(urls)

    def fill(self, backlog: Backlog, found: list[Waiting], *, has_more: bool) -> None:
        backlog.fill(found, self._uncommitted, has_more=has_more)

    def gain(self, score: float) -> None:
        """The store has new URLs for it, of which the best has this score."""
        if score > FILE:
            self._pages.gain(score)
        if self._has_files or score == FILE:
            self._files.gain(FILE)

    def clear(self) -> list[Fetch]:
        """Forget all its work, and return the fetches that waited."""
        waiting = self.waiting
        for work in (self._urgent, self._queue, self._pages, self._files, self._retries, self._uncommitted):
            work.clear()
        self._held_back = None
        self.ledger = None
        return waiting

    def take_over(self, now: float) -> None:
        """Note that another process had the host until a moment ago."""
        self.pace.assume_asked(now)
        self._has_notes = False
        self.ledger = None

    def needs_notes(self) -> bool:
        """Return True once for each time that another process may have noted something of it."""
        had_notes, self._has_notes = self._has_notes, True
        return not had_notes

    def is_passed_over(self, now: float) -> bool:
        """Return whether it has been ready for a while, and other hosts have gone first."""
        return bool(self.ticket) and now - self.ready_since > _PASSED_OVER

    def can_close(self, now: float) -> bool:
        """Return whether opening it anew would lose nothing."""
        is_used = self.has_fetches or self._uncommitted or self.in_flight or self.blocks
        is_marked = self.has_new_work and (self.refusal or self.pace.is_slowed)
        return not (is_used or is_marked) and self.pace.ready_at < now

    @property
    def uncommitted(self) -> int:
        return len(self._uncommitted)

    @property
    def has_urgent(self) -> bool:
        return bool(self._urgent)

    @property
    def has_fetches(self) -> bool:
        return bool(self._urgent or self._queue or self._retries)

    @property
    def has_retries(self) -> bool:
        return bool(self._retries)

    @property
    def has_new_work(self) -> bool:
        return bool(self._urgent or self._queue or self._pages or self._files)

    @property
    def score(self) -> float:
        return self._pages.score if self._pages else FILE

    @property
    def ready_at(self) -> float:
        at = self.pace.file_ready_at if self._files and not self.blocks else self.pace.ready_at
        at = -math.inf if self.refusal else at
        return at if self.has_new_work else max(at, self._retries[0].not_before)

    @cached_property
    def domain(self) -> str:
        return registered_domain(name_of(f"http://{self.name}"))
