"""Judges the hosts that were given up: whether they keep the run from finishing."""

from webcrawl.frontier.commits import Commits
from webcrawl.frontier.hosts import HostQueues
from webcrawl.frontier.outage import OutageDetector
from webcrawl.store.entries import Window
from webcrawl.store.queue import Queue
from webcrawl.urls.scope import Scope


class LostHosts:
    def __init__(
        self, commits: Commits, hosts: HostQueues, outage: OutageDetector, queue: Queue, window: Window
    ) -> None:
        self._commits, self._hosts, self._outage = commits, hosts, outage
        self._queue, self._window = queue, window

    @property
    def unfinished(self) -> dict[str, str]:
        """Those on which URLs still wait, and why they were given up."""
        leases = self._commits.leases
        lost = dict.fromkeys(leases.down if leases else (), "stopped answering") | self._commits.given_up
        waiting = self._queue.hosts(self._window) if lost else ()
        return {name: lost[name] for name in waiting if name in lost}

    def to_leave_out(self, scope: Scope) -> dict[str, str]:
        """Each with the reason for its URLs. While most hosts are healthy, a run finishes without a few."""
        lost, starts = self.unfinished, scope.start_hosts
        for name in lost:  # another worker may have crawled it as a part of the site
            self._outage.watch_again(self._hosts[name])
        own = {name for name in lost if name in starts or self._outage.watches(name)}
        if 2 * len(own) >= len(starts) or 2 * len(lost) > max(self._hosts.met, len(starts)):
            return {}
        return {name: f"{name if name in starts else 'its host'} {why}" for name, why in lost.items()}
