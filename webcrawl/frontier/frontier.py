"""The frontier's five methods. They keep its parts in step with each other and with the store."""

from webcrawl.frontier.backoff import Backoff
from webcrawl.frontier.commits import Commits, Listener
from webcrawl.frontier.discovery import Discovery
from webcrawl.frontier.dispatch import Dispatcher
from webcrawl.frontier.ends import EndConditions
from webcrawl.frontier.fetch import Clock, Exchange, Failure, Fetch, Purpose, Result, State, Wanted
from webcrawl.frontier.hosts import Hosts
from webcrawl.frontier.results import Results
from webcrawl.frontier.resume import choose_run
from webcrawl.frontier.robots import RobotsCache
from webcrawl.frontier.sitemaps import sitemaps_of
from webcrawl.frontier.status import RunStatus
from webcrawl.frontier.writer import BatchWriter
from webcrawl.plan import Plan
from webcrawl.store.database import Database
from webcrawl.store.entries import Entry
from webcrawl.store.run_store import RunStore
from webcrawl.store.runs import Runs


class Frontier:
    """`next` hands out a fetch, `transferred` frees its slot, and `finish` ends it unless `add` queues it again."""

    def __init__(
        self, plan: Plan, db: Database, listener: Listener, clock: Clock, *, worker: str | None = None
    ) -> None:
        """Continue the store's newest run, or start another. `worker` names this process in a shared crawl."""
        self._plan = plan
        with db.writing():
            run, is_resumed = choose_run(plan, db)
            self.store = store = RunStore(db, run, is_resumed=is_resumed, worker=worker)
            self._discovery = discovery = Discovery(plan, Runs(db).start_pages(run.id)())
            self._writer = writer = BatchWriter(store, discovery, self._on_start_pages, clock)
            self._hosts = hosts = Hosts(plan, discovery.scope, clock, were_asked=is_resumed and not db.shared)
            self._robots = robots = RobotsCache(plan, hosts, store.notes, clock)
            self._results = results = Results(
                plan, store, hosts, robots, discovery, writer, self._is_shared, clock
            )
            self._commits = commits = Commits(plan, store, writer, hosts, discovery, results, listener, clock)
        self._backoff = Backoff(plan, hosts, discovery, store.notes, results.outage.has_good_page, clock)
        self._dispatcher = Dispatcher(
            plan, store, hosts, robots, self._backoff, discovery, writer, results.ledgers, clock
        )
        self._ends = EndConditions(plan, writer, commits, hosts, results)
        self.scope = discovery.scope
        self.reserved_by_robots = robots.reserved
        self.status = RunStatus(
            plan.window, hosts, discovery, self._dispatcher, results, writer, commits, self._ends
        )
        if is_resumed:
            results.restore()
            commits.wake_waiting_hosts()

    def add(self, wanted: Entry | Fetch) -> None:
        """Queue a URL in the store, or a fetch in memory: a new one, or one that was handed out, for another try."""
        if isinstance(wanted, Entry):
            self._writer.discover(self._discovery.adopt(wanted))
        else:
            self.transferred(wanted, None)
            self._dispatcher.add(wanted)

    def next(self, wanted: Wanted = Wanted.ALL) -> Fetch | None:
        """Hand out a fetch that may be sent now. If there is none, `status.next_wake` says when to ask again."""
        if wanted is not Wanted.URGENT:
            if self._commits.is_urgent:
                self._commits.commit()
            self._ends.check()
            if self._ends.reason:
                return None
        if fetch := self._dispatcher.next(wanted, self._ends.budget):
            self._results.expect(fetch)
        return fetch

    def transferred(self, fetch: Fetch, exchange: Exchange | Failure | None) -> None:
        """Free the fetch's slot, and set `deserves_retry`. With None, its request was never sent."""
        if fetch.state is State.SENDING:
            self._backoff.transferred(fetch, exchange)
            if fetch.fault and fetch.purpose in (Purpose.ENTRY, Purpose.ROBOTS) and not fetch.is_void:
                self._results.outage.failed(self._hosts.of(fetch.entry.url), fetch)

    def finish(self, fetch: Fetch, result: Result | None) -> None:
        """End a fetch. With None, the crawl has stopped first, and the URL stays pending."""
        self.transferred(fetch, None)
        self._results.finish(fetch, result)

    def commit(self, *, is_last: bool = False) -> bool:
        """Do whatever is due. Call it several times a second. Return whether `next` may have more than before."""
        hosts, tickets = self._hosts, self._hosts.tickets
        if is_last:
            self._results.close(is_finished=bool(self._ends.reason))
            self._commits.commit(is_last=True)
            return False
        if self._commits.is_due:
            self._commits.commit()
            self._review()
            hosts.tidy()
        self._ends.check()
        if not (hosts.in_flight or self._ends.reason):
            self._wind_up()
        return hosts.tickets != tickets

    def _review(self) -> None:
        for name, why in self._backoff.take_closing().items():
            self._writer.postpone(self._results.give_up(self._hosts[name], why))
        self._results.review(has_budget=self._ends.budget > 0)

    def _wind_up(self) -> None:
        """Nothing is in flight. Take the steps that wait for that, each of which may bring more work."""
        status, writer = self.status, self._writer
        self._review()
        if writer.batch and not (self._hosts.with_work and self._ends.budget):
            self._commits.commit()
        # With several roots, pages may have been read before a start URL's redirect widened the scope.
        if not status.has_work and len(self._plan.start_urls) > 1 and self._discovery.take_scope_growth():
            writer.judge_all_again()
            self._commits.commit()
        if not status.has_work and (lost := self._hosts_to_leave_out()):
            writer.batch.lost_hosts |= lost
            self._commits.commit()
        if not status.has_work and (shallowest := writer.queue.shallowest()) is not None:
            self._ends.check(None if status.unfinished_hosts else shallowest)

    def _hosts_to_leave_out(self) -> dict[str, str]:
        """While most hosts are healthy, a run finishes without a few. Return each with the detail for its URLs."""
        lost, starts, outage = self.status.unfinished_hosts, self.scope.start_hosts, self._results.outage
        # A host that was only linked to is waited for by one process, and left out by the next.
        is_patient = self._plan.options.scope == "domain" or not self.store.is_resumed
        own = {name for name in lost if name in starts or (is_patient and outage.has_good_page(name))}
        if 2 * len(own) >= len(starts) or 2 * len(lost) > max(self._hosts.met, len(starts)):
            return {}
        return {name: f"{name if name in starts else 'its host'} {why}" for name, why in lost.items()}

    def _is_shared(self, host: str) -> bool:
        leases = self._commits.leases
        return leases is not None and (host not in leases.held or host in leases.inherited)

    def _on_start_pages(self, urls: list[str]) -> list[Entry]:
        """Return the sitemaps to read."""
        self._results.watch(urls)
        return [
            entry for url in urls for entry in sitemaps_of(url, self._plan, self._robots, self._discovery)
        ]
