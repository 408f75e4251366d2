"""Shares a crawl's hosts among its workers. PostgreSQL arbitrates: there is no coordinator."""

import secrets
from collections import Counter
from collections.abc import Callable, Container
from time import monotonic

from webcrawl.frontier.hosts import Host, HostQueues
from webcrawl.store.database import Database
from webcrawl.store.entries import FIRST
from webcrawl.store.leases import Leases

_BLOCK = "handover"


class HostLeases:
    """Call the methods that touch the store inside `Database.writing`."""

    def __init__(
        self, db: Database, run: int, hosts: HostQueues, clear: Callable[[Host], object], timeout: float
    ) -> None:
        self._timeout = timeout
        self._db = db
        self._run = run
        self._hosts = hosts
        self._clear = clear
        self.held: set[str] = set()
        self.down: set[str] = set()
        self.has_work = True  # whether any worker has, or may get, something to do
        self._leaving: set[str] = set()
        self.join()
        self._leases.try_down_hosts_again()

    def join(self) -> None:
        self._leases = Leases(self._db, self._run, secrets.token_hex(8), self._timeout)
        self._leases.join()
        self._renewed = monotonic()
        self.held.clear()
        self._leaving.clear()

    def renew(self) -> bool:
        """False if this worker was given up for dead."""
        self._renewed = monotonic()
        return self._leases.renew()

    @property
    def is_overdue(self) -> bool:
        """After a freeze, the hosts that it holds may be another's."""
        return monotonic() - self._renewed > self._timeout / 2

    def share(self, waiting: list[str], given_up: set[str]) -> int:
        """Take or give away hosts, towards an equal share of those with `waiting` URLs. Returns the workers."""
        leases = self._leases
        leases.release(given_up & self.held, down=True)
        self.held -= given_up
        self.down = leases.down()
        waiting = [name for name in waiting if name not in self.down]
        self.has_work = bool(waiting)
        workers, holders = sorted(leases.workers()), leases.holders(waiting)
        mine = [name for name in waiting if holders.get(name) == leases.name]
        free = [name for name in waiting if holders.get(name) not in workers]
        fewest, spare = divmod(len(waiting), len(workers))
        # Those that have most keep the odd ones, so that no host moves without need.
        loads = Counter(holders.values())
        quota = fewest + (sorted(workers, key=lambda name: -loads[name]).index(leases.name) < spare)
        self._take(free[: max(quota - len(mine), 0)], holders)
        self._give_away(sorted(mine, key=lambda name: name not in self._leaving)[: max(len(mine) - quota, 0)])
        for name in waiting:
            if name in self.held and not (host := self._hosts[name]).has_more:
                # Other workers add to it too, and only a look in the store tells how good that is.
                host.has_more, host.best = True, FIRST
                self._hosts.update(host)
        return len(workers)

    def _take(self, names: list[str], held_before: Container[str]) -> None:
        self._leases.take(names)
        self.held.update(names)
        for name in names:
            if name in held_before:
                self._hosts[name].pace.assume_asked(monotonic())
            self._hosts.unblock(self._hosts[name], _BLOCK)

    def _give_away(self, names: list[str]) -> None:
        for name in self._leaving - set(names):
            self._hosts.unblock(self._hosts[name], _BLOCK)
        self._leaving = set(names)
        for host in (self._hosts[name] for name in names):
            if host.requests or host.retries or host.pace.is_strained:  # another worker would not back off
                self._hosts.unblock(host, _BLOCK)
                continue
            self._hosts.block(host, _BLOCK)
            if not (host.uncommitted or host.urgent or host.pace.active):
                self._leases.release([host.name])
                self.held.discard(host.name)
                self._leaving.discard(host.name)
                self._clear(host)

    def leave(self) -> None:
        self._leases.leave()
