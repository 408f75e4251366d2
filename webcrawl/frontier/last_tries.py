"""Failures that can heal wait for the end of the run, and are then asked for once more: one at a time for each host."""

from collections import deque
from collections.abc import Callable

from webcrawl.frontier.fetch import Fetch, State
from webcrawl.frontier.hosts import Hosts
from webcrawl.frontier.suspects import Suspect
from webcrawl.urls.hosts import host_of

_MOST_WAITING = 5000  # beyond that, the end of the run is not waited for


class LastTries:
    def __init__(self, hosts: Hosts, retries: int, fetch_again: Callable[[Fetch], None]) -> None:
        self._hosts, self._retries, self._fetch_again = hosts, retries, fetch_again
        self._waiting: dict[str, deque[Suspect]] = {}  # by host
        self._trying: dict[str, Fetch] = {}

    def add(self, failure: Suspect, came_with_others: bool = False) -> None:
        """Without retries, only pages that failed together get one: they may have met a short outage."""
        fetch = failure.fetch
        if fetch.is_last_try or not (self._retries or came_with_others):
            failure.accept()
            return
        if fetch.state is not State.HELD:
            self._hosts.move(fetch, State.HELD)
        self._waiting.setdefault(host_of(fetch.entry.url), deque()).append(failure)

    def send(self, *, is_last: bool) -> None:
        """Queue the next of each host. `is_last` says that the run has nothing else to do."""
        self._trying = {name: fetch for name, fetch in self._trying.items() if fetch.state < State.HELD}
        if is_last or self._trying or sum(map(len, self._waiting.values())) > _MOST_WAITING:
            for name in [name for name in self._waiting if name not in self._trying]:
                fetch = self._trying[name] = self._waiting[name].popleft().fetch
                if not self._waiting[name]:
                    del self._waiting[name]
                fetch.is_last_try, fetch.not_before = True, 0.0
                self._fetch_again(fetch)

    def take(self, host: str | None = None) -> list[Suspect]:
        """Remove and return those of this host, or all."""
        names = list(self._waiting) if host is None else [host]
        return [failure for name in names for failure in self._waiting.pop(name, ())]
