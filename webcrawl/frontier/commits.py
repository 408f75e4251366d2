"""Decides when to commit, and keeps what is in memory in step with the store and with the other workers."""

from typing import Protocol

from webcrawl.frontier.discovery import Discovery
from webcrawl.frontier.fetch import Clock
from webcrawl.frontier.hosts import Hosts
from webcrawl.frontier.leases import HostLeases
from webcrawl.frontier.results import Results
from webcrawl.frontier.writer import MAX_DISCOVERED, Batch, BatchWriter
from webcrawl.plan import Plan
from webcrawl.store.entries import FIRST, START
from webcrawl.store.results import Accepted
from webcrawl.store.run_store import RunStore
from webcrawl.store.runs import Runs

_EVERY = 0.25  # seconds
# The crawl stands still during a commit, which is long with a distant store. So the next one waits.
_REST = 4  # times the length of the last
_LONGEST_REST = 2.0


class Listener(Protocol):
    def committing(self) -> None:
        """Called inside each transaction."""

    def committed(self, pages: list[Accepted]) -> None: ...


class Commits:
    def __init__(
        self,
        plan: Plan,
        store: RunStore,
        writer: BatchWriter,
        hosts: Hosts,
        discovery: Discovery,
        results: Results,
        listener: Listener,
        clock: Clock,
    ) -> None:
        """Call it inside `Database.writing`. A new run gets its start URLs, and a shared one a worker."""
        self._plan, self._store, self._writer, self._hosts = plan, store, writer, hosts
        self._discovery, self._results, self._listener, self._clock = discovery, results, listener, clock
        self._due_at = clock() + _EVERY
        self._rested_at = self._share_at = clock()
        self._is_closed = False
        self.tally = store.run.tally  # as committed, by all workers
        self.has_start_page = bool(discovery.start_pages)  # that is committed
        self.ended_by = ""  # the end condition that another worker has met
        self.leases = HostLeases(plan, store, hosts, results.drop, clock) if store.db.shared else None
        if not store.is_resumed:
            batch = Batch(discovered=[discovery.root(url, START) for url in plan.starts.urls])
            self._wake(writer.write(batch, 0).best)
            self.tally = batch.tally

    def wake_waiting_hosts(self) -> None:
        if not self.leases:  # a worker wakes the hosts that it takes
            self._wake(dict.fromkeys(self._writer.queue.hosts(self._plan.window), FIRST))

    @property
    def is_due(self) -> bool:
        return self._clock() >= self._due_at

    @property
    def is_urgent(self) -> bool:
        """Whether the next fetch cannot be chosen well without a commit."""
        waiting = len(self._writer.batch.discovered)
        is_blind = waiting and (self._plan.is_ranked or not self._hosts.with_work)
        if is_blind and self._clock() >= self._rested_at:
            return True
        return waiting > MAX_DISCOVERED or bool(self.leases and self.leases.is_overdue)

    def commit(self, *, is_last: bool = False) -> None:
        """After a failure nothing more is written, so the last good commit stands."""
        began, store, leases = self._clock(), self._store, self.leases
        self._due_at = began + _EVERY
        if self._is_closed or not (self._writer.batch or store.notes.unsaved or leases):
            self._is_closed |= is_last
            return
        self._is_closed = True  # which stands if the transaction fails
        batch = self._writer.take()
        self._write(batch, is_last=is_last)
        self._is_closed = is_last
        for entry in [page.entry for page in batch.results] + batch.refused:
            if (host := self._hosts.of(entry.url)).committed(entry):
                self._hosts.update(host)
        if leases and not is_last:
            self._share(leases, has_written=bool(batch))
            now = self._clock()
            self._rested_at = now + min(_REST * (now - began), _LONGEST_REST)
            if self._hosts.with_work:
                self._due_at = max(self._due_at, self._rested_at)
        self.has_start_page = bool(self._discovery.start_pages)
        self._listener.committed(batch.results)

    def _write(self, batch: Batch, *, is_last: bool) -> None:
        store, leases, runs = self._store, self.leases, Runs(self._store.db)
        alone = is_last or batch.needs_all_hosts  # the last commit delivers all the mail that is left
        with store.db.writing(alone=alone):
            self._listener.committing()
            mail = leases.renew(alone=alone) if leases else []
            if mail is None:
                self._start_over(batch)
            else:
                batch.discovered += mail
                self._wake(
                    self._writer.write(batch, self.tally.settled, leases.forward if leases else list).best
                )
            progress = runs.progress(store.run.id)
            # Mail may come from a start page that has widened the scope. Only a run with several roots
            # judges its links again at the end, so with one the scope must be known before the next fetch.
            start_pages = runs.start_pages(store.run.id) if mail and len(self._plan.start_urls) == 1 else list
            if leases and is_last:
                leases.leave()
        run = progress()
        self.tally = run.tally
        self.ended_by = run.reason if run.state == "finished" else ""
        self._learn(start_pages())

    def _wake(self, best: dict[str, float]) -> None:
        for name, score in best.items():
            if name not in self._results.given_up and (not self.leases or name in self.leases.held):
                self._hosts.wake(name, score)

    def _share(self, leases: HostLeases, *, has_written: bool) -> None:
        if has_written:
            leases.expect_work()
        if (began := self._clock()) < self._share_at:
            return
        start_pages = Runs(self._store.db).start_pages(self._store.run.id)
        leases.share(set(self._results.given_up))
        self._learn(start_pages())
        # Sharing takes longer the more hosts there are, and is then done less often.
        self._share_at = began + max(_EVERY * 0.8, min(10 * (self._clock() - began), 10.0))

    def _learn(self, start_pages: list[str]) -> None:
        """Take in the start pages that other workers have found."""
        new = [url for url in start_pages if url not in self._discovery.start_pages]
        for url in new:
            self._discovery.add_start_page(url)
        self._results.watch(new)

    def _start_over(self, batch: Batch) -> None:
        """The other workers have taken over from this one, so all that it holds is stale."""
        assert self.leases
        for name in sorted({*self.leases.held, *self._hosts.open}):
            self._results.drop(self._hosts[name])
        self._store.fingerprints.forget({page.facts.url for page in batch.results})
        self._store.notes.unsaved.clear()
        batch.results.clear()
        self._discovery.start_over()
        self.leases.join()
