"""Shares a crawl's hosts among its workers. PostgreSQL arbitrates: there is no coordinator."""

import math
import random
from collections import Counter
from collections.abc import Callable

from webcrawl.frontier.fetch import Clock
from webcrawl.frontier.host import Host
from webcrawl.frontier.hosts import Hosts
from webcrawl.plan import Plan
from webcrawl.store.entries import FIRST, Entry
from webcrawl.store.leases import Survey
from webcrawl.store.run_store import RunStore
from webcrawl.urls.hosts import host_of

_BLOCK = "handover"


class HostLeases:
    def __init__(
        self, plan: Plan, store: RunStore, hosts: Hosts, drop: Callable[[Host], object], clock: Clock
    ) -> None:
        """Call it inside `Database.writing`. `drop` forgets what is in memory for a host."""
        self._plan, self._hosts, self._drop, self._clock = plan, hosts, drop, clock
        self._leases = store.db.leases(store.run.id, plan.limits.lease)
        self.held: set[str] = set()
        self.inherited: set[str] = set()  # that another worker held before
        self.down: set[str] = set()
        self.has_work = True  # whether any worker has, or may get, something to do
        self._leaving: set[str] = set()
        self._writable: set[str] | None = None  # by the commit that is under way; None is every host
        self.join()
        self._leases.try_down_hosts_again()

    def join(self) -> None:
        self._leases.join()
        self._random = random.Random(self._leases.name)
        self._renewed = self._clock()
        self.held.clear()
        self._leaving.clear()

    def expect_work(self) -> None:
        """A commit has written something, which may be work for any worker."""
        self.has_work = True

    def renew(self, *, alone: bool) -> list[Entry] | None:
        """Begins a commit. Gives what others have found for this worker, or None if it was given up for dead."""
        self._renewed = self._clock()
        state, mail = self._leases.renew(alone=alone)
        # Once the run is over, a worker of the next one may hold the same hosts.
        self._writable = None if alone else self.held if state == "unfinished" else set()
        return mail if state else None

    def forward(self, entries: list[Entry]) -> list[Entry]:
        """Post those of hosts that this commit may not write, and return the rest."""
        if (writable := self._writable) is None:
            return entries
        self._leases.post(entry for entry in entries if host_of(entry.url) not in writable)
        return [entry for entry in entries if host_of(entry.url) in writable]

    @property
    def is_overdue(self) -> bool:
        """After a freeze, the hosts that it holds may be another's."""
        return self._clock() - self._renewed > self._plan.limits.lease / 2

    def share(self, given_up: set[str]) -> None:
        """Take or give away hosts, towards an equal share of those with work. Call it between commits."""
        self._leases.release(given_up & self.held, down=True)
        self.held -= given_up
        survey, me = self._leases.survey(self._plan.window), self._leases.name
        self.down, self.has_work = survey.down, bool(survey.waiting or survey.with_mail)
        if me not in survey.workers:  # the next commit will find that it was struck off
            return
        self._hosts.share_servers(len(survey.workers))
        holder = survey.holders.get
        mine = [name for name in survey.waiting if holder(name) == me]
        fewest, spare = divmod(len(survey.waiting), len(survey.workers))
        # The workers that have most hosts keep the odd ones, so that no host moves without need.
        loads = Counter(map(holder, survey.waiting))
        quota = fewest + (sorted(survey.workers, key=lambda name: -loads[name]).index(me) < spare)
        self._take(survey, max(quota - len(mine), 0))
        self._give_away(sorted(mine, key=self._cost_of_leaving)[: max(len(mine) - quota, 0)])
        for name in survey.waiting:
            if name in self.held and self._hosts.is_idle(name):
                self._hosts.wake(name, FIRST)  # only a look in the store tells how good its URLs are

    def _take(self, survey: Survey, room: int) -> None:
        """A host that has only mail needs a holder too, to deliver it."""
        alive, waiting = set(survey.workers), set(survey.waiting)
        free = [name for name in survey.waiting if survey.holders.get(name) not in alive]
        unread = [n for n in survey.with_mail if survey.holders.get(n) not in alive and n not in waiting]
        # At random, or workers that look at the same moment would all reach for the same ones.
        wanted = self._random.sample(free, min(room, len(free)))
        wanted += self._random.sample(unread, math.ceil(len(unread) / len(alive)))
        gone = {worker for worker in survey.holders.values() if worker} - alive
        for name in self._leases.take(wanted, gone):
            self.held.add(name)
            if name in survey.holders:
                self.inherited.add(name)
                self._hosts[name].take_over(self._clock())

    def _cost_of_leaving(self, name: str) -> tuple[bool, int]:
        host = self._hosts.open.get(name)
        return name not in self._leaving, host.uncommitted + host.pace.active if host else 0

    def _give_away(self, names: list[str]) -> None:
        for name in sorted(self._leaving - set(names)):
            self._hosts.unblock(self._hosts[name], _BLOCK)
        self._leaving, released = set(names), []
        for host in (self._hosts[name] for name in names):
            # A host with retries or a backoff stays, as another worker would not know of them.
            if (host.has_fetches and not host.has_urgent) or host.pace.is_strained:
                self._hosts.unblock(host, _BLOCK)
            elif host.uncommitted or host.has_urgent or host.in_flight:
                self._hosts.block(host, _BLOCK)
            else:
                released.append(host.name)
                self._drop(host)
        self._leases.release(released)
        self.held.difference_update(released)
        self._leaving.difference_update(released)

    def leave(self) -> None:
        self._leases.leave()
