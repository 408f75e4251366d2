"""The host queues. An open host with work is ready, busy or snoozed. A closed one is only a name and a score."""

import heapq
import math

from webcrawl.frontier.fetch import Clock, Fetch, State
from webcrawl.frontier.host import ClosedHost, HeapEntry, Host, Server
from webcrawl.plan import Plan
from webcrawl.store.entries import FILE
from webcrawl.urls.hosts import host_of
from webcrawl.urls.scope import Scope

_MOST_OPEN = 2000  # hosts; beyond that, those that are not in use are closed
_SERVER_RATE = 8  # requests to one server in the time of one delay
_FILLED_TOGETHER = 200
_READ_AHEAD = 12  # times the requests at a time
_SLOW_TO_OPEN = 2.0  # seconds

_IN_FLIGHT = (State.SENDING, State.READING)
_MAY_FOLLOW = {
    State.NEW: (State.WAITING, State.SENDING, State.READING, State.DONE),
    State.WAITING: (State.WAITING, State.SENDING, State.READING, State.DONE),
    State.SENDING: (State.READING,),
    State.READING: (State.WAITING, State.HELD, State.DONE),
    State.HELD: (State.WAITING, State.DONE),
    State.DONE: (),
}


class Hosts:
    def __init__(self, plan: Plan, scope: Scope, clock: Clock, *, were_asked: bool) -> None:
        """With `were_asked`, a process that has just ended may have sent any host a request."""
        self._politeness = plan.limits.politeness
        self._has_files, self._is_fast = plan.options.assets, plan.options.fast
        self._scope = scope
        self._clock = clock
        # A page counts as in flight until it is read, so that its links are known when the next is chosen.
        # A login or a browser may keep pages waiting, and then so many more may be on their way.
        self._slack = 50 if plan.secrets.login_url else 4 if plan.options.render else 0
        # Breadth first, a host need not stand still while its pages are read.
        self._reads_ahead = not (plan.is_ranked or plan.options.render)
        self._slots = plan.limits.slots
        # Other sites may hang, so they never get all of the slots.
        self._foreign_slots = max(plan.limits.slots * 3 // 4, 1)
        self._sending = 0
        self._foreign: set[Fetch] = set()  # that are being sent
        self._began = clock() if were_asked else -math.inf
        self._servers: dict[tuple[str, object], Server] = {}  # by domain and address
        self._located: set[str] = set()  # domains with a known address
        self._ready: dict[bool, list[HeapEntry]] = {True: [], False: []}  # by is_own
        self._snoozed: list[HeapEntry] = []
        self._alarms: list[tuple[float, int, Server]] = []
        # When each one's robots.txt was asked for. Its first page is still to go.
        self._opening: dict[Host, float] = {}
        self._closed: dict[str, ClosedHost] = {}
        self._close_at = _MOST_OPEN
        self._working: set[Host] = set()  # open, and with new work
        self._workers = 1  # that share the servers
        self.open: dict[str, Host] = {}
        self.met = 0  # how many hosts there have been
        self.tickets = 0  # how often a host has become ready or snoozed
        self.in_flight = 0
        self.unfinished = 0  # fetches that are neither new nor done

    def __getitem__(self, name: str) -> Host:
        return self.open.get(name) or self._open(name)

    def of(self, url: str) -> Host:
        return self[host_of(url)]

    def _open(self, name: str) -> Host:
        closed = self._closed.pop(name, None)
        self.met += closed is None
        host = self.open[name] = Host(
            name, closed.number if closed else self.met, self._politeness, has_files=self._has_files
        )
        host.pace.assume_asked(self._began)
        if closed:
            closed.ticket = 0
            host.gain(closed.best)
            self.update(host)
        return host

    @property
    def with_work(self) -> int:
        """How many have new work."""
        return len(self._working) + len(self._closed)

    def has_unblocked_work(self, *, has_budget: bool) -> bool:
        """Return whether any host will be sent a request, sooner or later, with nothing else having to happen first."""
        if has_budget and self._closed:
            return True
        free = (host for host in self.open.values() if host.has_urgent or not host.blocks)
        return any(host.has_fetches or (has_budget and host.has_new_work) for host in free)

    def is_idle(self, name: str) -> bool:
        host = self.open.get(name)
        return name not in self._closed and not (host and (host.has_new_work or host.uncommitted))

    def move(self, fetch: Fetch, state: State) -> None:
        """Change a fetch's state. Nothing else does, so the counts of what is in flight stay true."""
        before, fetch.state = fetch.state, state
        assert state in _MAY_FOLLOW[before], f"{fetch.url} goes from {before.name} to {state.name}"
        self.unfinished += (before is State.NEW) - (state is State.DONE)
        if change := (state in _IN_FLIGHT) - (before in _IN_FLIGHT):
            host = self[fetch.host]
            host.in_flight += change
            self.in_flight += change
            if change < 0 and not host.ticket:
                self.update(host)

    def add(self, fetch: Fetch) -> None:
        self.move(fetch, State.WAITING)
        host = self.of(fetch.url)
        fetch.host, fetch.refusal = host.name, None
        host.enqueue(fetch, self._clock())
        self.update(host)

    def hand_out(self, host: Host, fetch: Fetch, *, needs_slot: bool) -> None:
        fetch.host, fetch.sent = host.name, self._clock()
        fetch.first_url = fetch.first_url or fetch.url
        fetch.status, fetch.fault, fetch.deserves_retry = 0, None, False
        self.move(fetch, State.SENDING if needs_slot else State.READING)
        if needs_slot:
            self._sending += 1
            host.pace.sent(fetch.sent, is_file=fetch.entry.score == FILE)
            if host.pace.base_delay:
                self._server(host).last_sent = fetch.sent
            if not host.is_own:
                self._foreign.add(fetch)

    def free_slot(self, host: Host, fetch: Fetch, address: object) -> None:
        self.move(fetch, State.READING)
        self._sending -= 1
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

    def share_servers(self, workers: int) -> None:
        self._workers = workers

    def has_server_slot(self, host: Host) -> bool:
        """Return whether the host's server has a slot. If not, the host is parked until one is free."""
        if not host.pace.base_delay or host.refusal:
            return True
        server = self._server(host)
        if (free_at := server.last_sent + self._gap(host)) <= self._clock():
            return True
        heapq.heappush(server.parked, self._ranked(host))
        self._set_alarm(server, free_at)
        return False

    def _server(self, host: Host) -> Server:
        """Until its address is known, a host counts with the newest server of its domain."""
        return host.server or self._servers.setdefault((host.domain, None), Server())

    def _gap(self, host: Host) -> float:
        return host.pace.base_delay / _SERVER_RATE * self._workers * 1.04

    def _set_alarm(self, server: Server, at: float) -> None:
        if at < server.alarm:
            server.alarm = at
            heapq.heappush(self._alarms, (at, id(server), server))

    def _unpark(self, server: Server) -> None:
        server.alarm = math.inf
        while server.parked:
            *_, ticket, host = heapq.heappop(server.parked)
            if ticket == host.ticket:
                self.update(host := self[host.name])
                self._set_alarm(server, self._clock() + self._gap(host))
                return

    def update(self, host: Host) -> None:
        """Call it after anything about a host has changed."""
        host.ticket, has_new_work = 0, host.has_new_work
        # A start URL's redirect may have just made the host part of the site.
        if self._is_fast and self._scope.is_own_host(host.name):
            host.pace.speed_up()
        (self._working.add if has_new_work else self._working.discard)(host)
        if not (has_new_work or host.has_retries) or self._is_busy(host):
            return
        self.tickets += 1
        host.ticket, ready_at, now = self.tickets, host.ready_at, self._clock()
        host.ready_since = max(ready_at, now)
        if ready_at > now:
            heapq.heappush(self._snoozed, (ready_at, host.number, host.ticket, host))
        else:
            host.is_own = self._scope.is_own_host(host.name)
            heapq.heappush(self._ready[host.is_own], self._ranked(host))

    def _is_busy(self, host: Host) -> bool:
        most = host.pace.concurrency
        if host.pace.active >= most:
            return True
        # Each answer may end a trap's allowance.
        if (
            self._reads_ahead
            and not host.is_next_a_suspect
            and (host.pace.is_parallel or host.pace.base_delay)
        ):
            most *= _READ_AHEAD
        # A page in flight may itself be waiting for an urgent fetch, such as a file that its pipeline wants.
        return not host.has_urgent and (bool(host.blocks) or host.in_flight >= most + self._slack)

    def is_pressing(self, host: Host) -> bool:
        """Return whether it has work that is under way already, which goes before any new URL."""
        return host.has_fetches or host in self._opening

    def _ranked(self, host: Host) -> HeapEntry:
        return -(math.inf if self.is_pressing(host) else host.score), host.number, host.ticket, host

    def reserve_page(self, host: Host) -> None:
        """Keep one page of the budget for a host whose robots.txt is being asked for."""
        self._opening.setdefault(host, self._clock())

    def release_page(self, host: Host) -> None:
        self._opening.pop(host, None)

    def reserved_by_others(self, host: Host) -> int:
        return 0 if host in self._opening else len(self._opening)

    def next_to_fill(self) -> list[Host]:
        """Return hosts that will soon need more URLs from the store. They are near the top of the heaps."""
        tops = (top for heap in (*self._ready.values(), self._snoozed) for top in heap[:_FILLED_TOGETHER])
        names = [host.name for *_, ticket, host in tops if ticket == host.ticket]
        return [host for host in map(self.__getitem__, names) if host.backlog(self._clock()).needs_filling]

    def block(self, host: Host, why: str) -> None:
        host.blocks.add(why)
        self.update(host)

    def unblock(self, host: Host, why: str) -> None:
        host.blocks.discard(why)
        self.update(host)

    def wake(self, name: str, score: float) -> None:
        """Tell a host that the store has new URLs for it, of which the best has this score."""
        if host := self.open.get(name):
            host.gain(score)
            self.update(host)
            return
        closed = self._closed.get(name)
        self.met += closed is None
        if closed is None or score > closed.best:
            closed = closed or ClosedHost(name, self.met, score)
            closed.best = score
            self._queue_closed(closed)

    def pop(self) -> Host | None:
        """Return the ready host with the best URL. Call `update` when done with it."""
        now = self._clock()
        while self._snoozed and self._snoozed[0][0] <= now:
            _, _, ticket, host = heapq.heappop(self._snoozed)
            if ticket == host.ticket:
                self.update(self[host.name])
        while self._alarms and self._alarms[0][0] <= now:
            at, _, server = heapq.heappop(self._alarms)
            if at == server.alarm:
                self._unpark(server)
        own, foreign = self._ready[True], self._ready[False]
        while self._sending < self._slots:
            is_foreign = (
                foreign and len(self._foreign) < self._foreign_slots and (not own or foreign[0] < own[0])
            )
            if not (is_foreign or own):
                break
            _, _, ticket, host = heapq.heappop(foreign if is_foreign else own)
            if ticket == host.ticket and isinstance(host, Host):
                return host
            if ticket == host.ticket:
                self._open(host.name)  # which gives it a new ticket
        return None

    @property
    def next_wake(self) -> float | None:
        return min((heap[0][0] for heap in (self._snoozed, self._alarms) if heap), default=None)

    def clear(self, host: Host) -> list[Fetch]:
        """Forget a host's work and blocks, and return the fetches that waited for it."""
        waiting = host.clear()
        host.blocks.clear()
        self.release_page(host)
        self.update(host)
        return waiting

    def tidy(self) -> None:
        """Free the budget that slow hosts hold, and close unused hosts. Call it several times a second."""
        # A silent host, or one with a long Crawl-delay, must not keep a page of the budget from the others.
        for host, since in list(self._opening.items()):
            is_held_up = host.blocks or host.pace.delay > host.pace.base_delay
            if is_held_up and self._clock() - since > _SLOW_TO_OPEN:
                self.release_page(host)
        if len(self.open) >= self._close_at:
            self._close_unused()

    def _close_unused(self) -> None:
        # A parked host stays parked, or it would be opened again only to find that its server has no slot.
        parked = {
            host: server.parked
            for server in set(self._servers.values())
            for *_, ticket, host in server.parked
            if ticket == host.ticket
        }
        now = self._clock()
        for host in [
            host for host in self.open.values() if host.can_close(now) and host not in self._opening
        ]:
            del self.open[host.name]
            self._working.discard(host)
            host.ticket = 0
            if host.has_new_work:
                self._queue_closed(ClosedHost(host.name, host.number, host.score), parked.get(host))
        self._close_at = max(_MOST_OPEN, len(self.open) * 3 // 2)
        domains = {host.domain for host in self.open.values() if host.pace.base_delay}
        self._servers = {key: s for key, s in self._servers.items() if key[0] in domains or s.parked}
        self._located &= {domain for domain, _ in self._servers}
        # Entries that are no longer valid would keep their hosts alive.
        for heap in (*self._ready.values(), *(server.parked for server in self._servers.values())):
            heap[:] = sorted(entry for entry in heap if entry[2] == entry[3].ticket)

    def _queue_closed(self, host: ClosedHost, heap: list[HeapEntry] | None = None) -> None:
        self.tickets += 1
        self._closed[host.name], host.ticket = host, self.tickets
        heap = self._ready[self._scope.is_own_host(host.name)] if heap is None else heap
        heapq.heappush(heap, (-host.best, host.number, host.ticket, host))
