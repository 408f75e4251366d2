"""Tells a broken page from a site that is not itself at the moment.

On a host that has given a good page, an answer that fails or leads nowhere is held until an unlike one has followed it.
A run of like answers, and one at the end, is held until a canary is still good and one of the run has said the same
again. If not, the host was down, and all that is held is fetched again. A failure that can heal gets a last try.
"""

from collections.abc import Callable
from dataclasses import replace

from webcrawl.extract.reading import Role
from webcrawl.frontier.canaries import NO_PAGE, Canaries, Canary
from webcrawl.frontier.fetch import Clock, Fetch, Purpose, State
from webcrawl.frontier.health import Health
from webcrawl.frontier.host import Host
from webcrawl.frontier.hosts import Hosts
from webcrawl.frontier.probes import is_good, may_be_cookie_wall
from webcrawl.frontier.suspects import FAILURE, LOST, Suspect, linked_paths, signature_of
from webcrawl.items import Page
from webcrawl.plan import Plan
from webcrawl.signatures.secrets import MASK
from webcrawl.store.notes import Notes

_BLOCK = "outage"
_STRAGGLING = 3.0  # seconds for which a held answer waits for requests that overlapped it
_MOST_HELD = 500  # of a host; beyond that none waits for them
_MOMENT = 0.003  # seconds between two looks through a host's held answers
_FEW_HOSTS = 100  # among so few, one that is idle may soon be given more URLs by another
_MAX_DISCARDS = 3  # so that a page which itself brings the site down is a result in the end
_MAX_USUAL = 20_000
_LONGEST_NOTICE = 50_000  # words. A held page keeps its text in memory, and no notice is a book.
_MOST_CLOSED = 1000  # hosts whose health is remembered; the store has a canary for each
_PROBE_GAP = 2.0
_ONE_ANSWER = "gives one answer for all but its start page (if that is right, run it with -a max_loss=1)"


class OutageDetector:
    def __init__(
        self,
        plan: Plan,
        hosts: Hosts,
        notes: Notes,
        discard: Callable[[Fetch], None],
        postpone: Callable[[Suspect, bool], None],
        page_at: Callable[[str], Page | None],
        oldest_sent: Callable[[], dict[str, float]],
        clock: Clock,
    ) -> None:
        """`discard` has a fetch made again. `postpone` takes a failure that is the page's own, and whether it came
        with others. `page_at` gives what a canary said when it was good, and `oldest_sent` when each host's
        oldest request in flight was sent.
        """
        self._plan, self._hosts, self._notes, self._clock = plan, hosts, notes, clock
        self._discard, self._postpone, self._page_at = discard, postpone, page_at
        self._oldest_sent = oldest_sent
        self._start_pages: dict[str, Canary] = {}  # of the hosts that are watched
        self._healths: dict[str, Health] = {}  # of those that are open
        self._unsettled: dict[Health, None] = {}
        self._usual: set[tuple[str, str]] = set()  # path and gist of pages that were not suspected

    def __bool__(self) -> bool:
        return bool(self._unsettled)

    @property
    def is_waiting(self) -> bool:
        return any(health.is_down for health in self._unsettled)

    def watch(self, name: str, start_page: Canary = NO_PAGE) -> None:
        if self._start_pages.get(name, NO_PAGE) is NO_PAGE:
            self._start_pages[name] = start_page
            if health := self._healths.get(name):
                health.canaries.start_page = start_page

    def has_good_page(self, name: str) -> bool:
        """In this run, also for another process."""
        return bool(self._start_pages.get(name, NO_PAGE).url or Canary.noted(self._notes, name))

    def watches(self, name: str) -> bool:
        return name in self._start_pages

    def _health(self, name: str) -> Health | None:
        if name not in self._healths and name in self._start_pages:
            self._healths[name] = Health(name, Canaries(self._notes, name, self._start_pages[name]))
        return self._healths.get(name)

    def failed(self, host: Host, fetch: Fetch) -> None:
        """A try has failed. To wait until several pages have used up theirs would take long."""
        if (health := self._health(host.name)) and not (health.probe or fetch.is_last_try):
            start, now = health.held.run_start(fetch.sent), self._clock()
            health.failing = {other: at for other, at in health.failing.items() if at > start}
            health.failing.setdefault(fetch, now)
            is_slow = (
                len(health.failing) > 2 and now - min(health.failing.values()) > self._plan.limits.outage / 2
            )
            if is_slow or len(health.failing) >= health.limit(FAILURE):
                self._suspect(health, FAILURE, min(health.failing.values()))

    def judge(self, host: Host, answer: Suspect, *, leads_on: bool = False) -> None:
        """Have it accepted now or later, or fetched again. `leads_on` says that it links to a new path."""
        health, fetch, signature = self._health(host.name), answer.fetch, answer.signature
        assert health
        is_suspect = (
            bool(signature) and fetch.discards < _MAX_DISCARDS and not (fetch.is_last_try and fetch.fault)
        )
        if is_suspect and answer.page.outcome == "ok" and signature not in (FAILURE, LOST):
            is_suspect = self._may_be_notice(health, answer.page, leads_on=leads_on)
        if is_suspect and signature == health.suspected and fetch.sent < health.recovered:
            self._fetch_anew(fetch)  # a late answer from the outage that has just ended
            return
        if not (fetch.fault or fetch.role is Role.SITEMAP or (is_suspect and health.held.like(signature))):
            health.held.note_unlike(fetch.sent, answer.answered)
            health.has_file |= fetch.is_page and answer.page.outcome == "ok" and not answer.page.has_html
            is_public = MASK not in fetch.entry.url  # a canary's URL is stored
            if answer.page.has_html and fetch.is_page and signature != LOST and is_public:
                health.canaries.add(Canary(fetch.url, answer.page.gist))
        if (
            health.held
            and not health.probe
            and (answer.answered > health.released + _MOMENT or self._plan.rank.reads_links)
        ):
            self._release(health, self._oldest_sent())
        if not is_suspect:
            answer.accept()
            return
        self._hosts.move(fetch, State.HELD)
        health.held.add(answer)
        self._unsettled[health] = None
        is_many = signature != FAILURE and len(health.held.like(signature)) >= health.limit(signature)
        if (
            is_many
            and not health.probe
            and health.held.run_length(signature, fetch.sent) >= health.limit(signature)
        ):
            self._suspect(health, signature, health.held.like(signature)[0].answered)

    def _may_be_notice(self, health: Health, page: Page, *, leads_on: bool) -> bool:
        """A page is no notice if it reads as the start page does, or as its own path did with another query."""
        if (page.words or 0) > _LONGEST_NOTICE:
            return False
        key = page.url.partition("?")[0], page.gist
        if page.is_confirmed or page.gist == health.canaries.start_page.gist or key in self._usual:
            return False
        like = health.held.like(page.gist)
        is_same = bool(like) and like[0].page.targets == page.targets
        # The tabs and sort orders of one page link to each other, which no notice does.
        is_a_view = is_same and page.url in page.targets and like[0].page.url.partition("?")[0] == key[0]
        if (is_same or not leads_on) and not is_a_view:
            return True
        if len(self._usual) > _MAX_USUAL:
            self._usual.clear()
        self._usual.add(key)
        return False

    def _suspect(self, health: Health, signature: str, since: float) -> None:
        health.suspected, health.since, health.is_put_off = signature, since, False
        self._ask_canary(health)

    def _ask_canary(self, health: Health) -> None:
        health.canary = canary = health.canaries.choose(unlike=health.suspected)
        health.is_canary_like_held = False
        if canary is NO_PAGE:  # the host has given no good page, so there is nothing to go by
            if not self._hosts[health.name].in_flight:
                self._settle(health, was_down=False)
            return
        # A page that gives way to a notice loses its links, whatever the notice says.
        good = self._page_at(canary.url)
        self._ask(health, canary.url, linked_paths(good) if good else None)

    def _ask(
        self, health: Health, url: str, had_links: frozenset[str] | None, hops: tuple[str, ...] = ()
    ) -> None:
        health.probe = Fetch.outside_graph(
            url, Purpose.PROBE, role=Role.PAGE, is_internal=True, had_links=had_links, redirected_from=hops
        )
        self._unsettled[health] = None
        self._hosts.block(self._hosts[health.name], _BLOCK)
        self._hosts.add(health.probe)

    def probed(self, host: Host, probe: Fetch, page: Page) -> str:
        """Return why the host is given up, if it has been down for too long."""
        health = self._health(host.name)
        if health is None or probe is not health.probe:
            return ""
        signature, run = signature_of(probe, page), health.held.like(health.suspected)
        health.is_canary_like_held |= bool(
            health.held.like(signature_of(replace(probe, had_links=None), page))
        )
        if not health.canary:
            is_over = signature != health.suspected and not probe.fault
            if is_over or not (probe.fault or self._is_cached(health)):
                self._settle(health, was_down=is_over)
                return ""
        elif may_be_cookie_wall(probe, page, health.canary):
            self._ask(health, page.location, probe.had_links, (*probe.redirected_from, probe.url))
            return ""
        elif not is_good(probe, page, health.canary) and not probe.fault and health.retire_canary():
            self._ask_canary(health)
            return ""
        elif is_good(probe, page, health.canary) and signature != health.suspected:
            is_cached = health.canary == health.canaries.start_page and self._is_cached(health)
            has_more = host.in_flight or host.has_new_work or host.has_retries
            if is_cached and has_more and not health.is_down and not health.was_put_off:
                health.probe, health.is_put_off, health.was_put_off = None, True, True
                self._hosts.unblock(host, _BLOCK)
                return ""
            # The outage may have ended just before the canary.
            if run and (is_cached or not (health.is_down or health.suspected == FAILURE)):
                health.canary, again = None, run[len(run) // 2].fetch
                self._ask(health, again.url, again.had_links)
            else:
                self._settle(health, was_down=health.is_down)
            return ""
        if health.is_down and self._clock() - health.since >= self._plan.limits.outage:
            return "stopped answering" if health.canary else _ONE_ANSWER
        host.pace.pause(self._clock() + (_PROBE_GAP if health.is_down else 0))
        health.is_down = True
        self._ask_canary(health)
        return ""

    def _is_cached(self, health: Health) -> bool:
        """With max_loss=1, the user has said that such a site is right."""
        return self._plan.options.max_loss != 1 and health.hides_behind_start_page()

    def _settle(self, health: Health, *, was_down: bool) -> None:
        host = self._hosts[health.name]
        if was_down:
            health.recovered = self._clock()
            for fetch in host.waiting:
                fetch.failures = fetch.entry.failures
            for suspect in health.held.take():
                self._fetch_anew(suspect.fetch)
        else:
            if not host.pace.is_strained:  # each busy answer costs a longer pause, so those may not pile up
                health.note_false_alarm()
            self._believe(health.held.take(lambda one: one.signature == health.suspected))
            health.held.note_unlike(self._clock(), self._clock())
        health.probe, health.is_down, health.failing = None, False, {}
        self._hosts.unblock(host, _BLOCK)
        for run in health.held.groups():  # another may have grown while this one was checked
            if not health.probe and len(run) >= health.limit(run[0].signature):
                self._suspect(health, run[0].signature, run[0].answered)

    def _fetch_anew(self, fetch: Fetch) -> None:
        fetch.failures = fetch.entry.failures
        self._discard(fetch)

    def _believe(self, believed: list[Suspect]) -> None:
        failures = sum(one.signature == FAILURE for one in believed)
        for one in believed:
            if one.signature == FAILURE:
                self._postpone(one, failures > 1)
            else:
                one.accept()

    def _release(self, health: Health, in_flight: dict[str, float]) -> None:
        """Believe what no run can take in any more."""
        health.released = now = self._clock()
        # A ranker that reads links would choose blind while it waits.
        is_hurried = len(health.held) > _MOST_HELD or self._plan.rank.reads_links
        horizon = now if is_hurried else max(in_flight.get(health.name, now), now - _STRAGGLING)
        start = health.held.run_start(horizon)
        run = health.held.like(health.suspected)
        if health.is_put_off and run and run[0].answered <= start:  # its check was put off, and is due now
            self._suspect(health, health.suspected, run[0].answered)
        else:
            self._believe(health.held.take(lambda one: one.answered <= start))

    def review(self, *, has_budget: bool, is_last: bool) -> None:
        """`is_last` says that the run has nothing else to do."""
        if len(self._healths) > len(self._hosts.open) + _MOST_CLOSED:
            is_open = self._hosts.open.__contains__
            self._healths = {n: h for n, h in self._healths.items() if is_open(n) or h in self._unsettled}
        now, in_flight = self._clock(), self._oldest_sent() if self._unsettled else {}
        for health in [health for health in self._unsettled if not health.probe]:
            host, held = self._hosts[health.name], health.held
            self._release(health, in_flight)
            has_new = has_budget and host.has_new_work and not host.is_passed_over(now)
            if (
                held
                and not (health.probe or host.in_flight)
                and (host.blocks or not (has_new or host.has_due_fetch(now)))
            ):
                self._review_idle(health, is_last=is_last or self._hosts.met > _FEW_HOSTS)
            if not (held or health.probe):
                del self._unsettled[health]

    def _review_idle(self, health: Health, *, is_last: bool) -> None:
        """No further answer is to be expected soon, so a short run is checked too."""
        for run in health.held.groups():
            signature = run[0].signature
            if signature in (FAILURE, LOST) or (len(run) > 1 and signature not in health.limits):
                self._suspect(health, signature, run[0].answered)
                return
        self._believe(health.held.take(lambda one: is_last or one.page.outcome == "redirect"))

    def close(self) -> None:
        """The crawl stops. Like answers that nothing has vouched for stay pending."""
        for health in [health for health in self._unsettled if not health.is_down]:
            start = health.held.run_start(self._clock())
            lone = {run[0].signature for run in health.held.groups() if len(run) == 1} | set(health.limits)
            lone.discard(FAILURE)
            self._believe(health.held.take(lambda one: one.answered <= start or one.signature in lone))  # noqa: B023

    def forget(self, host: Host) -> None:
        if health := self._healths.get(host.name):
            self._unsettled.pop(health, None)
            for suspect in health.held.take():
                self._hosts.move(suspect.fetch, State.DONE)
            if health.probe:
                health.probe.is_void = True
            self._healths[host.name] = Health(host.name, health.canaries, limits=health.limits)
