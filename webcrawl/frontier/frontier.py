"""The frontier's methods. They keep its parts in step with each other and with the store."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic
from typing import Any

from webcrawl.frontier.chains import Chains
from webcrawl.frontier.commits import Commits
from webcrawl.frontier.discovery import Discovery
from webcrawl.frontier.dispatch import Dispatcher
from webcrawl.frontier.ends import EndConditions
from webcrawl.frontier.fetch import Exchange, Fault, Fetch, Purpose
from webcrawl.frontier.host import Host
from webcrawl.frontier.hosts import HostQueues
from webcrawl.frontier.losses import LostHosts
from webcrawl.frontier.open import OpenFetches
from webcrawl.frontier.outage import OutageDetector, linked_paths
from webcrawl.frontier.robots import RobotsCache
from webcrawl.frontier.sitemaps import sitemaps_of
from webcrawl.frontier.writer import Batch, BatchWriter
from webcrawl.items import Page
from webcrawl.plan import Plan
from webcrawl.policies.politeness import BUSY_STATUSES, MAX_BACKOFF
from webcrawl.store.entries import FIRST, IGNORES_ROBOTS, REQUEST, START, Entry, Via
from webcrawl.store.queue import QueueUpdate
from webcrawl.store.results import Output, Result
from webcrawl.store.run_store import RunStore
from webcrawl.store.runs import Runs, Tally
from webcrawl.urls.hosts import host_of, origin_of

_LOCAL_PAUSE = 2.0
_LOST = "dropped by a middleware, or lost to an error"
_POLL = 0.02


@dataclass(frozen=True)
class Snapshot:
    tally: Tally  # as committed
    elapsed: float
    is_waiting_out_outage: bool
    has_new_work: bool
    has_own_requests: bool  # of a spider, that wait
    multiplier: str  # a parameter that gives many URLs to the same page


class Frontier:
    """`next` hands out a fetch, `release` frees its host, `fail` or `complete` ends it, and `flush` commits."""

    def __init__(self, plan: Plan, store: RunStore, on_commit: Callable[[list[Result]], None]) -> None:
        """Call it inside `Database.writing`. `on_commit` is told what each commit holds."""
        db, run = store.db, store.run.id
        self._plan, self._store, self._on_commit = plan, store, on_commit
        self._discovery = discovery = Discovery(plan, Runs(db).start_pages(run)())
        self._writer = writer = BatchWriter(store, discovery, self._on_start_pages)
        self._hosts = hosts = HostQueues(plan, discovery.scope, were_asked=store.is_resumed and not db.shared)
        self._robots = RobotsCache(plan, hosts, store.notes)
        self._open = OpenFetches(hosts, store.fingerprints)
        self._dispatcher = Dispatcher(plan, store, hosts, self._robots, discovery, writer, self._open.by_url)
        self._outage = OutageDetector(
            hosts, store.notes, plan.limits.outage, self._open.discard_answer, self._good_page
        )
        self._ends = EndConditions(plan, writer, hosts, self._open, self._outage)
        self._chains = Chains(self._met_by_another, plan.keeps_cookies)
        self._commits = Commits(plan, store, writer, hosts, discovery, clear=self._clear, watch=self._watch)
        self._lost = LostHosts(self._commits, hosts, self._outage, writer.queue, plan.window)
        self._unfinished: dict[Fetch, Page] = {}  # complete, but a user's code is still at work on it
        self.scope = discovery.scope
        self.has_start_page = bool(discovery.start_pages)  # that is committed
        if not store.is_resumed:
            batch = Batch(discovered=[discovery.root(url, START) for url in plan.starts.urls])
            self._commits.wake(writer.write(batch))
            writer.tally = batch.tally

    def restore(self) -> None:
        """Read what a run that goes on had learnt."""
        queue, discovery, versions = self._writer.queue, self._discovery, self._store.versions
        self._watch(sorted(discovery.start_pages))
        discovery.scope_grew = not discovery.start_pages <= self._plan.start_set
        discovery.traps.restore(queue.suspects())
        for entry, page in versions.pages(queue.fetched(0, 10_000, "redirect")):
            self._chains.restore(entry, page)
        if not self._commits.leases:
            self._commits.wake(QueueUpdate(best=dict.fromkeys(queue.hosts(self._plan.window), FIRST)))

    @property
    def end_reason(self) -> str:
        """The end condition that was met, here or by another worker."""
        return self._ends.reason

    def before_commit(self, step: Callable[[], None]) -> None:
        """It is called inside each transaction."""
        self._commits.before = step

    def next(self, *, may_send: Callable[[], bool], may_open: bool) -> Fetch | None:
        """`may_send` holds back all but robots.txt, and `may_open` the URLs that wait in the store."""
        if self._commits.is_urgent:
            self.flush()
        self._ends.check()
        if self._ends.reason:
            return None
        return self._dispatcher.next(room=self._ends.room if may_open else 0, may_send=may_send)

    @property
    def next_wake(self) -> float | None:
        """When `next` may have something again, as a monotonic time."""
        return monotonic() if self._dispatcher.is_behind else self._hosts.next_wake

    def add(self, wanted: Entry) -> None:
        """What a spider asks for by no callback of a fetch joins the run at once."""
        self._writer.batch.discovered += self._discovery.adopt(wanted)

    def check(self, urls: list[str]) -> None:
        self._writer.batch.discovered += map(self._discovery.check, urls)

    def submit(self, wanted: Entry, request: Any) -> None:
        """Queue a request of a spider's own in memory."""
        url, wanted.original = wanted.original, ""  # which may hold a credential
        obeys = wanted.rule != IGNORES_ROBOTS
        self._hosts.add(Fetch(url, wanted, Purpose.OTHER, request=request, obeys_robots=obeys))

    def keep(self, key: str, output: Output) -> None:
        """Commit an output that came of no request, unless the run has one of this name already."""
        entry = Entry(f"{origin_of(self._plan.start_urls[0])}/#{key}", REQUEST)
        self._accept(Fetch(entry.url, entry, Purpose.OTHER), Page(entry.url), output)

    def resubmit(self, fetch: Fetch, url: str, request: Any) -> None:
        """Queue another try, or the next step of a redirect."""
        self._hosts.land(fetch)
        fetch.url, fetch.request = url, request
        if not fetch.is_void:
            self._hosts.add(fetch)

    async def wait_for_turn(self, url: str) -> Fetch:
        """For a request that goes straight to the downloader, such as a login."""
        host = self._hosts.of(url)
        host.visitors += 1
        self._hosts.update(host)
        try:
            while host.pace.is_full or host.pace.ready_at > monotonic():
                await asyncio.sleep(_POLL)
            fetch = Fetch.outside_graph(url, Purpose.OTHER, sent=monotonic())
            host.pace.sent(fetch.sent)
            return fetch
        finally:
            host.visitors -= 1
            self._hosts.update(host)

    def release(self, fetch: Fetch, exchange: Exchange | None) -> None:
        """The transfer is over, with or without an answer."""
        host, now = self._hosts.of(fetch.url), monotonic()
        written, answered = (exchange.written, exchange.answered) if exchange else (fetch.sent, now)
        host.pace.ended(sent=fetch.sent, written=written, answered=answered)
        if fetch.purpose is Purpose.STORED:  # Scrapy has retried it, but an outage must not cost its items
            fetch.fault = (
                Fault.SILENT if not exchange else Fault.GATEWAY if 501 < exchange.status < 531 else None
            )
        self._hosts.ended(host, fetch, exchange and exchange.address)
        if exchange:
            wait, host.pace.keeps_alive, host.troubled_since = (
                exchange.retry_after,
                exchange.keeps_alive,
                None,
            )
            host.pace.answered(exchange.status, fetch.sent, now, is_retry=fetch.failures > 0)
            if exchange.status in BUSY_STATUSES:
                self._dispatcher.pause(host, wait)
                self._store.notes.put("pause", host.name, b"%f" % (host.pace.paused_until - now))
        self._hosts.update(host)

    def fail(self, fetch: Fetch, fault: Fault | None, *, retries: int, why: str = "") -> bool:
        """Returns whether to try again. If not, `complete` it with its answer."""
        host, now = self._hosts.of(fetch.url), monotonic()
        if fault is Fault.LOCAL:  # never a result, and no try is used up
            host.troubled_since = host.troubled_since or now
            host.pace.pause(now + _LOCAL_PAUSE)
            if now - host.troubled_since >= self._plan.limits.outage:
                self._dispatcher.closed[host] = f"cannot be reached from here ({why})"
            return True
        fetch.fault, fetch.failures = fault, fetch.failures + 1
        if fetch.purpose is Purpose.PROBE:
            return False
        if host in self._dispatcher.closed:
            # The resumed run asks for this page last and takes its answer, so that it cannot block the rest.
            fetch.fault = None
            return not fetch.entry.failures
        if fault:
            self._outage.failed(self._hosts.of(fetch.entry.url), fetch)
        if fault is Fault.BUSY or fetch.failures > 1:  # it goes behind the host's other pages
            fetch.not_before = now + min(
                2 ** (fetch.failures - 1) if fault is Fault.BUSY else _POLL, MAX_BACKOFF
            )
            host.pace.pause(fetch.not_before if fetch.purpose is Purpose.ROBOTS else 0)
        return fetch.failures <= retries and not host.exclusion

    def fetch_for(self, url: str) -> Fetch | None:
        """The one that is waiting for this page."""
        fetch = self._open.by_url.get(url)
        return fetch if fetch and fetch in self._hosts.of(fetch.url).in_flight else None

    def complete(self, fetch: Fetch, page: Page) -> None:
        """Take a page for a coming commit. `fetch_for` gives its fetch."""
        self._hosts.land(fetch)
        self._open.held[page.url] = page
        if self._plan.overrides.has_output:
            self._unfinished[fetch] = page
        else:
            self._judge(fetch, page, None)

    def _judge(self, fetch: Fetch, page: Page, output: Output | None) -> None:
        host = self._hosts.of(fetch.entry.url)
        may_be_subdomain = self._plan.options.scope == "domain" and fetch.entry.route.via == Via.LINK
        if may_be_subdomain and self._store.has_past:
            self._outage.watch_again(host)
        if self._outage.watches(host.name):
            is_news = not fetch.previous and self._discovery.leads_on(page)
            if fetch.previous and fetch.is_page and not (page.is_confirmed or fetch.previous.failed):
                before = self._store.versions.page(page.url, fetch.previous.version)
                fetch.had_links = linked_paths(before) if before.has_html else None
            self._outage.judge(host, fetch, page, partial(self._accept, fetch, page, output), is_news)
        else:
            self._accept(fetch, page, output)
        if may_be_subdomain and page.has_html:
            self._outage.watch_subdomain(page)

    def report(self, fetch: Fetch, page: Page, body: bytes = b"") -> None:
        """The answer to a fetch that is no part of the graph: robots.txt, or a probe."""
        self._hosts.land(fetch)
        host = self._hosts.of(fetch.entry.url)  # a user's middleware may have sent the request elsewhere
        if fetch.purpose is Purpose.PROBE:
            if not self._outage.probed(host, fetch, page):
                self._give_up(host, "stopped answering")
        elif fetch.fault:  # a start host's other origin, such as its www name, must not be lost to an outage
            self._outage.judge(host, fetch, page, partial(self._robots.answered, fetch, page, body))
        else:
            self._robots.answered(fetch, page, body)

    def finish(self, fetch: Fetch, output: Output | None, *, is_stopping: bool) -> None:
        """The engine is done with its request. There is an `output` if a user's code has seen the answer."""
        page, is_in_flight = self._unfinished.pop(fetch, None), fetch in self._hosts.of(fetch.url).in_flight
        is_own = fetch.purpose in (Purpose.STORED, Purpose.OTHER)
        if page and not fetch.is_void:
            self._judge(fetch, page, output or Output())
        elif not is_in_flight or (is_stopping and not (is_own and output)):
            return  # it has ended, is to be tried again, or was abandoned and stays pending
        elif fetch.purpose in (Purpose.ROBOTS, Purpose.PROBE):
            self.report(fetch, Page(fetch.url, "excluded", detail=_LOST))
        else:
            self._hosts.land(fetch)
            page = Page(fetch.entry.url) if is_own else Page(fetch.entry.url, "excluded", detail=_LOST)
            if fetch.purpose is not Purpose.OTHER:
                self._open.held[page.url] = page
                self._judge(fetch, page, output)
            elif output:
                self._accept(fetch, page, output)

    def _accept(self, fetch: Fetch, page: Page, output: Output | None) -> None:
        if fetch.purpose is not Purpose.OTHER:
            del self._open.by_url[page.url], self._open.held[page.url]
        discovery, batch, new_links = self._discovery, self._writer.batch, len(page.edges)
        try:
            batch.discovered += discovery.observe(fetch.entry, page)
            for wanted in output.requests if output else ():
                batch.discovered += discovery.adopt(wanted)
        except Exception:  # a user's ranker: the page stays pending, and its links must be judged anew
            discovery.forget()
            raise
        if fetch.earlier:  # the edge of its first answer has been written, so it stays
            new_links = len(links := fetch.new_links(page))
            page = replace(page, links=fetch.earlier.links + links)
        self._writer.add(fetch, page, new_links, output)
        if fetch.is_due and (page.location or fetch.earlier):
            batch.again += self._chains.answered(
                fetch.entry, page, sent=fetch.sent, is_second_try=fetch.earlier is not None
            )

    def flush(self, *, is_last: bool = False) -> None:
        if (results := self._commits.commit(is_last=is_last)) is not None:
            self.has_start_page = bool(self._discovery.start_pages)
            self._ends.reason = self.end_reason or self._commits.ended_by
            self._on_commit(results)

    def tick(self) -> None:
        """Call it several times a second."""
        if self._commits.is_due:
            self.flush()
            self._review()
            self._hosts.pass_over_slow()
            self._hosts.close_unused()
        self._ends.check()

    def drain(self, *, wake: Callable[[], None]) -> bool:
        """Call it when nothing is being downloaded or read. Returns whether any work is left.

        It calls `wake` if that has made new fetches ready.
        """
        changes, discovery = self._hosts.changes, self._discovery
        self._review()
        if self._writer.batch and not (self._hosts.with_work and self._ends.room):
            self.flush()
        if changes != self._hosts.changes:
            wake()
        # With several roots, pages may have been read before a start URL's redirect widened the scope.
        if not self._has_work and discovery.scope_grew and len(self._plan.start_urls) > 1:
            discovery.scope_grew, self._writer.batch.judges_all_again = False, True
            discovery.forget()
            self.flush()
        if not self._has_work and (lost := self._lost.to_leave_out(discovery.scope)):
            self._writer.batch.lost_hosts = lost
            self.flush()
        if not self._has_work and (shallowest := self._writer.queue.shallowest()) is not None:
            self._ends.check(None if self.unfinished_hosts else shallowest)
        return self._has_work

    def close(self) -> None:
        """The last commit."""
        self._outage.close()
        self._writer.postpone([] if self._outage.is_waiting else self._open.by_url.values())
        self.flush(is_last=True)
        self._commits.close()

    def forbids(self, url: str) -> bool:
        """By a robots.txt that has been read already."""
        rules = self._plan.limits.obey_robots and self._robots.rules(origin_of(url))
        return bool(rules and rules.refusal(url))

    @property
    def tally(self) -> Tally:
        """As committed."""
        return self._writer.tally

    @property
    def snapshot(self) -> Snapshot:
        writer, hosts = self._writer, self._hosts
        has_own = any(fetch.purpose is Purpose.OTHER for host in hosts.working for fetch in host.requests)
        is_waiting, multiplier = self._outage.is_waiting, self._discovery.variants.multiplier
        return Snapshot(writer.tally, writer.elapsed, is_waiting, bool(hosts.with_work), has_own, multiplier)

    @property
    def unfinished_hosts(self) -> dict[str, str]:
        """Those that were given up, and why. Their URLs stay pending."""
        return self._lost.unfinished

    @property
    def _has_work(self) -> bool:
        others = self._commits.leases and self._commits.leases.has_work
        return any((self._hosts.with_work, self._hosts.retrying, self._outage, self._writer.batch, others))

    def _review(self) -> None:
        for host, why in list(self._dispatcher.closed.items()):
            if not host.in_flight and (host.has_new_work or host.retries):
                self._give_up(host, why)
        self._outage.review(has_room=self._ends.room > 0)

    def _stored(self, url: str) -> tuple[Entry, Page] | None:
        found = self._writer.queue.answered(url)
        return found and (found[0], self._store.versions.page(url, found[1]))

    def _met_by_another(self, url: str) -> tuple[Entry, Page] | None:
        leases, name = self._commits.leases, host_of(url)
        return self._stored(url) if leases and (name not in leases.held or name in leases.inherited) else None

    def _good_page(self, requested: str) -> Page | None:
        """What a URL answered earlier in this run, wherever that page is by now."""
        url = self._plan.canonical(requested)
        accepted = (result.whole_page() for result in self._writer.batch.results if result.facts.url == url)
        return self._open.held.get(url) or next(accepted, None) or (self._stored(url) or (None, None))[1]

    def _watch(self, start_pages: list[str]) -> None:
        gists = dict(self._writer.queue.gists(start_pages))
        source = self._plan.source
        for url in start_pages:
            if not (source and source.folder and source.covers(url)):  # a folder has no outages
                self._outage.watch(url, gists.get(url, ""))

    def _on_start_pages(self, urls: list[str]) -> list[Entry]:
        """Returns the sitemaps to read."""
        self._watch(urls)
        return [
            entry for url in urls for entry in sitemaps_of(url, self._plan, self._robots, self._discovery)
        ]

    def _give_up(self, host: Host, why: str) -> None:
        self._commits.given_up[host.name] = why
        is_closed, dropped = self._dispatcher.closed.pop(host, None), self._clear(host)
        self._writer.postpone(dropped if is_closed else [])

    def _clear(self, host: Host) -> list[Fetch]:
        """Drop all that is in memory for a host. Its URLs stay pending in the store."""
        dropped = self._open.drop(host)
        self._robots.abandon(host)
        self._outage.forget(host)
        self._hosts.clear(host)
        return dropped
