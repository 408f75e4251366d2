"""Fetches and keeps each origin's robots.txt (RFC 9309)."""

import logging

import msgspec

from webcrawl.errors import CrawlError
from webcrawl.frontier.fetch import Clock, Fetch, Purpose
from webcrawl.frontier.host import Host
from webcrawl.frontier.hosts import Hosts
from webcrawl.items import Cause, Page, Reason
from webcrawl.plan import Plan
from webcrawl.policies.politeness import RATE_LIMITS
from webcrawl.policies.robots import LIFETIME, RobotsFile, Rules, only_directives
from webcrawl.store.notes import Notes
from webcrawl.urls.hosts import host_of, origin_of
from webcrawl.urls.resolve import as_requested

logger = logging.getLogger(__name__)

_MAX_REDIRECTS = 5  # section 2.3.1.2
_MAX_KEPT = 2000  # origins, unless more hosts are open
_PATH = "/robots.txt"


class RobotsCache:
    def __init__(self, plan: Plan, hosts: Hosts, notes: Notes, clock: Clock) -> None:
        self._clock = clock
        self._plan = plan
        self._hosts = hosts
        self._notes = notes
        self._kept: dict[str, tuple[Rules, float]] = {}  # with the time at which they expire
        # The origins whose file is on its way, each with the fetches that wait for it.
        self._asked: dict[str, list[Fetch]] = {}
        self._fetches: dict[Fetch, None] = {}  # of those files, in the order in which they were made

    def rules(self, origin: str) -> Rules | None:
        """None if robots.txt has to be fetched first."""
        if origin not in self._kept and (stored := self.stored(origin)):
            self._keep(origin, *stored)
        rules, expires = self._kept.get(origin, (None, 0.0))
        return rules if rules and expires > self._clock() else None

    def reserved(self, url: str) -> set[str]:
        """Return the uses that the robots.txt which has allowed this URL refuses."""
        self.rules(origin := origin_of(url))
        return self._kept[origin][0].reserved(url) if origin in self._kept else set()

    def expect(self, origin: str) -> None:
        if origin not in self._kept:
            self._notes.expect("robots", origin)

    def stored(self, origin: str) -> tuple[RobotsFile, float] | None:
        """Return the stored file and its age."""
        stored = self._notes.get("robots", origin)
        return stored and (msgspec.msgpack.decode(stored[0], type=RobotsFile), stored[1])

    def fetch(self, origin: str) -> None:
        self._hosts.block(self._hosts.of(origin), origin)
        if origin not in self._asked:
            self._asked[origin] = []
            self._ask(Fetch.outside_graph(origin + _PATH, Purpose.ROBOTS))

    def wait_for(self, fetch: Fetch) -> None:
        """Queue this fetch again when its robots.txt has been read."""
        self.fetch(origin := origin_of(fetch.url))
        self._asked[origin].append(fetch)

    def _ask(self, fetch: Fetch) -> None:
        self._fetches[fetch] = None
        self._hosts.add(fetch)

    def answered(self, fetch: Fetch, page: Page, body: bytes) -> None:
        del self._fetches[fetch]
        visited, status = (*fetch.redirected_from, fetch.entry.url), page.status or 0
        origin, target = origin_of(visited[0]), page.location and as_requested(page.location)
        login = self._plan.secrets.headers.get(origin_of(fetch.url), {}).get("Authorization", "")
        if status == 401 and login.startswith("Basic "):
            raise CrawlError(f"{origin} refused the user name or password (401). Check them and try again.")
        if target in self._plan.start_set or target == origin_of(target) + "/":
            target = ""  # where many sites send what they lack: a page, which must be fetched once only
        if refusal := _refusal(page, is_elsewhere=host_of(visited[-1]) != host_of(origin)):
            stale = self.stored(origin)  # section 2.4 allows the old copy while a new one cannot be had
            self._record(visited[:1], stale[0] if stale else RobotsFile(status, refusal=refusal))
        elif not target or len(visited) > _MAX_REDIRECTS or visited.count(target) > 1:
            if self._plan.has_login and page.content_type != "text/plain":
                body = only_directives(body)  # the rest may be a member's page, and this is stored
            # Section 2.3.1.3: a 4xx, or too many redirects, means that there are no rules.
            self._record(visited, RobotsFile(status, body if page.outcome == "ok" else b"", visited[-1]))
        elif _is_robots(target) and (known := self.stored(origin_of(target))) and known[1] < LIFETIME:
            self._record(visited, known[0])
        else:
            self._ask(Fetch.outside_graph(target, Purpose.ROBOTS, redirected_from=visited))

    def abandon(self, host: Host) -> None:
        """The host is given up. Another host may be waiting for a robots.txt that redirects to it."""
        for fetch in [fetch for fetch in self._fetches if host_of(fetch.entry.url) == host.name]:
            fetch.is_void = True
            first = (*fetch.redirected_from, fetch.entry.url)[0]
            if host_of(first) == host.name:
                del self._fetches[fetch]
                self._release(origin_of(first))
            else:
                self.answered(fetch, Page(fetch.url, "network_error", detail="no answer"), b"")

    def _record(self, visited: tuple[str, ...], answer: RobotsFile) -> None:
        for origin in map(origin_of, filter(_is_robots, visited)):
            self._keep(origin, answer, 0.0)
            self._notes.put("robots", origin, msgspec.msgpack.encode(answer))
        self._release(origin_of(visited[0]))

    def _release(self, origin: str) -> None:
        self._hosts.unblock(self._hosts.of(origin), origin)
        for fetch in self._asked.pop(origin, ()):
            self._hosts.add(fetch)

    def _keep(self, origin: str, answer: RobotsFile, age: float) -> None:
        # With room for fewer than the open hosts, which take turns, each request would parse its robots.txt again.
        while len(self._kept) >= max(_MAX_KEPT, len(self._hosts.open)):
            del self._kept[next(iter(self._kept))]
        rules = Rules(
            answer.body,
            self._plan.limits.robots_token,
            refusal=answer.refusal,
            is_training=self._plan.options.use == "ai-train",
        )
        if rules.delay > 60 and self._plan.limits.obey_robots:
            logger.warning("%s/robots.txt asks for %g s between requests.", origin, rules.delay)
        self._kept[origin] = rules, self._clock() + LIFETIME - age


def _is_robots(url: str) -> bool:
    return url == origin_of(url) + _PATH


def _refusal(page: Page, *, is_elsewhere: bool) -> Cause | None:
    """Why nothing may be fetched, if robots.txt could not be had (section 2.3.1.4)."""
    if page.status:
        is_failure = page.status >= 500 or page.status in RATE_LIMITS
        return Cause("robots", f"robots.txt answers {page.status}", Reason.NO_ROBOTS) if is_failure else None
    if page.outcome == "excluded" and page.reason != Reason.PRIVATE_ADDRESS:
        return None  # a user's middleware kept it from us, and its pages will meet the same one
    return (
        Cause("robots", f"robots.txt: {page.detail}", Reason.NO_ROBOTS)
        if is_elsewhere
        else Cause(page.outcome, page.detail, page.reason)
    )
