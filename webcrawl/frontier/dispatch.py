"""Picks the next fetch: the best URL of a ready host."""

from collections.abc import Callable
from time import monotonic

from webcrawl.extract.reading import Role
from webcrawl.extract.sitemaps import looks_like_sitemap
from webcrawl.frontier.discovery import Discovery
from webcrawl.frontier.fetch import Fetch, Purpose
from webcrawl.frontier.host import Host
from webcrawl.frontier.hosts import HostQueues
from webcrawl.frontier.revalidation import revalidate
from webcrawl.frontier.robots import RobotsCache
from webcrawl.frontier.writer import BatchWriter
from webcrawl.plan import Plan
from webcrawl.policies.politeness import PATIENCE, PATIENCE_WITH_START_HOST
from webcrawl.policies.robots import Refusal, Rules
from webcrawl.store.entries import CHECK, IGNORES_ROBOTS, LAST, REQUEST, SITEMAP, Entry, Waiting
from webcrawl.store.notes import HOST_TOPICS
from webcrawl.store.run_store import RunStore
from webcrawl.urls.hosts import origin_of

TOO_BUSY = "its host is too busy"
_NO_RULES = Rules()
_MAX_STEPS = 500  # refusing a long queue must not hold up the event loop
_MAX_RETRIES_WAITING = 200  # for a host, before they go ahead of its new URLs


class Dispatcher:
    def __init__(
        self,
        plan: Plan,
        store: RunStore,
        hosts: HostQueues,
        robots: RobotsCache,
        discovery: Discovery,
        writer: BatchWriter,
        open_fetches: dict[str, Fetch],
    ) -> None:
        self._plan, self._store, self._hosts = plan, store, hosts
        self._robots, self._discovery, self._writer = robots, discovery, writer
        self._reads_robots = plan.limits.obey_robots or plan.options.sitemap.lower() == "auto"
        self._fetches = open_fetches
        self.closed: dict[Host, str] = {}  # to be given up, and why
        self.is_behind = False  # it stopped looking with hosts still ready

    def next(self, *, room: int, may_send: Callable[[], bool]) -> Fetch | None:
        """`room` is for pages. Without it no new URL or host is opened: only retries and redirects go out."""
        hosts, passed, fetch = self._hosts, [], None
        self.is_behind = False
        for _ in range(_MAX_STEPS):
            if fetch or (host := hosts.pop()) is None:
                break
            # A host whose robots.txt was asked for has taken the room for its first page.
            has_room = room > (0 if host in hosts.opening else len(hosts.opening))
            is_due = bool(host.retries) and host.retries[0].not_before <= monotonic()
            if not (host.urgent or ((has_room or host.requests or is_due) and may_send())):
                passed.append(host)
                if hosts.is_pressing(host):
                    continue
                break  # all that follow have only new URLs too
            if not hosts.has_server_turn(host):
                continue
            if is_due and not (has_room and host.has_new_work and len(host.retries) < _MAX_RETRIES_WAITING):
                host.requests.append(host.retries.pop(0))
            if fetch := self._from(host):
                host.in_flight.add(fetch)
                fetch.sent, fetch.fault = monotonic(), None
                if not fetch.known:
                    self._hosts.sent(host, fetch)
            self._hosts.update(host)
        else:
            self.is_behind = not passed
        for host in passed:
            self._hosts.update(host)
        return fetch

    def _from(self, host: Host) -> Fetch | None:
        if host.urgent:
            return host.urgent.pop(0)
        if host.requests:
            return self._from_memory(host)
        if not host.buffer:
            self._fill(host)
            return None  # with its true score, another host may go first
        entry = host.buffer[0].entry
        if (rules := self._rules_if_ready(host, entry.url)) is None:
            if entry.route < CHECK:
                self._hosts.opening.setdefault(host, monotonic())
            return None
        self._hosts.opening.pop(host, None)
        waiting = host.buffer.pop(0)
        host.uncommitted.add(entry.id)
        self._discovery.take(entry.url)
        url = entry.original or entry.url
        # robots.txt may forbid only a parameter that the canonical form drops.
        if entry.original and rules.refusal(url):
            url = self._plan.canonical(url, sort=False)
        rules = _NO_RULES if entry.rule == IGNORES_ROBOTS and not host.exclusion else rules
        if refusal := rules.refusal(url) or self._discovery.last_check(entry):
            self._refuse(entry, refusal)
            return None
        if entry.route == REQUEST:
            obeys = entry.rule != IGNORES_ROBOTS
            return self._fetches.setdefault(
                entry.url, Fetch(entry.original, entry, Purpose.STORED, obeys_robots=obeys)
            )
        return self._open(url, waiting)

    def _from_memory(self, host: Host) -> Fetch | None:
        fetch = host.requests[0]
        if (rules := self._rules_if_ready(host, fetch.url)) is None:
            return None
        host.requests.pop(0)
        refusal = rules.refusal(fetch.url) if fetch.obeys_robots else None
        if refusal and fetch.entry.id and self._fetches.pop(fetch.entry.url, None):
            self._refuse(fetch.entry, refusal)
        return None if refusal or fetch.is_void else fetch

    def _refuse(self, entry: Entry, refusal: Refusal) -> None:
        entry.outcome, entry.detail = refusal.outcome, refusal.detail
        self._writer.batch.refused.append(entry)

    def pause(self, host: Host, seconds: float) -> None:
        """Obey a Retry-After. The crawl does not wait out a long one."""
        host.pace.pause(monotonic() + seconds)
        if host.name in self._discovery.hosts_with_start_page:
            if seconds > PATIENCE_WITH_START_HOST:
                self.closed[host] = (
                    f"asks to be left alone for {seconds / 60:,.0f} minutes more (Retry-After)"
                )
        elif seconds > PATIENCE or host.pace.is_exhausted:
            host.exclusion = TOO_BUSY

    def _fill(self, first: Host) -> None:
        """A remote store is asked for the hosts that come next as well, in the same round trip."""
        notes, asked = self._store.notes, []
        for host in dict.fromkeys([first, *(self._hosts.next_to_fill() if self._store.db.shared else ())]):
            taken = len(host.uncommitted)  # which the store still lists
            wanted = 8 + taken if host.pace.delay or self._plan.rank.reads_links else 200 + 4 * taken
            asked.append((host, wanted, self._writer.queue.best(host.name, self._plan.window, wanted)))
            for topic in () if host.has_notes else HOST_TOPICS:
                notes.expect(topic, host.name)
        for host, wanted, best in asked:
            found = best()
            host.has_more = len(found) == wanted
            host.best = found[-1].entry.score if found else LAST
            host.buffer.extend(waiting for waiting in found if waiting.entry.id not in host.uncommitted)
            if not host.has_notes and self._store.has_past and (noted := notes.get("pause", host.name)):
                wait, age = noted  # a Retry-After that another process got
                self.pause(host, float(wait) - age)
            host.has_notes = True
            if host.buffer and self._reads_robots:
                self._robots.expect(origin_of(host.buffer[0].entry.url))
            if not host.buffer:
                self._hosts.opening.pop(host, None)
            if host is not first:
                self._hosts.update(host)

    def _rules_if_ready(self, host: Host, url: str) -> Rules | None:
        """None while robots.txt is on its way, or if it has just lengthened the delay."""
        rules = self._robots.rules(origin_of(url)) if self._reads_robots else _NO_RULES
        if rules and self._plan.limits.obey_robots and rules.delay:
            host.pace.obey(rules.delay)
            start_hosts = self._discovery.scope.start_hosts
            if host.name not in start_hosts and rules.delay > PATIENCE:
                host.exclusion = TOO_BUSY
            elif len(start_hosts) > 1 and rules.delay > PATIENCE_WITH_START_HOST:
                # To wait for this start host would keep the run of all the others from finishing.
                host.exclusion = f"{host.name} asks for {rules.delay:,.0f} s between requests"
        if host.exclusion:
            return Rules(refusal=Refusal("excluded", host.exclusion))
        if rules is None:
            self._robots.fetch(origin_of(url))
            return None
        rules = rules if self._plan.limits.obey_robots else _NO_RULES
        return rules if rules.blanket or host.pace.ready_at <= monotonic() else None

    def _open(self, url: str, waiting: Waiting) -> Fetch:
        entry, versions = waiting.entry, self._store.versions
        if waiting.previous:
            versions.expect(waiting.previous.version)
        fetch = self._fetches[entry.url] = Fetch(url, entry, previous=waiting.previous)
        fetch.failures = entry.failures
        fetch.earlier = versions.page(entry.url, waiting.earlier) if waiting.earlier else None
        fetch.is_internal = entry.route <= SITEMAP or self._discovery.scope.covers(entry.url)
        if entry.route == SITEMAP:  # a redirect may have led from a sitemap that is gone to a page
            may_be_page = (
                entry.hops and self._discovery.scope.covers(entry.url) and not looks_like_sitemap(entry.url)
            )
            fetch.role = Role.PAGE_OR_SITEMAP if may_be_page else Role.SITEMAP
        elif fetch.is_internal:
            may_be_sitemap = self._plan.options.sitemap and "sitemap" in entry.url.lower()
            fetch.role = Role.PAGE_OR_SITEMAP if may_be_sitemap else Role.PAGE
        elif self._plan.options.fragments:
            fetch.role = Role.ANCHORS
        revalidate(fetch, self._plan, versions, self._store.captures, self._store.run.id)
        if entry.url.endswith("/robots.txt") and not fetch.known:  # linked, and fetched already
            stored = self._robots.answer(origin_of(entry.url))
            if stored and stored[0].url == entry.url:
                fetch.known = stored[0].status, stored[0].body
        return fetch
