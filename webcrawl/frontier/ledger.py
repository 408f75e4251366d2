"""Commits pages, their links and the URLs that they add, several pages to a transaction."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from webcrawl.entries import CHECK, Entry
from webcrawl.frontier.admission import Admission
from webcrawl.frontier.tickets import Ticket
from webcrawl.items import Page
from webcrawl.policies.duplicates import DuplicateFilter
from webcrawl.store.database import Database
from webcrawl.store.fingerprints import Fingerprints
from webcrawl.store.queue import Change, Queue
from webcrawl.store.results import ACCEPTED, Result, Results
from webcrawl.store.runs import Run, Runs, Tally, Topic
from webcrawl.store.versions import Versions, pack

_MAX_OFFERS = 20_000


@dataclass
class Batch:
    """What has happened since the last commit."""

    results: list[Result] = field(default_factory=list)
    offers: list[Entry] = field(default_factory=list)
    refused: list[Entry] = field(default_factory=list)
    again: list[Entry] = field(default_factory=list)
    postponed: list[Entry] = field(default_factory=list)
    notes: dict[tuple[Topic, str], bytes] = field(default_factory=dict)
    tally: Tally = field(default_factory=Tally)

    def __bool__(self) -> bool:
        return bool(self.results or self.offers or self.refused or self.again or self.postponed or self.notes)

    @property
    def is_large(self) -> bool:
        return len(self.offers) + len(self.refused) > _MAX_OFFERS


class Ledger:
    def __init__(self, db: Database, run: Run, admission: Admission, worker: str | None) -> None:
        self._db = db
        self._run = run.id
        self._admission = admission
        self._runs = Runs(db)
        self._began = time.monotonic() - run.elapsed
        self.queue = Queue(db, run.id)
        self.results = Results(db, run.id, worker)
        self.versions = Versions(db)
        self.fingerprints = Fingerprints(db, run.id)
        self.tally = run.tally  # as committed, by all workers
        self.batch = Batch()
        self.on_landing: Callable[[str], list[Entry]] = lambda url: []

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def add(self, ticket: Ticket, page: Page, new_links: int) -> None:
        batch, previous = self.batch, ticket.previous
        batch.results.append(
            Result(
                entry=ticket.entry,
                page=page,
                version=pack(page),  # now, before a user's pipeline can change it
                previous=previous,
                checked=previous.checked if previous and not ticket.is_due else time.time(),
                asked=ticket.is_due,
                etag=ticket.etag,
                last_modified=ticket.last_modified,
                verdict=ticket.verdict,
            )
        )
        batch.offers += ticket.offers
        batch.tally.pages += ticket.counts
        batch.tally.links += new_links
        batch.tally.documents += ticket.verdict == ACCEPTED

    def noted(self, topic: Topic, name: str) -> tuple[bytes, float] | None:
        """The value, committed or not, and its age in seconds."""
        unsaved = self.batch.notes.get((topic, name))
        return (unsaved, 0.0) if unsaved else self._runs.noted(self._run, topic, name)

    def take_batch(self) -> Batch:
        batch, self.batch = self.batch, Batch()
        return batch

    def write(self, batch: Batch) -> Change:
        """Call it inside `Database.writing`."""
        tally, change = self._runs.progress(self._run)[2], Change()
        if batch.results:
            self._settle(batch, tally)
        self.queue.refuse(batch.refused)
        self._offer(batch.offers, change)
        for entry in batch.again:
            self.queue.again(entry, change)
        self.queue.postpone(batch.postponed)
        for (topic, name), value in batch.notes.items():
            self._runs.note(self._run, topic, name, value)
        tally.waiting += change.waiting - len(batch.results) - len(batch.refused)
        tally.pages += batch.tally.pages
        tally.links += batch.tally.links
        tally.documents += batch.tally.documents
        if batch:
            self._runs.save(self._run, tally, self.elapsed)
        self.tally = tally
        return change

    def _settle(self, batch: Batch, tally: Tally) -> None:
        if self._db.shared:  # another worker may have accepted the same text a moment ago
            taken = self.fingerprints.taken()
            for result in (result for result in batch.results if result.page.url in taken):
                result.verdict = DuplicateFilter.__name__
                batch.tally.documents -= 1
        current = self.queue.entries([result.entry.id for result in batch.results])
        for result in batch.results:
            tally.settled += 1
            result.position = tally.settled
            entry = current[result.entry.id]
            if entry.reach < result.entry.reach:  # a shorter route turned up while it was on its way
                batch.offers += self._admission.offers(entry, result.page)
        self.results.settle(batch.results)
        self.fingerprints.save({result.page.url for result in batch.results if result.verdict == ACCEPTED})

    def _offer(self, offers: list[Entry], change: Change) -> None:
        """A shorter route to a fetched page is pushed along its stored links. Nothing is fetched again."""
        landings = self._admission.new_landings
        while offers or landings or change.nearer:
            while landings:
                self._runs.note(self._run, "landing", landings[-1])
                offers += self.on_landing(landings.pop())
            self.queue.offer(offers, change)
            offers = []
            while change.nearer and len(offers) < _MAX_OFFERS:
                entry, _, version = change.nearer.pop(0)
                offers += self._admission.offers(entry, self.versions.page(entry.url, version))

    def judge_again(self) -> Change:
        """After the scope has grown, links that it did not cover may count. Call it inside `writing`."""
        tally, change, after = self._runs.progress(self._run)[2], Change(), 0
        while fetched := self.queue.fetched(after, 200):
            for entry, version in fetched:
                if entry.reach < CHECK:
                    self._offer(self._admission.offers(entry, self.versions.page(entry.url, version)), change)
            after = fetched[-1][0].id
        tally.waiting += change.waiting
        self._runs.save(self._run, tally, self.elapsed)
        return change
