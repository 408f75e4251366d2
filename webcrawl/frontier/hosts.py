"""The host queues. A host with work is ready, busy or snoozed."""

import heapq
from bisect import insort
from collections import deque
from operator import attrgetter
from time import monotonic

from webcrawl.frontier.fetch import Fetch, Purpose
from webcrawl.options.limits import Politeness
from webcrawl.policies.politeness import Pace
from webcrawl.store.entries import FIRST, LAST, Waiting
from webcrawl.urls.hosts import host_of

_MAX_IDLE_HOSTS = 5000


class Host:
    def __init__(self, name: str, politeness: Politeness) -> None:
        self.name = name
        self.pace = Pace(name, politeness)
        # Its work, in the order in which it is sent.
        self.urgent: deque[Fetch] = deque()  # robots.txt and probes, which pass any block
        self.requests: deque[Fetch] = deque()  # a spider's own, and quick retries
        self.buffer: deque[Waiting] = deque()  # the best of its URLs in the store
        self.has_more = False  # the store may hold others
        self.retries: list[Fetch] = []  # by the time at which they are due
        self.best = LAST  # the highest score among those in the store
        self.uncommitted: set[int] = set()  # ids of the entries that were handed out
        self.in_flight: set[Fetch] = set()  # being downloaded or read
        self.blocks: set[str] = set()  # what it is waiting for
        self.visitors = 0  # requests that bypassed the scheduler and wait for a turn
        self.exclusion = ""  # why its remaining URLs are left out
        self.is_closed = False  # it asks for a longer wait than the crawl will make
        self.place = 0  # its one valid place in the heaps; 0 if it has none

    @property
    def has_new_work(self) -> bool:
        return bool(self.urgent or self.requests or self.buffer or self.has_more)

    @property
    def score(self) -> float:
        if self.urgent or self.requests:
            return FIRST
        return self.buffer[0].entry.score if self.buffer else self.best

    @property
    def ready_at(self) -> float:
        at = 0.0 if self.exclusion else self.pace.ready_at
        return at if self.has_new_work else max(at, self.retries[0].not_before)


class HostQueues:
    def __init__(self, politeness: Politeness, slack: int, *, were_asked: bool) -> None:
        """A page keeps its place until it is read, so that its links are known when the next is chosen.

        `slack` is how many more may be on their way, if reading involves waiting.
        """
        self._slack = slack
        self._politeness = politeness
        self._began = monotonic() if were_asked else float("-inf")
        self.by_name: dict[str, Host] = {}
        self.working: set[Host] = set()  # with new work
        self.retrying: set[Host] = set()
        self._ready: list[tuple[float, int, Host]] = []
        self._snoozed: list[tuple[float, int, Host]] = []
        self.changes = 0

    def __getitem__(self, name: str) -> Host:
        if name not in self.by_name:
            self.by_name[name] = Host(name, self._politeness)
            self.by_name[name].pace.assume_asked(self._began)
        return self.by_name[name]

    def of(self, url: str) -> Host:
        return self[host_of(url)]

    def update(self, host: Host) -> None:
        """Call after anything about a host has changed."""
        host.place, has_new_work = 0, host.has_new_work
        (self.working.add if has_new_work else self.working.discard)(host)
        (self.retrying.add if host.retries else self.retrying.discard)(host)
        is_full = host.pace.is_full or len(host.in_flight) >= host.pace.concurrency + self._slack
        is_busy = is_full or host.visitors or (host.blocks and not host.urgent)
        if is_busy or not (has_new_work or host.retries):
            return
        self.changes += 1
        host.place, ready_at = self.changes, host.ready_at
        if ready_at > monotonic():
            heapq.heappush(self._snoozed, (ready_at, host.place, host))
        else:
            heapq.heappush(self._ready, (-host.score, host.place, host))

    def block(self, host: Host, why: str) -> None:
        host.blocks.add(why)
        self.update(host)

    def unblock(self, host: Host, why: str) -> None:
        host.blocks.discard(why)
        self.update(host)

    def land(self, fetch: Fetch) -> Host:
        """It is no longer in flight."""
        host = self.of(fetch.url)
        host.in_flight.discard(fetch)
        self.update(host)
        return host

    def add(self, fetch: Fetch) -> None:
        host = self.of(fetch.url)
        if fetch.purpose in (Purpose.ROBOTS, Purpose.PROBE):
            host.urgent.append(fetch)
        elif fetch.not_before > monotonic():
            insort(host.retries, fetch, key=attrgetter("not_before"))
        else:
            host.requests.append(fetch)
        self.update(host)

    def wake(self, host: Host, score: float) -> None:
        """The store has new URLs for it, of which the best has this score."""
        if host.buffer and score > host.buffer[-1].entry.score:
            score = max(score, host.buffer[0].entry.score)
            host.buffer.clear()
        host.best = max(score, host.best) if host.has_more else score
        host.has_more = True
        self.update(host)

    def pop(self) -> Host | None:
        """The ready host with the best URL. Call `update` when done with it."""
        while self._snoozed and self._snoozed[0][0] <= monotonic():
            _, place, host = heapq.heappop(self._snoozed)
            if place == host.place:
                self.update(host)
        while self._ready:
            _, place, host = heapq.heappop(self._ready)
            if place == host.place:
                return host
        return None

    @property
    def next_wake(self) -> float | None:
        return self._snoozed[0][0] if self._snoozed else None

    def clear(self, host: Host) -> None:
        for work in (host.urgent, host.requests, host.buffer, host.retries, host.blocks):
            work.clear()
        host.uncommitted.clear()
        host.in_flight.clear()
        host.has_more = False
        self.update(host)

    def forget_idle(self) -> None:
        if len(self.by_name) - len(self.working) > _MAX_IDLE_HOSTS:
            for host in list(self.by_name.values()):
                is_used = any(
                    (host.has_new_work, host.uncommitted, host.blocks, host.visitors, host.in_flight)
                )
                if not (is_used or host.pace.active) and host.pace.ready_at < monotonic():
                    del self.by_name[host.name]
