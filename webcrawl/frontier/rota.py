"""Whose turn it is. A host with work is ready, busy or snoozed."""

import asyncio
import heapq
from collections import deque
from dataclasses import dataclass
from itertools import count
from time import monotonic

from scrapy import Request

from webcrawl.entries import FIRST, LAST, Waiting
from webcrawl.policies.politeness import Manners, Pace
from webcrawl.urls.hosts import host_of

_MAX_IDLE_HOSTS = 5000
_POLL = 0.02


class Host:
    def __init__(self, name: str, manners: Manners) -> None:
        self.name = name
        self.pace = Pace(name, manners)
        self.urgent: deque[Request] = deque()  # robots.txt and probes, which pass any block
        self.requests: deque[Request] = deque()  # retries, and the spider's own
        self.buffer: deque[Waiting] = deque()  # the best of its URLs in the store
        self.has_more = False  # the store may hold others
        self.best = LAST  # the highest score among those
        self.open: set[int] = set()  # ids handed out and not yet committed
        self.blocks: set[str] = set()  # what it is waiting for
        self.visitors = 0  # requests that bypassed the scheduler and wait for a turn
        self.is_shunned = False  # too busy to wait for: its URLs are left out
        self.place = 0  # its one valid place in the heaps; 0 if it has none

    @property
    def has_work(self) -> bool:
        return bool(self.urgent or self.requests or self.buffer or self.has_more)

    @property
    def score(self) -> float:
        if self.urgent or self.requests:
            return FIRST
        return self.buffer[0].entry.score if self.buffer else self.best


@dataclass(slots=True)
class Turn:
    host: Host
    sent: float


class Rota:
    def __init__(self, manners: Manners, *, others_were_here: bool) -> None:
        self._manners = manners
        self._began = monotonic() if others_were_here else float("-inf")
        self.hosts: dict[str, Host] = {}
        self.working: set[Host] = set()
        self.answered: deque[Request] = deque()  # their answers are known, so they need no turn
        self.turns: dict[Request, Turn] = {}
        self._ready: list[tuple[float, int, Host]] = []
        self._snoozed: list[tuple[float, int, Host]] = []
        self._places = count(1)

    def host(self, name: str) -> Host:
        if name not in self.hosts:
            self.hosts[name] = Host(name, self._manners)
            self.hosts[name].pace.assume_asked(self._began)
        return self.hosts[name]

    def update(self, host: Host) -> None:
        """Call after anything about a host has changed."""
        host.place = 0
        if not host.has_work:
            self.working.discard(host)
            return
        self.working.add(host)
        if host.pace.is_full or host.visitors or (host.blocks and not host.urgent):
            return
        host.place = next(self._places)
        ready_at = 0.0 if host.is_shunned else host.pace.ready_at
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

    def add(self, request: Request, *, urgent: bool = False) -> None:
        host = self.host(host_of(request.url))
        (host.urgent if urgent else host.requests).append(request)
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

    def begin_turn(self, host: Host, request: Request) -> Turn:
        turn = self.turns[request] = Turn(host, monotonic())
        host.pace.sent(turn.sent)
        return turn

    async def wait_for_turn(self, request: Request) -> Turn:
        """For a request that goes straight to the downloader, such as a login."""
        host = self.host(host_of(request.url))
        host.visitors += 1
        self.update(host)
        try:
            while host.pace.is_full or host.pace.ready_at > monotonic():
                await asyncio.sleep(_POLL)
            return self.begin_turn(host, request)
        finally:
            host.visitors -= 1
            self.update(host)

    def end_turn(self, request: Request) -> None:
        if turn := self.turns.pop(request, None):
            written = request.meta.pop("download_sent", None)  # which only our handler sets
            answered = written + request.meta["download_latency"] if written else monotonic()
            turn.host.pace.ended(sent=turn.sent, written=written or turn.sent, answered=answered)
            self.update(turn.host)

    def forget_idle_hosts(self) -> None:
        if len(self.hosts) - len(self.working) > _MAX_IDLE_HOSTS:
            now = monotonic()
            for host in list(self.hosts.values()):
                is_used = host.has_work or host.open or host.blocks or host.visitors or host.pace.active
                if not is_used and host.pace.ready_at < now:
                    del self.hosts[host.name]
