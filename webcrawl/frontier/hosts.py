"""The host queues. An open host with work is ready, busy or snoozed. A closed one is only a name and a score."""

import heapq
import math
from bisect import insort
from operator import attrgetter
from time import monotonic

from webcrawl.frontier.fetch import Fetch, Purpose
from webcrawl.frontier.host import ClosedHost, Host, Place, Server
from webcrawl.plan import Plan
from webcrawl.urls.hosts import host_of
from webcrawl.urls.scope import Scope

_MOST_OPEN = 2000  # hosts; beyond that, those that are not in use are closed
_SERVER_RATE = 8  # requests to one server in the time of one delay
_FILLED_TOGETHER = 200
_MANY_AT_A_TIME = 16
_READ_AHEAD = 12  # times the requests at a time
_SLOW_TO_OPEN = 2.0  # seconds


class HostQueues:
    def __init__(self, plan: Plan, scope: Scope, *, were_asked: bool) -> None:
        self._politeness = plan.limits.politeness
        self._scope = scope
        # A page keeps its place until it is read, so that its links are known when the next is chosen.
        # A login or a browser may keep pages waiting, and then so many more may be on their way.
        self._slack = 50 if plan.secrets.login_url else 4 if plan.options.render else 0
        # Breadth first, a host that takes many requests at a time need not stand still while its pages are read.
        self._reads_ahead = not (plan.is_ranked or plan.options.render)
        # Other sites may hang, so they never get all of the slots.
        self._foreign_slots = max(plan.limits.slots * 3 // 4, 1)
        self._foreign: set[Fetch] = set()
        self._began = monotonic() if were_asked else float("-inf")
        self._servers: dict[tuple[str, object], Server] = {}  # by domain and address
        self._located: set[str] = set()  # domains with a known address
        self._ready: dict[bool, list[Place]] = {True: [], False: []}  # by is_own
        self._snoozed: list[Place] = []
        self._alarms: list[tuple[float, int, Server]] = []
        # When each one's robots.txt was asked for. Its first page is still to go.
        self.opening: dict[Host, float] = {}
        self.by_name: dict[str, Host] = {}
        self._closed: dict[str, ClosedHost] = {}
        self._close_at = _MOST_OPEN
        self.working: set[Host] = set()  # open, and with new work
        self.retrying: set[Host] = set()
        self.workers = 1  # that share the servers
        self.met = self.changes = 0

    def __getitem__(self, name: str) -> Host:
        return self.by_name.get(name) or self._open(name)

    def _open(self, name: str) -> Host:
        closed = self._closed.pop(name, None)
        self.met += closed is None
        host = self.by_name[name] = Host(name, closed.number if closed else self.met, self._politeness)
        host.pace.assume_asked(self._began)
        if closed:
            closed.place, host.has_more, host.best = 0, True, closed.best
            self.update(host)
        return host

    @property
    def with_work(self) -> int:
        """How many have new work."""
        return len(self.working) + len(self._closed)

    def is_idle(self, name: str) -> bool:
        host = self.by_name.get(name)
        return name not in self._closed and not (host and (host.has_new_work or host.uncommitted))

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
        return host.server or self._servers.setdefault((host.domain, None), Server())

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
                self.update(host := self[host.name])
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
            domain = host.domain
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
        places = host.pace.concurrency
        if self._reads_ahead and places >= _MANY_AT_A_TIME:
            places *= _READ_AHEAD
        is_full = host.pace.is_full or len(host.in_flight) >= places + self._slack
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

    def _ranked(self, host: Host) -> Place:
        return -(math.inf if self.is_pressing(host) else host.score), host.number, host.place, host

    def next_to_fill(self) -> list[Host]:
        """Hosts that will soon need more URLs from the store. They are near the top of the heaps."""
        places = (
            place for heap in (*self._ready.values(), self._snoozed) for place in heap[:_FILLED_TOGETHER]
        )
        hosts = [self[name] for name in [host.name for *_, place, host in places if place == host.place]]
        return [host for host in hosts if host.has_more and not host.buffer]

    def block(self, host: Host, why: str) -> None:
        host.blocks.add(why)
        self.update(host)

    def unblock(self, host: Host, why: str) -> None:
        host.blocks.discard(why)
        self.update(host)

    def land(self, fetch: Fetch) -> None:
        """It is no longer in flight."""
        host = self.of(fetch.url)
        host.in_flight.discard(fetch)
        if not host.place:
            self.update(host)

    def add(self, fetch: Fetch) -> None:
        host = self.of(fetch.url)
        if fetch.purpose in (Purpose.ROBOTS, Purpose.PROBE):
            host.urgent.append(fetch)
        elif fetch.not_before > monotonic():
            insort(host.retries, fetch, key=attrgetter("not_before"))
        else:
            host.requests.append(fetch)
        self.update(host)

    def wake(self, name: str, score: float) -> None:
        """The store has new URLs for it, of which the best has this score."""
        if not (host := self.by_name.get(name)):
            closed = self._closed.get(name)
            self.met += closed is None
            if closed is None or score > closed.best:
                closed = closed or ClosedHost(name, self.met, score)
                closed.best = score
                self._queue_closed(closed)
            return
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
                self.update(self[host.name])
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
            if place == host.place and isinstance(host, Host):
                return host
            if place == host.place:
                self._open(host.name)  # which gives it a new place

    @property
    def next_wake(self) -> float | None:
        return min((heap[0][0] for heap in (self._snoozed, self._alarms) if heap), default=None)

    def clear(self, host: Host) -> None:
        for work in (host.urgent, host.requests, host.buffer, host.retries, host.blocks):
            work.clear()
        self.opening.pop(host, None)
        host.uncommitted.clear()
        host.in_flight.clear()
        host.has_more = False
        self.update(host)

    def pass_over_slow(self) -> None:
        """A silent host, or one with a long Crawl-delay, must not keep the room for a page from the others."""
        for host, since in list(self.opening.items()):
            is_held_up = host.blocks or host.pace.delay > host.pace.base_delay
            if is_held_up and monotonic() - since > _SLOW_TO_OPEN:
                del self.opening[host]

    def close_unused(self) -> None:
        if len(self.by_name) < self._close_at:
            return
        # A parked host stays parked, or it would be opened again only to find that its server has no turn.
        parked = {p[3]: s.parked for s in set(self._servers.values()) for p in s.parked if p[2] == p[3].place}
        for host in [host for host in self.by_name.values() if host.can_close and host not in self.opening]:
            del self.by_name[host.name]
            self.working.discard(host)
            host.place = 0
            if host.has_new_work:
                self._queue_closed(ClosedHost(host.name, host.number, host.score), parked.get(host))
        self._close_at = max(_MOST_OPEN, len(self.by_name) * 3 // 2)
        domains = {host.domain for host in self.by_name.values() if host.pace.base_delay}
        self._servers = {key: s for key, s in self._servers.items() if key[0] in domains or s.parked}
        self._located &= {domain for domain, _ in self._servers}
        # Places that are no longer valid would keep their hosts alive.
        for heap in (*self._ready.values(), *(server.parked for server in self._servers.values())):
            heap[:] = sorted(place for place in heap if place[2] == place[3].place)

    def _queue_closed(self, host: ClosedHost, heap: list[Place] | None = None) -> None:
        self.changes += 1
        self._closed[host.name], host.place = host, self.changes
        heap = self._ready[self._scope.is_own_host(host.name)] if heap is None else heap
        heapq.heappush(heap, (-host.best, host.number, host.place, host))
