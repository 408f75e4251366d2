"""Fetches and keeps each origin's robots.txt (RFC 9309)."""

import logging
from time import monotonic

import msgspec

from webcrawl.errors import CrawlError
from webcrawl.frontier.fetch import Fetch, Purpose
from webcrawl.frontier.host import Host
from webcrawl.frontier.hosts import HostQueues
from webcrawl.items import PRIVATE_ADDRESS, Page
from webcrawl.plan import Plan
from webcrawl.policies.robots import LIFETIME, Refusal, Rules
from webcrawl.store.notes import Notes
from webcrawl.urls.hosts import host_of, origin_of
from webcrawl.urls.resolve import as_requested

logger = logging.getLogger(__name__)

_MAX_REDIRECTS = 5  # section 2.3.1.2
_MAX_KEPT = 2000  # origins, unless more hosts are open
_PATH = "/robots.txt"


class Answer(msgspec.Struct, array_like=True):
    """What is stored with the run, so that a resumed run or another worker need not ask again."""

    status: int = 0
    body: bytes = b""
    url: str = ""  # that gave it, after any redirects
    refusal: Refusal | None = None


class RobotsCache:
    def __init__(self, plan: Plan, hosts: HostQueues, notes: Notes) -> None:
        self._plan = plan
        self._hosts = hosts
        self._notes = notes
        self._kept: dict[str, tuple[Rules, float]] = {}  # with the time at which they expire

    def rules(self, origin: str) -> Rules | None:
        """None if robots.txt has to be fetched first."""
        if origin not in self._kept and (stored := self.answer(origin)):
            self._keep(origin, *stored)
        rules, expires = self._kept.get(origin, (None, 0.0))
        return rules if rules and expires > monotonic() else None

    def expect(self, origin: str) -> None:
        if origin not in self._kept:
            self._notes.expect("robots", origin)

    def answer(self, origin: str) -> tuple[Answer, float] | None:
        """The stored answer and its age."""
        stored = self._notes.get("robots", origin)
        return stored and (msgspec.msgpack.decode(stored[0], type=Answer), stored[1])

    def fetch(self, origin: str) -> None:
        self._hosts.block(self._hosts.of(origin), origin)
        self._hosts.add(Fetch.outside_graph(origin + _PATH, Purpose.ROBOTS))

    def answered(self, fetch: Fetch, page: Page, body: bytes) -> None:
        visited, status = (*fetch.redirected_from, fetch.entry.url), page.status or 0
        origin, target = origin_of(visited[0]), page.location and as_requested(page.location)
        login = self._plan.secrets.headers.get(origin_of(fetch.url), {}).get("Authorization", "")
        if status == 401 and login.startswith("Basic "):
            raise CrawlError(f"{origin} refused the user name or password (401). Check them and try again.")
        if target in self._plan.start_set or target == origin_of(target) + "/":
            target = ""  # where many sites send what they lack: a page, which must be fetched once only
        if refusal := _refusal(page, is_elsewhere=host_of(visited[-1]) != host_of(origin)):
            stale = self.answer(origin)  # section 2.4 allows the old copy while a new one cannot be had
            self._record(visited[:1], stale[0] if stale else Answer(status, refusal=refusal))
        elif not target or len(visited) > _MAX_REDIRECTS or visited.count(target) > 1:
            # Section 2.3.1.3: a 4xx, or too many redirects, means that there are no rules.
            self._record(visited, Answer(status, body if page.outcome == "ok" else b"", visited[-1]))
        elif _is_robots(target) and (known := self.answer(origin_of(target))) and known[1] < LIFETIME:
            self._record(visited, known[0])
        else:
            self._hosts.add(Fetch.outside_graph(target, Purpose.ROBOTS, redirected_from=visited))

    def abandon(self, host: Host) -> None:
        """It is given up, and another host may be waiting for a robots.txt that redirects to it."""
        for fetch in list(host.urgent):
            if fetch.redirected_from and host_of(fetch.redirected_from[0]) != host.name:
                self.answered(fetch, Page(fetch.url, "network_error", detail="no answer"), b"")

    def _record(self, visited: tuple[str, ...], answer: Answer) -> None:
        for origin in map(origin_of, filter(_is_robots, visited)):
            self._keep(origin, answer, 0.0)
            self._notes.put("robots", origin, msgspec.msgpack.encode(answer))
        self._hosts.unblock(self._hosts.of(visited[0]), origin_of(visited[0]))

    def _keep(self, origin: str, answer: Answer, age: float) -> None:
        # With room for fewer than the open hosts, which take turns, each request would parse its robots.txt again.
        while len(self._kept) >= max(_MAX_KEPT, len(self._hosts.by_name)):
            del self._kept[next(iter(self._kept))]
        rules = Rules(answer.body, self._plan.limits.robots_token, refusal=answer.refusal)
        if rules.delay > 60 and self._plan.limits.obey_robots:
            logger.warning("%s/robots.txt asks for %g s between requests.", origin, rules.delay)
        self._kept[origin] = rules, monotonic() + LIFETIME - age


def _is_robots(url: str) -> bool:
    return url == origin_of(url) + _PATH


def _refusal(page: Page, *, is_elsewhere: bool) -> Refusal | None:
    """Why nothing may be fetched, if robots.txt could not be had (section 2.3.1.4)."""
    if page.status:
        is_failure = page.status >= 500 or page.status == 429
        return Refusal("robots", f"robots.txt answers {page.status}") if is_failure else None
    if page.outcome == "excluded" and page.detail != PRIVATE_ADDRESS:
        return None  # a user's middleware kept it from us, and its pages will meet the same one
    return (
        Refusal("robots", f"robots.txt: {page.detail}")
        if is_elsewhere
        else Refusal(page.outcome, page.detail)
    )
