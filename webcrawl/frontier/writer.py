"""Commits pages, their links and the URLs that they add, several pages to a transaction."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from webcrawl.frontier.discovery import Discovery
from webcrawl.frontier.fetch import Fetch
from webcrawl.items import Page
from webcrawl.policies.duplicates import DuplicateFilter
from webcrawl.store.entries import CHECK, Entry
from webcrawl.store.queue import Queue, QueueUpdate
from webcrawl.store.results import ACCEPTED, Output, Result
from webcrawl.store.run_store import RunStore
from webcrawl.store.runs import Runs, Tally
from webcrawl.store.versions import pack

MAX_DISCOVERED = 20_000  # in memory at a time


@dataclass
class Batch:
    """What has happened since the last commit."""

    results: list[Result] = field(default_factory=list)
    repeatable: list[Result] = field(default_factory=list)  # of requests in memory, which each process makes
    discovered: list[Entry] = field(default_factory=list)
    refused: list[Entry] = field(default_factory=list)
    again: list[Entry] = field(default_factory=list)
    postponed: list[Entry] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)

    def __bool__(self) -> bool:
        return any((self.results, self.repeatable, self.discovered, self.refused, self.again, self.postponed))


class BatchWriter:
    """Call the methods that write inside `Database.writing`."""

    def __init__(self, store: RunStore, discovery: Discovery, sitemaps: Callable[[str], list[Entry]]) -> None:
        self._db = store.db
        self._store = store
        self._discovery = discovery
        self._on_start_page = sitemaps
        self._runs = Runs(store.db)
        self._began = time.monotonic() - store.run.elapsed
        self.run = store.run.id
        self.has_past = store.has_past
        self.notes, self.versions, self.captures = store.notes, store.versions, store.captures
        self.queue = Queue(store.db, self.run)
        self.tally = store.run.tally  # as committed, by all workers
        self.batch = Batch()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def add(self, fetch: Fetch, page: Page, new_links: int, output: Output | None) -> None:
        batch, previous = self.batch, fetch.previous
        checked = previous.checked if previous and not fetch.is_due else time.time()
        result = Result(fetch.entry, page, pack(page), previous, checked, asked=fetch.is_due, output=output)
        (batch.results if fetch.entry.id else batch.repeatable).append(result)
        batch.tally.pages += fetch.is_page and fetch.is_due and fetch.earlier is None
        batch.tally.links += new_links
        batch.tally.documents += page.verdict == ACCEPTED

    def write(self, batch: Batch) -> QueueUpdate:
        tally, update = self._runs.progress(self.run)[2], QueueUpdate()
        batch.results += [
            result for result in batch.repeatable if self.queue.add_if_new(result.entry, update)
        ]
        if batch.results:
            self._write_results(batch, tally)
        self.queue.refuse(batch.refused)
        self._write_discovered(batch.discovered, update)
        for entry in batch.again:
            self.queue.again(entry, update)
        self.queue.postpone(batch.postponed)
        self.notes.save()
        tally.waiting += update.waiting - len(batch.results) - len(batch.refused)
        tally.pages += batch.tally.pages
        tally.links += batch.tally.links
        tally.documents += batch.tally.documents
        if batch:
            self._runs.save(self.run, tally, self.elapsed)
        self.tally = tally
        return update

    def _write_results(self, batch: Batch, tally: Tally) -> None:
        fingerprints = self._store.fingerprints
        if self._db.shared:  # another worker may have accepted the same text a moment ago
            taken = fingerprints.taken()
            for result in (result for result in batch.results if result.page.url in taken):
                result.page.verdict = DuplicateFilter.__name__
                batch.tally.documents -= 1
                fingerprints.forget([result.page.url])
        current = self.queue.entries([result.entry.id for result in batch.results])
        for result in batch.results:
            tally.settled += 1
            result.position = tally.settled
            entry = current[result.entry.id]
            if entry.route < result.entry.route:  # a shorter route turned up while it was on its way
                batch.discovered += self._discovery.discover(entry, result.page)
        self._store.results.settle(batch.results)
        fingerprints.save({result.page.url for result in batch.results if result.page.verdict == ACCEPTED})

    def _write_discovered(self, entries: list[Entry], update: QueueUpdate) -> None:
        """A shorter route to a fetched page is pushed along its stored links. Nothing is fetched again."""
        start_pages = self._discovery.new_start_pages
        while entries or start_pages or update.nearer:
            while start_pages:
                self.notes.put("start_page", start_pages[-1], start_pages[-1].encode())
                entries += self._on_start_page(start_pages.pop())
            self.queue.add(entries, update)
            entries = []
            while update.nearer and len(entries) < MAX_DISCOVERED:
                entry, version = update.nearer.pop(0)
                entries += self._discovery.discover(entry, self.versions.page(entry.url, version))

    def exclude(self, hosts: dict[str, str]) -> None:
        """Leave out all that waits on these hosts, each for its reason."""
        self.tally = self._runs.progress(self.run)[2]
        self.tally.waiting -= sum(self.queue.exclude(host, reason) for host, reason in hosts.items())
        self._runs.save(self.run, self.tally, self.elapsed)

    def discover_again(self) -> QueueUpdate:
        """After the scope has grown, links that it did not cover may count."""
        tally, update, after = self._runs.progress(self.run)[2], QueueUpdate(), 0
        while fetched := self.queue.fetched(after, 200):
            update.nearer += [(entry, version) for entry, version in fetched if entry.route < CHECK]
            self._write_discovered([], update)
            after = fetched[-1][0].id
        tally.waiting += update.waiting
        self._runs.save(self.run, tally, self.elapsed)
        return update
