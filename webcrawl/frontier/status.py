"""How the run stands, for those outside the frontier. Nothing here changes anything."""

from dataclasses import dataclass

from webcrawl.frontier.commits import Commits
from webcrawl.frontier.discovery import Discovery
from webcrawl.frontier.dispatch import Dispatcher
from webcrawl.frontier.ends import EndConditions
from webcrawl.frontier.hosts import Hosts
from webcrawl.frontier.results import Results
from webcrawl.frontier.writer import BatchWriter
from webcrawl.store.entries import Window
from webcrawl.store.runs import Tally
from webcrawl.urls.variants import VariantWatch


@dataclass(frozen=True)
class RunStatus:
    _window: Window
    _hosts: Hosts
    _discovery: Discovery
    _dispatcher: Dispatcher
    _results: Results
    _writer: BatchWriter
    _commits: Commits
    _ends: EndConditions

    @property
    def tally(self) -> Tally:
        """The run's counts, as they are committed."""
        return self._commits.tally

    @property
    def elapsed(self) -> float:
        return self._writer.elapsed

    def least_time_left(self) -> tuple[float, bool]:
        """Return the seconds that the longest queue needs at its host's pace, and whether fast=yes would lift that."""
        name, pages, files = self._writer.queue.longest()
        if not (host := self._hosts.open.get(name)):
            return 0.0, False
        return host.pace.least_time_for(pages, files), host.is_own and host.pace.can_speed_up

    @property
    def has_start_page(self) -> bool:
        """Whether a start page is committed."""
        return self._commits.has_start_page

    @property
    def end_reason(self) -> str:
        """The end condition that was met, here or by another worker."""
        return self._ends.reason

    @property
    def next_wake(self) -> float | None:
        """When `next` may have something again, by the frontier's clock."""
        return self._dispatcher.next_wake

    @property
    def has_new_work(self) -> bool:
        """Whether any host has a URL that has not been tried."""
        return bool(self._hosts.with_work)

    @property
    def has_work(self) -> bool:
        """Whether anything is left to fetch, to decide or to commit, here or for another worker."""
        hosts, leases = self._hosts, self._commits.leases
        has_own = hosts.with_work or hosts.unfinished or self._results.outage or self._writer.batch
        return bool(has_own or (leases and leases.has_work))

    @property
    def is_waiting_out_outage(self) -> bool:
        return self._results.outage.is_waiting

    @property
    def variants(self) -> VariantWatch:
        return self._discovery.variants

    @property
    def unfinished_hosts(self) -> dict[str, str]:
        """The hosts that were given up while URLs still wait on them, and why."""
        leases = self._commits.leases
        lost = dict.fromkeys(leases.down if leases else (), "stopped answering") | self._results.given_up
        waiting = self._writer.queue.hosts(self._window) if lost else ()
        return {name: lost[name] for name in waiting if name in lost}
