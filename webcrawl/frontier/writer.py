"""Commits pages, their links and the URLs that they add, several pages to a transaction."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from webcrawl.frontier.discovery import Discovery
from webcrawl.frontier.fetch import Clock, Fetch, Result
from webcrawl.items import Cause, Page
from webcrawl.policies.duplicates import DuplicateFilter
from webcrawl.store.entries import CHECK, Entry
from webcrawl.store.queue import Queue, QueueUpdate
from webcrawl.store.results import ACCEPTED, Accepted
from webcrawl.store.run_store import RunStore
from webcrawl.store.runs import Runs, Tally
from webcrawl.store.versions import pack

MAX_DISCOVERED = 20_000  # in memory at a time
_AT_A_TIME = 50  # stored pages whose links are judged again

# Sends other workers the entries that are theirs to write, and returns the rest.
Forward = Callable[[list[Entry]], list[Entry]]


@dataclass
class Batch:
    """What has happened since the last commit."""

    results: list[Accepted] = field(default_factory=list)
    # The results of requests in memory, which each process makes again.
    repeatable: list[Accepted] = field(default_factory=list)
    discovered: list[Entry] = field(default_factory=list)
    refused: list[Entry] = field(default_factory=list)
    again: list[Entry] = field(default_factory=list)
    postponed: list[Entry] = field(default_factory=list)
    lost_hosts: dict[str, str] = field(default_factory=dict)  # host: why its URLs are left out
    judges_all_again: bool = False  # the scope has grown, so links that it did not cover may count
    tally: Tally = field(default_factory=Tally)

    def __bool__(self) -> bool:
        return any((self.results, self.discovered, self.refused, self.postponed, self.needs_all_hosts))

    @property
    def needs_all_hosts(self) -> bool:
        """Whether it may change rows of a host that another worker holds."""
        return any((self.repeatable, self.again, self.lost_hosts, self.judges_all_again))


class BatchWriter:
    """Gathers a batch in memory. Call `write` inside `Database.writing`."""

    def __init__(
        self,
        store: RunStore,
        discovery: Discovery,
        sitemaps: Callable[[list[str]], list[Entry]],
        clock: Clock,
    ) -> None:
        """`sitemaps` is told of new start pages, and returns the sitemaps to read."""
        self._store = store
        self._discovery = discovery
        self._on_start_pages = sitemaps
        self._clock = clock
        self._began = clock() - store.run.elapsed
        self._runs = Runs(store.db)
        self._run = store.run.id
        self._notes, self._versions = store.notes, store.versions
        self.queue = Queue(store.db, self._run)
        self.batch = Batch()

    @property
    def elapsed(self) -> float:
        return self._clock() - self._began

    def take(self) -> Batch:
        batch, self.batch = self.batch, Batch()
        return batch

    def discover(self, entries: Iterable[Entry]) -> None:
        self.batch.discovered += entries

    def add(self, fetch: Fetch, page: Page, result: Result) -> None:
        batch, previous, new_links = self.batch, fetch.previous, len(page.edges)
        as_read = result.as_read
        if fetch.earlier:  # the edge of its first answer has been written, so it stays
            new_links = len(links := fetch.new_links(page))
            as_read, page = as_read or page, replace(page, links=fetch.earlier.links + links)
        was_asked = fetch.is_due and not fetch.refusal
        checked = previous.checked if previous and not fetch.is_due else self._store.db.now()
        accepted = Accepted(fetch.entry, page.without_links(), pack(page), previous, checked, was_asked)
        accepted.output = result.output
        if as_read:
            as_read.is_stale_variant = page.is_stale_variant
            accepted.as_read = as_read.without_links(), pack(as_read)
        (batch.results if fetch.entry.id else batch.repeatable).append(accepted)
        batch.tally.pages += fetch.is_page and was_asked and fetch.earlier is None
        batch.tally.links += new_links
        batch.tally.documents += page.verdict == ACCEPTED

    def refuse(self, entry: Entry, cause: Cause) -> None:
        entry.leave_out(cause)
        self.batch.refused.append(entry)

    def judge_all_again(self) -> None:
        self._discovery.forget()
        self.batch.judges_all_again = True

    def postpone(self, fetches: Iterable[Fetch]) -> None:
        """Move failing pages to the back, so that a crawl run in short slices does not retry only them."""
        for fetch in fetches:
            if fetch.failures and fetch.entry.id:
                fetch.entry.failures = fetch.failures
                self.batch.postponed.append(fetch.entry)

    def write(self, batch: Batch, settled: int, forward: Forward = list) -> QueueUpdate:
        """`settled` counts the pages that are committed already."""
        update = QueueUpdate()
        batch.results += [
            result for result in batch.repeatable if self.queue.add_if_new(result.entry, update)
        ]
        if batch.results:
            self._write_results(batch, settled)
        self.queue.refuse(batch.refused)
        self._write_discovered(batch.discovered, update, forward)
        for entry in batch.again:
            self.queue.again(entry, update)
        self.queue.postpone(batch.postponed)
        if batch.judges_all_again:
            self._discover_again(update)
        update.waiting -= sum(self.queue.exclude(host, reason) for host, reason in batch.lost_hosts.items())
        self._notes.save()
        batch.tally.settled = len(batch.results)
        batch.tally.items = sum(len(page.output.kept_items) for page in batch.results)
        batch.tally.waiting = update.waiting - len(batch.results) - len(batch.refused)
        if batch:
            self._runs.count(self._run, batch.tally, self.elapsed)
        return update

    def _write_results(self, batch: Batch, settled: int) -> None:
        taken = self._store.fingerprints.save(
            {r.facts.url for r in batch.results if r.facts.verdict == ACCEPTED}
        )
        nearer = {entry.id: entry for entry in self.queue.nearer([result.entry for result in batch.results])}
        for position, result in enumerate(batch.results, settled + 1):
            result.position = position
            if result.facts.url in taken:
                result.facts.verdict = DuplicateFilter.__name__
                batch.tally.documents -= 1
            if entry := nearer.get(result.entry.id):
                batch.discovered += self._discovery.discover(entry, result.whole_page())
        self._store.results.settle(batch.results)

    def _write_discovered(self, entries: list[Entry], update: QueueUpdate, forward: Forward) -> None:
        """A shorter route to a fetched page is pushed along its stored links. Nothing is fetched again."""
        discovery = self._discovery
        while (start_pages := discovery.take_new_start_pages()) or entries or update.nearer:
            if start_pages:
                for url in start_pages:
                    self._notes.put("start_page", url, url.encode())
                entries += self._on_start_pages(start_pages)
            self.queue.add(forward(entries), update)
            entries, nearer, update.nearer = [], update.nearer[:_AT_A_TIME], update.nearer[_AT_A_TIME:]
            for entry, page in self._versions.pages(nearer):
                entries += discovery.discover(entry, page)

    def _discover_again(self, update: QueueUpdate) -> None:
        after = 0
        while fetched := self.queue.fetched(after, _AT_A_TIME):
            update.nearer += [(entry, version) for entry, version in fetched if entry.route < CHECK]
            self._write_discovered([], update, list)
            after = fetched[-1][0].id
