"""Takes each finished fetch: holds it, accepts it for the next commit, or drops it with its host."""

from collections.abc import Callable
from functools import partial

from webcrawl.frontier.canaries import Canary
from webcrawl.frontier.chains import Chains
from webcrawl.frontier.discovery import Discovery
from webcrawl.frontier.fetch import Clock, Fetch, Purpose, Result, State
from webcrawl.frontier.host import Host
from webcrawl.frontier.hosts import Hosts
from webcrawl.frontier.last_tries import LastTries
from webcrawl.frontier.ledgers import Ledgers
from webcrawl.frontier.outage import OutageDetector
from webcrawl.frontier.robots import RobotsCache
from webcrawl.frontier.suspects import FAILURE, Suspect, linked_paths, signature_of
from webcrawl.frontier.writer import BatchWriter
from webcrawl.items import Cause, Page, Reason
from webcrawl.plan import Plan
from webcrawl.policies.verdicts import GONE
from webcrawl.store.entries import Entry, Via
from webcrawl.store.run_store import RunStore
from webcrawl.urls.hosts import host_of

_LOST = Cause("excluded", "dropped by a middleware, or lost to an error", Reason.DROPPED)


class Results:
    def __init__(
        self,
        plan: Plan,
        store: RunStore,
        hosts: Hosts,
        robots: RobotsCache,
        discovery: Discovery,
        writer: BatchWriter,
        is_shared: Callable[[str], bool],
        clock: Clock,
    ) -> None:
        """`is_shared` says whether another worker may have fetched a host's URLs."""
        self._plan, self._store, self._hosts, self._robots = plan, store, hosts, robots
        self._discovery, self._writer, self._is_shared, self._clock = discovery, writer, is_shared, clock
        self.ledgers = Ledgers(plan, store, writer)
        self._chains = Chains(self._met_by_another, plan.keeps_cookies)
        self._last_tries = LastTries(hosts, plan.limits.retries, self._fetch_again)
        self.outage = OutageDetector(
            plan,
            hosts,
            store.notes,
            self._discard,
            self._last_tries.add,
            self._good_page,
            self._oldest_sent,
            clock,
        )
        self.open: dict[str, Fetch] = {}  # by URL, the fetches of stored entries that are not done
        self.given_up: dict[str, str] = {}  # host: why

    def restore(self) -> None:
        """Read what a run that goes on had learnt."""
        queue = self._writer.queue
        self.watch(sorted(self._discovery.start_pages))
        self._discovery.traps.restore(queue.suspects())
        for entry, page in self._store.versions.pages(queue.fetched(0, 10_000, "redirect")):
            self._chains.restore(entry, page)

    def watch(self, start_pages: list[str]) -> None:
        gists = dict(self._writer.queue.gists(start_pages))
        for url in start_pages:
            if not self._plan.is_in_folder(url):  # a folder has no outages
                self.outage.watch(host_of(url), Canary(url, gists.get(url, "")))

    def expect(self, fetch: Fetch) -> None:
        if fetch.entry.id and not fetch.is_void:
            self.open[fetch.entry.url] = fetch

    def finish(self, fetch: Fetch, result: Result | None) -> None:
        if fetch.is_void or fetch.purpose in (Purpose.DIRECT, Purpose.RESOURCE):
            self._hosts.move(fetch, State.DONE)
        elif result is None:
            self._hosts.move(fetch, State.DONE)
            self._forget([fetch])
            if not self.outage.is_waiting:
                self._writer.postpone([fetch])
        elif fetch.purpose is Purpose.IN_MEMORY:
            self._accept(fetch, Page(fetch.entry.url), result)
        elif fetch.purpose is Purpose.STORED:
            self._judge(fetch, Page(fetch.entry.url), result)
        else:
            page = result.page or (fetch.refusal or _LOST).page(fetch.entry.url)
            result.output.has_raised &= page.reason != Reason.RAISED  # no callback has seen such a page
            if result.page is None:
                result.as_read = None
            if page.outcome == "ok":  # a middleware may have mended a failure
                fetch.fault = None
            (self._judge if fetch.purpose is Purpose.ENTRY else self._report)(fetch, page, result)

    def _report(self, fetch: Fetch, page: Page, result: Result) -> None:
        """Take the answer to robots.txt or to a probe."""
        host = self._hosts.of(fetch.entry.url)  # a user's middleware may have sent the request elsewhere
        if fetch.purpose is Purpose.PROBE:
            self._hosts.move(fetch, State.DONE)
            if why := self.outage.probed(host, fetch, page):
                self.give_up(host, why)
            return

        def accept() -> None:
            self._hosts.move(fetch, State.DONE)
            self._robots.answered(fetch, page, result.body)

        if fetch.fault and (self.outage.watches(host.name) or not host.is_own):
            # Neither a start host's other origin, such as its www name, nor another site must be lost to a bad moment.
            self._hold(host, Suspect(fetch, page, FAILURE, self._clock(), accept))
        else:
            accept()

    def _judge(self, fetch: Fetch, page: Page, result: Result) -> None:
        host, as_read = self._hosts.of(fetch.entry.url), result.as_read or page
        is_linked = (
            fetch.entry.route.via == Via.LINK
            and fetch.purpose is Purpose.ENTRY
            and not self._plan.is_in_folder(page.url)
        )
        if is_linked and not fetch.refusal:
            self.outage.watch(host.name)
        # A sitemap that is missing says nothing of the site's health.
        is_guess = fetch.entry.route.via == Via.SITEMAP and page.status in GONE
        is_watched = self.outage.watches(host.name) and not is_guess
        can_heal = fetch.fault and fetch.purpose is Purpose.ENTRY and fetch.entry.route.via != Via.START
        if fetch.refusal or fetch.known or not (is_watched or can_heal):
            self._accept(fetch, page, result)
        else:
            if fetch.previous and fetch.is_page and not (page.is_confirmed or fetch.previous.failed):
                before = self._store.versions.page(page.url, fetch.previous.version)
                fetch.had_links = linked_paths(before) if before.has_html else None
            fetch.result, accept = result, partial(self._accept, fetch, page, result)
            answer = Suspect(fetch, as_read, signature_of(fetch, as_read), self._clock(), accept)
            self._hold(host, answer, leads_on=not fetch.previous and self._discovery.leads_on(page))

    def _hold(self, host: Host, answer: Suspect, *, leads_on: bool = False) -> None:
        if self.outage.watches(host.name):
            self.outage.judge(host, answer, leads_on=leads_on)
        else:
            self._last_tries.add(answer)

    def review(self, *, has_budget: bool) -> None:
        """Decide on the answers that are held."""
        hosts = self._hosts
        is_last = not (
            hosts.in_flight or self._writer.batch or hosts.has_unblocked_work(has_budget=has_budget)
        )
        self.outage.review(has_budget=has_budget, is_last=is_last)
        self._last_tries.send(is_last=is_last and not (self.outage or self._writer.batch))

    def _oldest_sent(self) -> dict[str, float]:
        oldest: dict[str, float] = {}
        for fetch in self.open.values():
            if fetch.state in (State.SENDING, State.READING):
                oldest[fetch.host] = min(fetch.sent, oldest.get(fetch.host, fetch.sent))
        return oldest

    def _accept(self, fetch: Fetch, page: Page, result: Result) -> None:
        self._hosts.move(fetch, State.DONE)
        self.open.pop(fetch.entry.url, None)
        fetch.result = None
        discovery, writer = self._discovery, self._writer
        if (
            fetch.refusal
            and fetch.purpose is Purpose.ENTRY
            and not (result.output.items or result.output.requests)
        ):
            writer.refuse(fetch.entry, fetch.refusal)
            return
        try:
            writer.discover(discovery.observe(fetch.entry, page))
            for wanted in result.output.requests:
                writer.discover(discovery.adopt(wanted))
        except Exception:  # a user's ranker: the page stays pending, and its links must be judged anew
            discovery.take_back(page.url)
            raise
        writer.add(fetch, page, result)
        self.ledgers.count(self._hosts.of(fetch.entry.url), fetch, page)
        if fetch.is_due and (page.location or fetch.earlier):
            is_second_try = fetch.earlier is not None
            writer.batch.again += self._chains.answered(
                fetch.entry, page, sent=fetch.sent, now=self._clock(), is_second_try=is_second_try
            )

    def _discard(self, fetch: Fetch) -> None:
        """Throw its answer away, and have it fetched again."""
        fetch.discards, fetch.is_last_try = fetch.discards + 1, False
        self._fetch_again(fetch)

    def _fetch_again(self, fetch: Fetch) -> None:
        fetch.result, fetch.is_awaited = None, False
        self._store.fingerprints.forget([fetch.entry.url])
        fetch.url, fetch.request = fetch.first_url, None  # from its start, with all of Scrapy's retries
        self._hosts.add(fetch)

    def give_up(self, host: Host, why: str) -> list[Fetch]:
        """Return the fetches that stay pending. A spider's requests in memory cannot, so they fail."""
        self.given_up[host.name] = why
        host.refusal = Cause("network_error", f"{host.name} {why}", Reason.HOST_LEFT_OUT)
        return self.drop(host)

    def drop(self, host: Host) -> list[Fetch]:
        """Forget all that is in memory for a host's stored URLs, and return their fetches. They stay pending."""
        dropped = [fetch for fetch in self.open.values() if host_of(fetch.entry.url) == host.name]
        for fetch in dropped:
            fetch.is_void = True
        self._forget(dropped)
        self._robots.abandon(host)
        self.outage.forget(host)
        for failure in self._last_tries.take(host.name):
            self._hosts.move(failure.fetch, State.DONE)
        for fetch in self._hosts.clear(host):
            if fetch.is_void and not fetch.is_awaited:
                self._hosts.move(fetch, State.DONE)
            else:
                self._hosts.add(fetch)
        return dropped

    def _forget(self, fetches: list[Fetch]) -> None:
        for fetch in fetches:
            self.open.pop(fetch.entry.url, None)
        self._store.fingerprints.forget({fetch.entry.url for fetch in fetches})

    def close(self, *, is_finished: bool) -> None:
        """A run that will be continued makes its last tries then."""
        self.outage.close()
        if is_finished:
            for failure in self._last_tries.take():
                failure.accept()
        if not self.outage.is_waiting:
            self._writer.postpone(self.open.values())

    def _met_by_another(self, url: str) -> tuple[Entry, Page] | None:
        return self._writer.queue.answered(url) if self._is_shared(host_of(url)) else None

    def _good_page(self, requested: str) -> Page | None:
        """Return what a URL answered earlier in this run, wherever that page is by now."""
        url = self._plan.canonical(requested)
        if (fetch := self.open.get(url)) and fetch.result:
            return fetch.result.page
        accepted = (page.whole_page() for page in self._writer.batch.results if page.facts.url == url)
        return next(accepted, None) or (self._writer.queue.answered(url) or (None, None))[1]
