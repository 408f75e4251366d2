"""Decides when to commit, and keeps what is in memory in step with the store and with the other workers."""

from collections.abc import Callable
from time import monotonic
from typing import TYPE_CHECKING

from webcrawl.frontier.discovery import Discovery
from webcrawl.frontier.host import Host
from webcrawl.frontier.hosts import HostQueues
from webcrawl.frontier.writer import MAX_DISCOVERED, Batch, BatchWriter
from webcrawl.plan import Plan
from webcrawl.store.queue import QueueUpdate
from webcrawl.store.results import Result
from webcrawl.store.run_store import RunStore
from webcrawl.store.runs import Runs

if TYPE_CHECKING:
    from webcrawl.frontier.leases import HostLeases

_EVERY = 0.25  # seconds
# The crawl stands still during a commit, which is long with a distant store. So the next one waits.
_REST = 4  # times the length of the last
_LONGEST_REST = 2.0


class Commits:
    def __init__(
        self,
        plan: Plan,
        store: RunStore,
        writer: BatchWriter,
        hosts: HostQueues,
        discovery: Discovery,
        *,
        clear: Callable[[Host], object],
        watch: Callable[[list[str]], None],
    ) -> None:
        """`clear` drops what is in memory for a host, and `watch` is told of other workers' start pages."""
        self._store, self._writer, self._hosts, self._discovery = store, writer, hosts, discovery
        self._clear, self._watch = clear, watch
        self._is_ranked = plan.is_ranked
        self._has_one_root = len(plan.start_urls) == 1
        self._due_at, self._rested_at, self._share_at = monotonic() + _EVERY, 0.0, 0.0
        self._is_closed = False
        self.before: Callable[[], None] = lambda: None  # called inside the transaction
        self.given_up: dict[str, str] = {}  # host: why
        self.ended_by = ""  # the end condition that another worker has met
        self.leases: HostLeases | None = None
        if store.db.shared:
            from webcrawl.frontier import leases  # which needs the postgresql extra

            self.leases = leases.HostLeases(plan, store, hosts, clear)
            writer.forward = self.leases.forward

    @property
    def is_due(self) -> bool:
        return monotonic() >= self._due_at

    @property
    def is_urgent(self) -> bool:
        """Whether the next fetch cannot be chosen well without one."""
        waiting = len(self._writer.batch.discovered)
        is_blind = (
            waiting and (self._is_ranked or not self._hosts.with_work) and monotonic() >= self._rested_at
        )
        return bool(is_blind or waiting > MAX_DISCOVERED or (self.leases and self.leases.is_overdue))

    def commit(self, *, is_last: bool = False) -> list[Result] | None:
        """What it held, if one was made. After a failure nothing more is written, so the last good commit stands."""
        began, store, writer, leases = monotonic(), self._store, self._writer, self.leases
        self._due_at = began + _EVERY
        if self._is_closed or not (writer.batch or store.notes.unsaved or leases):
            return None
        batch, writer.batch, self._is_closed = writer.batch, Batch(), True
        alone = is_last or batch.needs_all_hosts  # the last commit delivers all the mail that is left
        with store.db.writing(alone=alone):
            self.before()
            if (mail := leases.renew(alone=alone) if leases else []) is None:
                self._start_over(batch)
            else:
                batch.discovered += mail
                self.wake(writer.write(batch))
            progress = Runs(store.db).progress(store.run.id)
            # Mail may come from a start page that has widened the scope. Only a run with several roots
            # judges its links again at the end, so with one the scope must be known before the next fetch.
            start_pages = Runs(store.db).start_pages(store.run.id) if mail and self._has_one_root else list
            if leases and is_last:
                leases.leave()
        run = progress()
        self._learn(start_pages())
        writer.tally, self.ended_by = run.tally, run.reason if run.state == "finished" else ""
        for entry in [result.entry for result in batch.results] + batch.refused:
            self._hosts.of(entry.url).uncommitted.discard(entry.id)
        self._is_closed = is_last
        if leases and not is_last:
            leases.has_work |= bool(batch)
            self._share(leases)
            self._rested_at = monotonic() + min(_REST * (monotonic() - began), _LONGEST_REST)
            if self._hosts.with_work:
                self._due_at = max(self._due_at, self._rested_at)
        return batch.results

    def close(self) -> None:
        self._is_closed = True

    def wake(self, update: QueueUpdate) -> None:
        for name, score in update.best.items():
            if name not in self.given_up and (not self.leases or name in self.leases.held):
                self._hosts.wake(name, score)

    def _share(self, leases: "HostLeases") -> None:
        if (began := monotonic()) < self._share_at:
            return
        start_pages = Runs(self._store.db).start_pages(self._store.run.id)
        leases.share(set(self.given_up))
        self._learn(start_pages())
        # It takes longer the more hosts there are, and is then done less often.
        self._share_at = began + max(_EVERY * 0.8, min(10 * (monotonic() - began), 10.0))

    def _learn(self, start_pages: list[str]) -> None:
        new = [url for url in start_pages if url not in self._discovery.start_pages]
        for url in new:
            self._discovery.add_start_page(url)
        self._watch(new)

    def _start_over(self, batch: Batch) -> None:
        """The other workers have taken over from this one, so all that it holds is stale."""
        assert self.leases
        for name in {*self.leases.held, *self._hosts.by_name}:
            self._clear(self._hosts[name])
        self._store.fingerprints.forget({result.facts.url for result in batch.results})
        self._store.notes.unsaved.clear()
        batch.results.clear()
        self._discovery.forget()
        self._discovery.start_pages.difference_update(self._discovery.new_start_pages)
        self._discovery.new_start_pages.clear()
        self.leases.join()
