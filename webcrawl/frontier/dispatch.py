"""Picks the next request: the best URL of a ready host."""

from collections.abc import Callable
from time import monotonic

from scrapy import Request
from scrapy.http import Response

from webcrawl.entries import LAST, Entry, Waiting
from webcrawl.frontier.rota import Host
from webcrawl.frontier.state import Frontier
from webcrawl.frontier.tickets import PageRequest, Ticket
from webcrawl.plan import Plan
from webcrawl.policies.politeness import PATIENCE
from webcrawl.policies.robots import Refusal, Rules
from webcrawl.urls.hosts import origin_of

_NO_RULES = Rules()
_SHUNNED = Rules(refusal=Refusal("excluded", "its host is too busy"))
_MAX_STEPS = 500  # refusing a long queue must not hold up the event loop


class Dispatcher:
    def __init__(self, plan: Plan, frontier: Frontier, build: Callable[[str, Ticket], PageRequest]) -> None:
        self._plan = plan
        self._frontier = frontier
        self._rota = frontier.rota
        self._build = build
        self._reads_robots = plan.limits.obey_robots or plan.options.sitemap.lower() == "auto"
        self.is_behind = False  # it stopped looking with hosts still ready

    def next_request(self, *, has_room: bool) -> Request | None:
        """Without room, only what is already on its way goes on."""
        if self._rota.answered:
            return self._rota.answered.popleft()
        passed: list[Host] = []
        request = None
        self.is_behind = False
        for _ in range(_MAX_STEPS):
            if request or (host := self._rota.pop()) is None:
                break
            if not (host.urgent or ((has_room or host.requests) and self._frontier.may_send())):
                passed.append(host)
                continue
            request = self._from(host)
            if request and not (isinstance(request, PageRequest) and request.ticket.answer is not None):
                self._rota.begin_turn(host, request)
            self._rota.update(host)
        else:
            self.is_behind = not passed
        for host in passed:
            self._rota.update(host)
        return request

    def _from(self, host: Host) -> Request | None:
        if host.urgent:
            return host.urgent.popleft()
        if host.requests:
            return self._from_memory(host)
        if not host.buffer:
            self._fill(host)
            return None  # with its true score, another host may go first
        entry = host.buffer[0].entry
        if (rules := self._rules_if_ready(host, entry.url)) is None:
            return None
        waiting = host.buffer.popleft()
        host.open.add(entry.id)
        self._frontier.admission.taken(entry.url)
        url = entry.spelling or entry.url
        # robots.txt may forbid only a parameter that the canonical form drops.
        if entry.spelling and rules.refusal(url):
            url = self._plan.canonical(url, sort=False)
        if refusal := rules.refusal(url) or self._trap(entry):
            self._refuse(entry, refusal)
            return None
        return self._build(url, self._ticket(waiting))

    def _from_memory(self, host: Host) -> Request | None:
        request = host.requests[0]
        if (rules := self._rules_if_ready(host, request.url)) is None:
            return None
        host.requests.popleft()
        refusal = None if request.meta.get("dont_obey_robotstxt") else rules.refusal(request.url)
        if not isinstance(request, PageRequest):
            return None if refusal else request
        if refusal and self._frontier.tickets.pop(request.ticket.entry.url, None):
            self._refuse(request.ticket.entry, refusal)
        return None if refusal or request.ticket.is_void else request

    def _refuse(self, entry: Entry, refusal: Refusal) -> None:
        entry.outcome, entry.detail = refusal.outcome, refusal.detail
        self._frontier.ledger.batch.refused.append(entry)

    def _fill(self, host: Host) -> None:
        if self._frontier.has_past and (noted := self._frontier.ledger.noted("pause", host.name)):
            wait, age = noted  # a Retry-After that another process got
            host.pace.pause(monotonic() + float(wait) - age)
        wanted = 8 if host.pace.delay or self._plan.rank.reads_links else 200
        found = self._frontier.ledger.queue.best(host.name, self._frontier.window, wanted + len(host.open))
        host.has_more = len(found) == wanted + len(host.open)
        host.best = found[-1].entry.score if found else LAST
        host.buffer.extend(waiting for waiting in found if waiting.entry.id not in host.open)

    def _rules_if_ready(self, host: Host, url: str) -> Rules | None:
        """None while robots.txt is on its way, or if it has just lengthened the delay."""
        rules = _SHUNNED if host.is_shunned else self._rules(host, url)
        return rules if rules and (rules.blanket or host.pace.ready_at <= monotonic()) else None

    def _rules(self, host: Host, url: str) -> Rules | None:
        if not self._reads_robots:
            return _NO_RULES
        rules = self._frontier.robots.rules(origin_of(url))
        if rules is None:
            self._frontier.robots.fetch(origin_of(url))
            return None
        if not self._plan.limits.obey_robots:
            return _NO_RULES
        if rules.delay > PATIENCE and host.name not in self._frontier.admission.scope.start_hosts:
            host.is_shunned = True
            return _SHUNNED
        host.pace.obey(rules.delay)
        return rules

    def _trap(self, entry: Entry) -> Refusal | None:
        if entry.suspicion:
            watch = self._frontier.admission.watch
            if watch.is_spent(entry.url, entry.suspicion):
                return Refusal("trap", entry.suspicion)
            watch.count_suspect(entry.url, entry.suspicion)
        return None

    def _ticket(self, waiting: Waiting) -> Ticket:
        frontier, entry = self._frontier, waiting.entry
        ticket = frontier.tickets[entry.url] = Ticket(
            entry=entry,
            previous=waiting.previous,
            failures=entry.failures,
            earlier=frontier.ledger.versions.page(entry.url, waiting.earlier) if waiting.earlier else None,
            is_internal=entry.reach < 0 or frontier.admission.scope.covers(entry.url),
            may_be_sitemap=bool(self._plan.options.sitemap) and "sitemap" in entry.url.lower(),
        )
        ticket.answer = frontier.known_answers.pop(entry.url, None)
        if ticket.answer is None:
            frontier.recall.apply(ticket)
        if entry.url.endswith("/robots.txt") and ticket.answer is None:  # linked, and fetched already
            stored = frontier.robots.answer(origin_of(entry.url))
            if stored and stored[0].url == entry.url:
                headers = {"Content-Type": "text/plain"}
                ticket.answer = Response(
                    entry.url, status=stored[0].status, headers=headers, body=stored[0].body
                )
        return ticket
