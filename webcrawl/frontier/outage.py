"""Tells a broken page from a site that is not itself at the moment.

An answer that an outage could give, such as an error, a redirect or a page that leads nowhere, is held back until
the host has given an unlike answer to a later request. If like answers pile up, a canary is asked for again: a
page that was good in this run. If that has turned bad too, the host is down and the held answers are thrown away.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from webcrawl.extract.reading import Role
from webcrawl.frontier.fetch import Clock, Fault, Fetch, Purpose, State
from webcrawl.frontier.host import Host
from webcrawl.frontier.hosts import Hosts
from webcrawl.items import Page
from webcrawl.store.notes import Notes
from webcrawl.urls.hosts import host_of, origin_of

_BLOCK = "outage"
_FAILURE = "failure"  # the one signature of all answers that have a Fault
_LOST = "lost its links"  # and of all that a page gives in place of its links, whatever they say
_SUSPICIOUS = 8  # the weight of like answers in a row that calls for the canary
_MOST_HELD = 512  # after each false alarm it takes eight times the weight, up to this
_MAX_DISCARDS = 3  # so that a page which itself brings the site down is a result in the end
_MAX_USUAL = 20_000
_MOST_CLOSED = 1000  # hosts whose health is remembered; the store has a canary for each
_PROBE_GAP = 2.0


class _Canary(NamedTuple):
    url: str
    gist: str = ""


@dataclass(slots=True, eq=False)
class _Held:
    fetch: Fetch
    signature: str
    answered: float
    accept: Callable[[], None]


@dataclass(slots=True, eq=False)
class _Health:
    name: str
    start_page: str
    start_gist: str
    canaries: list[_Canary] = field(default_factory=list)  # the last three good pages
    limits: dict[str, int] = field(default_factory=dict)  # by signature, after false alarms
    held: list[_Held] = field(default_factory=list)
    signature: str = ""  # of the latest answers
    weight: int = 0  # of those
    since: float = 0.0  # when the first of them came
    probe: Fetch | None = None
    is_down: bool = False
    recovered: float = 0.0  # when its last outage was seen to be over
    outage_signature: str = ""  # of that outage's answers


def linked_paths(page: Page) -> frozenset[str]:
    return frozenset(url.partition("?")[0] for url in page.targets)


def _signature(fetch: Fetch, page: Page) -> str:
    """Equal for the answers that one outage gives."""
    if fetch.fault:
        return _FAILURE
    if (had := fetch.had_links) is not None:
        has = linked_paths(page)
        if page.outcome != "ok" or (len(has) < len(had) and 2 * len(has & had) < len(had)):
            return _LOST
    return page.gist if page.outcome == "ok" else page.location.partition("?")[0] or str(page.status or "")


class OutageDetector:
    def __init__(
        self,
        hosts: Hosts,
        notes: Notes,
        timeout: float,
        discard: Callable[[Fetch], None],
        page_at: Callable[[str], Page | None],
        clock: Clock,
    ) -> None:
        """`discard` has a fetch made again, and `page_at` gives what a canary said when it was good."""
        self._page_at = page_at
        self._clock = clock
        self._hosts = hosts
        self._notes = notes
        self._timeout = timeout
        self._discard = discard
        self._start_pages: dict[str, _Canary] = {}  # of the hosts that are watched
        self._healths: dict[str, _Health] = {}  # of those that are open
        self._unsettled: dict[_Health, None] = {}
        self._usual: set[tuple[str, str]] = set()  # path and gist of pages that were not suspected

    def __bool__(self) -> bool:
        return bool(self._unsettled)

    @property
    def is_waiting(self) -> bool:
        return any(health.is_down for health in self._unsettled)

    def watch(self, start_page: str, gist: str) -> None:
        self._start_pages.setdefault(host_of(start_page), _Canary(start_page, gist))

    def watch_subdomain(self, page: Page) -> None:
        """Its first page stands for its start page, also for a later process or another worker."""
        if not self.watches(name := host_of(page.url)):
            self.watch(page.url, page.gist)
            self._note_canary(name, _Canary(page.url, page.gist))

    def _note_canary(self, name: str, canary: _Canary) -> None:
        self._notes.put("canary", name, " ".join(canary).encode())

    def _health(self, name: str) -> _Health | None:
        if name not in self._healths and name in self._start_pages:
            self._healths[name] = _Health(name, *self._start_pages[name])
        return self._healths.get(name)

    def watch_again(self, host: Host) -> None:
        """If an earlier process of this run noted a canary for it."""
        if host.name not in self._start_pages and (noted := self._noted_canary(host.name)):
            self.watch(noted.url, noted.gist)

    def _noted_canary(self, name: str) -> _Canary | None:
        if not (noted := self._notes.get("canary", name)):
            return None
        url, _, gist = noted[0].decode().rpartition(" ")
        return _Canary(url, gist)

    def watches(self, name: str) -> bool:
        return name in self._start_pages

    def failed(self, host: Host, fetch: Fetch) -> None:
        """A page counts at its first failure, though it has tries left."""
        if (health := self._health(host.name)) and fetch.failures <= fetch.entry.failures + 1:
            self._count(health, _FAILURE, 2)

    def judge(
        self, host: Host, fetch: Fetch, page: Page, accept: Callable[[], None], is_news: bool = False
    ) -> None:
        """Calls `accept` now, or later, or has the page fetched again. `is_news`: it links to a new path."""
        health = self._health(host.name)
        if health is None or fetch.known:
            return accept()
        signature = _signature(fetch, page)
        is_suspect = bool(signature) and fetch.discards < _MAX_DISCARDS
        if page.outcome == "ok" and signature != _LOST:
            is_suspect &= bool(fetch.fault) or self._may_be_notice(health, page, is_news)
        if is_suspect and signature == health.outage_signature and fetch.sent < health.recovered:
            fetch.failures = fetch.entry.failures  # a late answer from the outage that has just ended
            return self._discard(fetch)
        if health.held and not (fetch.fault or health.probe):
            older = [
                held for held in health.held if held.answered <= fetch.sent and held.signature != signature
            ]
            if older:
                self._believe(health, older)
        if is_suspect:
            self._hosts.move(fetch, State.HELD)
            health.held.append(_Held(fetch, signature, self._clock(), accept))
            self._unsettled[health] = None
        if not fetch.fault:  # a page that was good in the last run is less likely to be really gone
            self._count(health, signature, is_suspect * (3 if signature == _LOST else 1))
        if page.has_html and fetch.is_page and page.url != health.start_page and health.weight <= 1:
            if not health.canaries:
                self._note_canary(host.name, _Canary(fetch.url, page.gist))
            health.canaries = [*health.canaries[-2:], _Canary(fetch.url, page.gist)]
        return None if is_suspect else accept()

    def _may_be_notice(self, health: _Health, page: Page, is_news: bool) -> bool:
        """Whether it may be a maintenance page. Not if it reads as the start page does, or its own path did."""
        key = page.url.partition("?")[0], page.gist
        if page.is_confirmed or page.gist == health.start_gist or key in self._usual:
            return False
        if not is_news or page.gist == health.signature:
            return True
        if len(self._usual) > _MAX_USUAL:
            self._usual.clear()
        self._usual.add(key)
        return False

    def _count(self, health: _Health, signature: str, weight: int) -> None:
        if health.probe:
            return
        if signature != health.signature or not health.weight:
            health.signature, health.weight, health.since = signature, 0, self._clock()
        health.weight += weight
        if health.weight >= health.limits.get(signature, _SUSPICIOUS):
            self._ask(health, self._canary(health))
        elif signature == _FAILURE:
            self._unsettled[health] = None

    def _canary(self, health: _Health) -> str:
        """Not the start page, if there is another: a cache may serve that for a site that is gone."""
        if not health.canaries and (noted := self._noted_canary(health.name)):
            health.canaries.append(noted)
        # They take turns, as one of them may really have been deleted.
        health.canaries = health.canaries[-1:] + health.canaries[:-1]
        return next((one.url for one in health.canaries if one.gist != health.signature), health.start_page)

    def _ask(self, health: _Health, url: str) -> None:
        health.probe = Fetch.outside_graph(url, Purpose.PROBE, role=Role.PAGE, is_internal=True)
        if health.signature == _LOST:
            lost = [held.fetch for held in health.held if held.signature == _LOST and held.fetch.url == url]
            good = self._page_at(url) if any(one.url == url for one in health.canaries) else None
            health.probe.had_links = lost[0].had_links if lost else linked_paths(good or Page(url))
        self._unsettled[health] = None
        self._hosts.block(self._hosts[health.name], _BLOCK)
        self._hosts.add(health.probe)

    def probed(self, host: Host, probe: Fetch, page: Page) -> bool:
        """Returns False when the host has been down for too long."""
        health = self._health(host.name)
        if health is None or probe is not health.probe:
            return True
        signature, is_robots = _signature(probe, page), probe.url.endswith("/robots.txt")
        alike = [held.fetch.url for held in health.held if held.signature == health.signature != _FAILURE]
        is_still_bad = health.is_down and page.outcome != "ok" and not is_robots
        if probe.url in alike:  # the last step of a false alarm: does a held answer stand?
            self._settle(health, was_down=signature != health.signature)
        elif is_robots and probe.fault and page.status:  # robots.txt may always answer with an error
            self._ask(health, self._canary(health))
        elif signature in (_FAILURE, health.signature) or is_still_bad:  # the canary has turned bad too
            if health.is_down and self._clock() - health.since >= self._timeout:
                return False
            host.pace.pause(self._clock() + _PROBE_GAP * health.is_down)
            health.is_down = True
            self._ask(health, probe.url if is_robots else self._canary(health))
        elif alike and not health.is_down:  # the outage may have ended just before the canary
            self._ask(health, alike[0])
        else:
            self._settle(health, was_down=health.is_down)
        return True

    def _settle(self, health: _Health, *, was_down: bool) -> None:
        host = self._hosts[health.name]
        if was_down:
            health.recovered, health.outage_signature = self._clock(), health.signature
            for fetch in (*host.waiting, *(held.fetch for held in health.held)):
                fetch.failures = fetch.entry.failures
            self._retry(health, list(health.held))
        else:
            if not host.pace.is_strained:  # each busy answer costs a longer pause, so those may not pile up
                limit = health.limits.get(health.signature, _SUSPICIOUS)
                health.limits[health.signature] = min(8 * limit, _MOST_HELD)
            self._believe(health, list(health.held))
        health.probe, health.is_down, health.weight = None, False, 0
        self._hosts.unblock(host, _BLOCK)

    def _believe(self, health: _Health, believed: list[_Held]) -> None:
        # Several pages that failed together may have met a short outage, so each gets one more try.
        failed = [held for held in believed if held.fetch.fault not in (None, Fault.PAGE)]
        retried = [held for held in failed if not held.fetch.discards] if len(failed) > 1 else []
        self._retry(health, retried)
        for held in believed:
            if held not in retried:
                health.held.remove(held)
                held.accept()

    def _retry(self, health: _Health, suspected: list[_Held]) -> None:
        for held in suspected:
            health.held.remove(held)
            self._discard(held.fetch)

    def review(self, *, has_budget: bool) -> None:
        """Decide for the hosts from which no further answer is to be expected soon."""
        if len(self._healths) > len(self._hosts.open) + _MOST_CLOSED:
            is_open = self._hosts.open.__contains__
            self._healths = {n: h for n, h in self._healths.items() if is_open(n) or h in self._unsettled}
        now = self._clock()
        for health in [health for health in self._unsettled if not health.probe]:
            host, faults = self._hosts[health.name], {held.fetch.fault for held in health.held}
            has_work = host.has_due_fetch(now) or (
                has_budget and host.has_new_work and not host.is_passed_over(now)
            )
            is_idle = not host.in_flight and (host.blocks or not has_work)
            is_slow = health.signature == _FAILURE and self._clock() - health.since > self._timeout / 2
            is_unsure = health.weight >= _SUSPICIOUS or (
                health.weight and health.signature == _LOST and health.held
            )
            if (is_slow and health.weight > 4) or (is_idle and is_unsure):
                self._ask(health, self._canary(health))
            elif is_idle and faults - {None, Fault.PAGE}:
                health.signature = _FAILURE
                # robots.txt shows life at no page's expense, but a proxy may serve it for a site that is gone.
                robots = origin_of(health.start_page) + "/robots.txt"
                self._ask(health, self._canary(health) if Fault.GATEWAY in faults else robots)
            elif is_idle:
                self._believe(health, list(health.held))
                self._unsettled.pop(health, None)

    def close(self) -> None:
        """The crawl stops. Like answers that no canary has vouched for stay pending."""
        for health in self._unsettled:
            signatures = [held.signature for held in health.held]
            sure = {s for s in signatures if signatures.count(s) == 1 or s in health.limits} - {_FAILURE}
            self._believe(health, [h for h in health.held if h.signature in sure and not health.is_down])

    def forget(self, host: Host) -> None:
        if health := self._healths.get(host.name):
            self._unsettled.pop(health, None)
            for held in health.held:
                self._hosts.move(held.fetch, State.DONE)
            if health.probe:
                health.probe.is_void = True
            self._healths[host.name] = replace(health, held=[], weight=0, probe=None, is_down=False)
