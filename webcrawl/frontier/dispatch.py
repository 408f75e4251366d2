"""Picks the next fetch: the best URL of a ready host. Every request is checked against robots.txt here."""

from collections import deque

from webcrawl.extract.reading import Role
from webcrawl.extract.sitemaps import looks_like_sitemap
from webcrawl.frontier.backlog import Backlog
from webcrawl.frontier.backoff import Backoff
from webcrawl.frontier.discovery import Discovery
from webcrawl.frontier.fetch import Clock, Fetch, Purpose, State, Wanted
from webcrawl.frontier.host import Host
from webcrawl.frontier.hosts import Hosts
from webcrawl.frontier.ledgers import Ledgers
from webcrawl.frontier.revalidation import revalidate
from webcrawl.frontier.robots import RobotsCache
from webcrawl.frontier.writer import BatchWriter
from webcrawl.items import Cause, Reason
from webcrawl.plan import Plan
from webcrawl.policies.robots import Rules
from webcrawl.signatures.secrets import MASK
from webcrawl.store.entries import CHECK, IGNORES_ROBOTS, REQUEST, SITEMAP, Waiting
from webcrawl.store.notes import HOST_TOPICS
from webcrawl.store.run_store import RunStore
from webcrawl.urls.hosts import origin_of

_NO_RULES = Rules()
_LOST_SECRET = Cause(
    "excluded", "its address holds a secret that only another process knew", Reason.HOLDS_SECRET
)
_MAX_STEPS = 500  # refusing a long queue must not hold up the event loop


class Dispatcher:
    def __init__(
        self,
        plan: Plan,
        store: RunStore,
        hosts: Hosts,
        robots: RobotsCache,
        backoff: Backoff,
        discovery: Discovery,
        writer: BatchWriter,
        ledgers: Ledgers,
        clock: Clock,
    ) -> None:
        self._plan, self._store, self._hosts, self._clock = plan, store, hosts, clock
        self._robots, self._backoff, self._discovery, self._writer = robots, backoff, discovery, writer
        self._ledgers = ledgers
        self._reads_robots = plan.limits.obey_robots or plan.options.sitemap.lower() == "auto"
        self._resources: deque[Fetch] = deque()
        self._is_behind = False  # it stopped looking with hosts still ready

    @property
    def next_wake(self) -> float | None:
        return self._clock() if self._is_behind else self._hosts.next_wake

    def add(self, fetch: Fetch) -> None:
        if fetch.purpose is Purpose.RESOURCE:
            self._resources.append(fetch)
        else:
            self._hosts.add(fetch)

    def next(self, wanted: Wanted, budget: int) -> Fetch | None:
        """`budget` is for pages. Without it no new URL or host is opened."""
        if self._resources:
            return self._resource(self._resources.popleft())
        hosts, passed, fetch = self._hosts, [], None
        self._is_behind = False
        for _ in range(_MAX_STEPS):
            if fetch or (host := hosts.pop()) is None:
                break
            may_open = wanted is Wanted.ALL and budget > hosts.reserved_by_others(host)
            if not (
                may_open or host.has_urgent or (wanted > Wanted.URGENT and host.has_due_fetch(self._clock()))
            ):
                passed.append(host)
                if hosts.is_pressing(host):
                    continue
                break  # all that follow have only new URLs too
            if not hosts.has_server_slot(host):
                continue
            waiting = host.dequeue(self._clock(), may_open=may_open)
            if not (waiting or may_open):
                passed.append(host)
                continue
            fetch = self._from_memory(host, waiting) if waiting else self._from_store(host)
            if fetch:
                hosts.hand_out(host, fetch, needs_slot=not (fetch.known or fetch.refusal or fetch.is_void))
            hosts.update(host)
        else:
            self._is_behind = not passed
        for host in passed:
            hosts.update(host)
        return fetch

    def _resource(self, fetch: Fetch) -> Fetch:
        """A browser does not wait for robots.txt, so only one that has been read already counts."""
        rules = self._robots.rules(origin_of(fetch.url)) if self._plan.limits.obey_robots else None
        fetch.refusal = rules.refusal(fetch.url) if rules else None
        self._hosts.hand_out(self._hosts.of(fetch.url), fetch, needs_slot=False)
        return fetch

    def _from_memory(self, host: Host, fetch: Fetch) -> Fetch | None:
        if fetch.is_void and not fetch.is_awaited:
            self._hosts.move(fetch, State.DONE)
            return None
        if fetch.is_void or fetch.purpose in (Purpose.ROBOTS, Purpose.PROBE):
            # No robots.txt has allowed the target of a probe's redirect yet.
            if fetch.purpose is Purpose.PROBE and fetch.redirected_from:
                fetch.refusal = (self._rules(host, fetch.url) or _NO_RULES).refusal(fetch.url)
            return fetch
        rules = self._rules(host, fetch.url) if fetch.obeys_robots or host.refusal else _NO_RULES
        if rules is None:
            self._robots.wait_for(fetch)
            return None
        fetch.refusal = rules.refusal(fetch.url)
        # robots.txt may have just lengthened the delay.
        if not fetch.refusal and host.pace.ready_at > self._clock():
            self._hosts.add(fetch)
            return None
        return fetch

    def _from_store(self, host: Host) -> Fetch | None:
        backlog = host.backlog(self._clock())
        if (waiting := backlog.first) is None:
            self._fill(host)
            return None  # with its true score, another host may go first
        entry = waiting.entry
        if self._has_worked_lately(waiting):  # its site is asked nothing, not even for robots.txt
            return self._open(entry.url, host.take_entry(backlog), is_due=False)
        if self._ledgers.must_wait(host, entry):
            host.hold_back()
            self._hosts.release_page(host)
            return None
        if cause := self._ledgers.why_not(host, entry):
            return self._refuse(entry.url, self._take(host, backlog), cause)
        rules = self._rules(host, entry.url)
        if rules is None:
            self._robots.fetch(origin_of(entry.url))
        ready_at = host.pace.file_ready_at if backlog.of_files else host.pace.ready_at
        if rules is None or (not rules.blanket and ready_at > self._clock()):
            if entry.route < CHECK:
                self._hosts.reserve_page(host)
            return None
        self._take(host, backlog)
        url = entry.original or entry.url
        # robots.txt may forbid only a parameter that the canonical form drops.
        if entry.original and entry.route != REQUEST and rules.refusal(url):
            url = self._plan.canonical(url, sort=False)
        lost = None
        if MASK in entry.url and self._plan.secrets.are_present:
            url = self._plan.unmasked.get(entry.url, url)
            lost = None if entry.url in self._plan.unmasked else _LOST_SECRET
        obeys = entry.rule != IGNORES_ROBOTS
        refusal = lost or (rules.refusal(url) if obeys else host.refusal) or self._discovery.last_check(entry)
        if entry.route == REQUEST:
            return Fetch(url, entry, Purpose.STORED, obeys_robots=obeys, refusal=refusal)
        if refusal is None:
            return self._open(url, waiting)
        return self._refuse(url, waiting, refusal)

    def _take(self, host: Host, backlog: Backlog) -> Waiting:
        self._hosts.release_page(host)
        waiting = host.take_entry(backlog)
        self._discovery.take(waiting.entry.url)
        return waiting

    def _has_worked_lately(self, waiting: Waiting) -> bool:
        previous, options = waiting.previous, self._plan.options
        if (
            not (options.recheck and previous)
            or previous.failed
            or self._discovery.scope.covers(waiting.entry.url)
        ):
            return False
        is_recent = self._store.db.now() - previous.checked < options.recheck.total_seconds()
        return is_recent and waiting.entry.route == CHECK and not waiting.earlier

    def _refuse(self, url: str, waiting: Waiting, refusal: Cause) -> Fetch | None:
        """Only a URL that a spider's rule has asked for is handed out, as that rule may have an errback."""
        if waiting.entry.request:
            return Fetch(url, waiting.entry, refusal=refusal)
        self._writer.refuse(waiting.entry, refusal)
        return None

    def _fill(self, first: Host) -> None:
        """A remote store is asked for the hosts that come next as well, in the same round trip."""
        notes, asked = self._store.notes, []
        others = self._hosts.next_to_fill() if self._store.db.shared else []
        for host in dict.fromkeys([first, *others]):
            taken = host.uncommitted  # which the store still lists
            wanted = 8 + taken if host.pace.delay or self._plan.rank.reads_links else 200 + 4 * taken
            backlog = host.backlog(self._clock())
            best = self._writer.queue.best(host.name, self._plan.window, wanted, of_files=backlog.of_files)
            asked.append((host, backlog, wanted, best, needs_notes := host.needs_notes()))
            if needs_notes:
                for topic in HOST_TOPICS:
                    notes.expect(topic, host.name)
        for host, backlog, wanted, best, needs_notes in asked:
            host.fill(backlog, found := best(), has_more=len(found) == wanted)
            if needs_notes and self._store.has_past and (noted := notes.get("pause", host.name)):
                wait, age = noted  # a Retry-After that another process got
                host.pace.assume_busy()
                self._backoff.obey_retry_after(host, float(wait) - age)
            if (waiting := backlog.first) is None:
                self._hosts.release_page(host)
            elif self._reads_robots:
                self._robots.expect(origin_of(waiting.entry.url))
            if host is not first:
                self._hosts.update(host)

    def _rules(self, host: Host, url: str) -> Rules | None:
        """Return None if robots.txt has to be fetched first."""
        obeys = self._plan.obeys_robots(url)
        rules = self._robots.rules(origin_of(url)) if self._reads_robots else _NO_RULES
        if rules and obeys and rules.delay:
            self._backoff.obey_crawl_delay(host, rules.delay)
        if host.refusal:
            return Rules(refusal=host.refusal)
        return rules if obeys or rules is None else _NO_RULES

    def _open(self, url: str, waiting: Waiting, *, is_due: bool = True) -> Fetch:
        entry, versions = waiting.entry, self._store.versions
        if waiting.previous:
            versions.expect(waiting.previous.version)
        fetch = Fetch(url, entry, previous=waiting.previous, failures=entry.failures)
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
        if is_due:
            revalidate(fetch, self._plan, versions, self._store.captures, self._store.run.id)
        else:
            fetch.let_previous_stand()
        if entry.url.endswith("/robots.txt") and not fetch.known:  # linked, and fetched already
            stored = self._robots.stored(origin_of(entry.url))
            if stored and stored[0].url == entry.url:
                fetch.known = stored[0].status, stored[0].body
        return fetch
