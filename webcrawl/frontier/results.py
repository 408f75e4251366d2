"""Takes each finished fetch: holds it, accepts it for the next commit, or drops it with its host."""

from collections.abc import Callable
from functools import partial

from webcrawl.frontier.chains import Chains
from webcrawl.frontier.discovery import Discovery
from webcrawl.frontier.fetch import Clock, Fetch, Purpose, Result, State
from webcrawl.frontier.host import Host
from webcrawl.frontier.hosts import Hosts
from webcrawl.frontier.outage import OutageDetector, linked_paths
from webcrawl.frontier.robots import RobotsCache
from webcrawl.frontier.writer import BatchWriter
from webcrawl.items import Cause, Page, Reason
from webcrawl.plan import Plan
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
        self._chains = Chains(self._met_by_another, plan.keeps_cookies)
        self.outage = OutageDetector(
            hosts, store.notes, plan.limits.outage, self._discard, self._good_page, clock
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
        source = self._plan.source
        for url in start_pages:
            if not (source and source.folder and source.covers(url)):  # a folder has no outages
                self.outage.watch(url, gists.get(url, ""))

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
            if not self.outage.probed(host, fetch, page):
                self.give_up(host, "stopped answering")
            return

        def accept() -> None:
            self._hosts.move(fetch, State.DONE)
            self._robots.answered(fetch, page, result.body)

        if fetch.fault:  # a start host's other origin, such as its www name, must not be lost to an outage
            self.outage.judge(host, fetch, page, accept)
        else:
            accept()

    def _judge(self, fetch: Fetch, page: Page, result: Result) -> None:
        host = self._hosts.of(fetch.entry.url)
        may_be_subdomain = self._plan.options.scope == "domain" and fetch.entry.route.via == Via.LINK
        if may_be_subdomain and self._store.has_past:
            self.outage.watch_again(host)
        if self.outage.watches(host.name) and not fetch.refusal:
            as_read = result.as_read or page
            is_news = not fetch.previous and self._discovery.leads_on(page)
            if fetch.previous and fetch.is_page and not (page.is_confirmed or fetch.previous.failed):
                before = self._store.versions.page(page.url, fetch.previous.version)
                fetch.had_links = linked_paths(before) if before.has_html else None
            fetch.result = result
            self.outage.judge(host, fetch, as_read, partial(self._accept, fetch, page, result), is_news)
        else:
            self._accept(fetch, page, result)
        if may_be_subdomain and page.has_html:
            self.outage.watch_subdomain(page)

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
            discovery.forget()
            raise
        writer.add(fetch, page, result)
        if fetch.is_due and (page.location or fetch.earlier):
            is_second_try = fetch.earlier is not None
            writer.ask_again(
                self._chains.answered(
                    fetch.entry, page, sent=fetch.sent, now=self._clock(), is_second_try=is_second_try
                )
            )

    def _discard(self, fetch: Fetch) -> None:
        """Throw its answer away, and have it fetched again."""
        fetch.discards += 1
        fetch.result, fetch.is_awaited = None, False
        self._store.fingerprints.forget([fetch.entry.url])
        fetch.url, fetch.request = fetch.first_url, None  # from its start, with all of Scrapy's retries
        self._hosts.add(fetch)

    def give_up(self, host: Host, why: str) -> list[Fetch]:
        """Return the fetches that stay pending. A spider's requests in memory cannot, so they fail."""
        self.given_up[host.name] = why
        host.refuse(Cause("network_error", f"{host.name} {why}", Reason.HOST_LEFT_OUT))
        return self.drop(host)

    def drop(self, host: Host) -> list[Fetch]:
        """Forget all that is in memory for a host's stored URLs, and return their fetches. They stay pending."""
        dropped = [fetch for fetch in self.open.values() if host_of(fetch.entry.url) == host.name]
        for fetch in dropped:
            fetch.is_void = True
        self._forget(dropped)
        self._robots.abandon(host)
        self.outage.forget(host)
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

    def close(self) -> None:
        self.outage.close()
        if not self.outage.is_waiting:
            self._writer.postpone(self.open.values())

    def _stored(self, url: str) -> tuple[Entry, Page] | None:
        found = self._writer.queue.answered(url)
        return found and (found[0], self._store.versions.page(url, found[1]))

    def _met_by_another(self, url: str) -> tuple[Entry, Page] | None:
        return self._stored(url) if self._is_shared(host_of(url)) else None

    def _good_page(self, requested: str) -> Page | None:
        """Return what a URL answered earlier in this run, wherever that page is by now."""
        url = self._plan.canonical(requested)
        if (fetch := self.open.get(url)) and fetch.result:
            return fetch.result.page
        accepted = (page.whole_page() for page in self._writer.batch.results if page.facts.url == url)
        return next(accepted, None) or (self._stored(url) or (None, None))[1]
