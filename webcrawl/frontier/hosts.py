"""The host queues. A host with work is ready, busy or snoozed."""

import heapq
import math
from bisect import insort
from dataclasses import dataclass, field
from operator import attrgetter
from time import monotonic

from webcrawl.frontier.fetch import Fetch, Purpose
from webcrawl.options.limits import Politeness
from webcrawl.plan import Plan
from webcrawl.policies.politeness import Pace
from webcrawl.store.entries import LAST, Waiting
from webcrawl.urls.hosts import host_of, registered_domain, split_origin
from webcrawl.urls.scope import Scope

_MAX_IDLE_HOSTS = 5000
_SERVER_RATE = 8  # requests to one server in the time of one delay
_PASSED_OVER = 2.0  # seconds
_FILLED_TOGETHER = 200
_NO_BLOCKS = frozenset[str]()

# A host's place in a heap: its score, negated, or the time at which it wakes; its number; and Host.place.
_Place = tuple[float, int, int, "Host"]


@dataclass(slots=True, eq=False)
class Server:
    """The hosts of one registrable domain on one address."""

    last_sent: float = -math.inf
    parked: list[_Place] = field(default_factory=list)  # ready hosts that wait for its next turn
    alarm: float = math.inf  # when the best of them goes on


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
        self.blocks: frozenset[str] = _NO_BLOCKS  # what it is waiting for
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
    def ready_at(self) -> float:
        at = 0.0 if self.exclusion else self.pace.ready_at
        return at if self.has_new_work else max(at, self.retries[0].not_before)


class HostQueues:
    def __init__(self, plan: Plan, scope: Scope, *, were_asked: bool) -> None:
        self._politeness = plan.limits.politeness
        self._scope = scope
        # A page keeps its place until it is read, so that its links are known when the next is chosen.
        # A login or a browser may keep pages waiting, and then so many more may be on their way.
        self._slack = 50 if plan.secrets.login_url else 4 if plan.options.render else 0
        # Other sites may hang, so they never get all of the slots.
        self._foreign_slots = max(plan.limits.slots * 3 // 4, 1)
        self._foreign: set[Fetch] = set()
        self._began = monotonic() if were_asked else float("-inf")
        self._servers: dict[tuple[str, object], Server] = {}  # by domain and address
        self._located: set[str] = set()  # domains with a known address
        self._ready: dict[bool, list[_Place]] = {True: [], False: []}  # by is_own
        self._snoozed: list[_Place] = []
        self._alarms: list[tuple[float, int, Server]] = []
        self.opening: set[Host] = set()  # their robots.txt was asked for, and their first page is still to go
        self.by_name: dict[str, Host] = {}
        self.working: set[Host] = set()  # with new work
        self.retrying: set[Host] = set()
        self.workers = 1  # that share the servers
        self.met = self.changes = 0

    def __getitem__(self, name: str) -> Host:
        if name not in self.by_name:
            self.met += 1
            self.by_name[name] = Host(name, self.met, self._politeness)
            self.by_name[name].pace.assume_asked(self._began)
        return self.by_name[name]

    def has_server_turn(self, host: Host) -> bool:
        """If not, it is parked until the server has a turn for which it is the best."""
        if not host.pace.base_delay or host.exclusion:
            return True
        server = self._server(host)
        if (turn := server.last_sent + self._gap(host)) <= monotonic():
            return True
        heapq.heappush(server.parked, self._ranked(host))
        self._set_alarm(server, turn)
        return False

    def _server(self, host: Host) -> Server:
        """Until its address is known, a host counts with the newest server of its domain."""
        return host.server or self._servers.setdefault((_domain(host), None), Server())

    def _gap(self, host: Host) -> float:
        return host.pace.base_delay / _SERVER_RATE * self.workers * 1.04

    def _set_alarm(self, server: Server, at: float) -> None:
        if at < server.alarm:
            server.alarm = at
            heapq.heappush(self._alarms, (at, id(server), server))

    def _unpark(self, server: Server) -> None:
        server.alarm = math.inf
        while server.parked:
            *_, place, host = heapq.heappop(server.parked)
            if place == host.place:
                self.update(host)
                self._set_alarm(server, monotonic() + self._gap(host))
                return

    def sent(self, host: Host, fetch: Fetch) -> None:
        host.pace.sent(fetch.sent)
        if host.pace.base_delay:
            self._server(host).last_sent = fetch.sent
        if not host.is_own:
            self._foreign.add(fetch)

    def ended(self, host: Host, fetch: Fetch, address: object) -> None:
        self._foreign.discard(fetch)
        if address and host.pace.base_delay and not host.server:
            domain = _domain(host)
            is_first = domain not in self._located
            self._located.add(domain)
            unknown = self._servers.get((domain, None))
            host.server = self._servers.setdefault(
                (domain, address), unknown if is_first and unknown else Server()
            )
            self._servers[domain, None] = host.server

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
        host.ready_since = max(ready_at, now := monotonic())
        if ready_at > now:
            heapq.heappush(self._snoozed, (ready_at, host.number, host.place, host))
        else:
            host.is_own = self._scope.is_own_host(host.name)
            heapq.heappush(self._ready[host.is_own], self._ranked(host))

    def is_pressing(self, host: Host) -> bool:
        """Whether it has work that is under way already, which goes before any new URL."""
        return bool(host.urgent or host.requests or host.retries) or host in self.opening

    def _ranked(self, host: Host) -> _Place:
        score = (
            math.inf if self.is_pressing(host) else host.buffer[0].entry.score if host.buffer else host.best
        )
        return -score, host.number, host.place, host

    def next_to_fill(self) -> list[Host]:
        """Hosts that will soon need more URLs from the store. The front of a heap is nearly in order."""
        places = (
            place for heap in (*self._ready.values(), self._snoozed) for place in heap[:_FILLED_TOGETHER]
        )
        return [
            host for *_, place, host in places if place == host.place and host.has_more and not host.buffer
        ]

    def block(self, host: Host, why: str) -> None:
        host.blocks |= {why}
        self.update(host)

    def unblock(self, host: Host, why: str) -> None:
        host.blocks = host.blocks - {why} or _NO_BLOCKS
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
        now = monotonic()
        while self._snoozed and self._snoozed[0][0] <= now:
            _, _, place, host = heapq.heappop(self._snoozed)
            if place == host.place:
                self.update(host)
        while self._alarms and self._alarms[0][0] <= now:
            at, _, server = heapq.heappop(self._alarms)
            if at == server.alarm:
                self._unpark(server)
        own, foreign = self._ready[True], self._ready[False]
        while True:
            is_foreign = (
                foreign and len(self._foreign) < self._foreign_slots and (not own or foreign[0] < own[0])
            )
            if not (is_foreign or own):
                return None
            _, _, place, host = heapq.heappop(foreign if is_foreign else own)
            if place == host.place:
                return host

    @property
    def next_wake(self) -> float | None:
        return min((heap[0][0] for heap in (self._snoozed, self._alarms) if heap), default=None)

    def clear(self, host: Host) -> None:
        for work in (host.urgent, host.requests, host.buffer, host.retries):
            work.clear()
        host.blocks = _NO_BLOCKS
        self.opening.discard(host)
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


def _domain(host: Host) -> str:
    return registered_domain(split_origin(f"http://{host.name}")[0])
