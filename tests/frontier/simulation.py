"""Drives real frontiers through a simulated crawl, with no socket and no sleep."""

import heapq
from dataclasses import dataclass
from functools import cache
from itertools import count

from scrapy.settings import Settings

from tests.frontier.memory_store import MemoryStore
from webcrawl.extract.pages import read
from webcrawl.extract.reader import Job
from webcrawl.frontier import Exchange, Failure, Fault, Frontier, Purpose, Result
from webcrawl.items import Cause, Reason, distinct
from webcrawl.options import read_options
from webcrawl.options.settings import read_limits
from webcrawl.plan import Plan
from webcrawl.store.runs import Runs

FAILURES = {
    "reset": Failure(Cause("network_error", "connection lost", Reason.CONNECTION_LOST), Fault.SILENT),
    "refused": Failure(Cause("network_error", "connection refused", Reason.REFUSED), Fault.SILENT),
    "certificate": Failure(Cause("network_error", "certificate not valid", Reason.CERTIFICATE), Fault.SILENT),
}
_TICK = 0.25
_LONGEST = 20_000  # simulated seconds


@dataclass
class Hit:
    url: str
    arrived: float
    ended: float
    is_probe: bool


@cache
def _limits(**given):
    settings = Settings()
    settings.setmodule("webcrawl.defaults", "default")
    settings.setdict(given, "cmdline")
    return read_limits(settings)


class Simulation:
    """Upper-case keywords are settings, and the others are options."""

    def __init__(self, web, chance, *, workers=1, **given):
        self.web, self.chance, self.workers = web, chance, workers
        options = {name: value for name, value in given.items() if not name.isupper()}
        settings = {name: value for name, value in given.items() if name.isupper()}
        self.plan = Plan(
            read_options({"start_url": web.start_url, "scope": "any"} | options), _limits(**settings)
        )
        self.now = 1000.0
        self.db = MemoryStore(lambda: self.now, shared=workers > 1)
        self._events, self._order = [], count()

    def later(self, seconds, action):
        heapq.heappush(self._events, (self.now + seconds, next(self._order), action))

    def run(self, stops=()):
        """Crawl until the run ends. `stops` are pairs of a time and of "kill" or "stop", for any one worker."""
        self.hits, self.commits, self.given_up, self.end_reason = [], [], {}, ""
        self._running = [Worker(self, number) for number in range(self.workers)]
        for seconds, how in stops:
            self.later(seconds, lambda how=how: self._restart(how))
        deadline = self.now + _LONGEST
        while any(worker.is_alive for worker in self._running):
            self.now, _, action = heapq.heappop(self._events)
            assert self.now < deadline, "the crawl does not end"
            action()
        self._events.clear()
        self.run_id = Runs(self.db).newest().id
        with self.db.writing():
            Runs(self.db).mark(self.run_id, "unfinished" if self.given_up else "finished", self.end_reason)
        return self

    def _restart(self, how):
        worker = self.chance.choice(self._running)
        if all(other.is_alive for other in self._running):
            worker.end(is_killed=how == "kill")
            self._running[worker.number] = Worker(self, worker.number)

    def visits(self):
        """Return each URL's outcome, and the depth of those within the limit."""
        sql = "SELECT u.url, v.outcome, v.depth FROM visits v JOIN urls u ON u.id = v.url WHERE v.run = ?"
        rows = self.db.query(sql, self.run_id)
        depths = {url: depth for url, outcome, depth in rows if outcome != "too_deep"}
        return {url: outcome for url, outcome, _ in rows}, depths

    @property
    def edges(self):
        return [(page.url, link.url) for _, page in self.commits for link in page.edges]


class Worker:
    """The engine's part, for one process."""

    def __init__(self, simulation, number):
        self._sim, self.number, self.is_alive = simulation, number, True
        self._in_flight, self._alarm = {}, None
        worker = str(number) if simulation.db.shared else None
        self._frontier = Frontier(simulation.plan, simulation.db, self, lambda: simulation.now, worker=worker)
        self._later(0, self._tick)

    def committing(self):
        pass

    def committed(self, pages):
        self._sim.commits += [(self._sim.now, page.whole_page()) for page in pages]

    def end(self, *, is_killed):
        self.is_alive = False
        for hit in filter(None, self._in_flight.values()):  # its connections close
            hit.ended = min(hit.ended, self._sim.now)
            if hit.arrived > self._sim.now:
                self._sim.hits.remove(hit)
        if not is_killed:
            for fetch in self._in_flight:
                self._frontier.finish(fetch, None)
            self._frontier.commit(is_last=True)

    def _later(self, seconds, step):
        def take():
            if self.is_alive:
                step()
            if self.is_alive:
                self._send_all()

        self._sim.later(seconds, take)

    def _tick(self):
        self._frontier.commit()
        status = self._frontier.status
        if status.end_reason or not status.has_work:
            self._sim.end_reason = status.end_reason
            self._sim.given_up |= {} if status.end_reason else status.unfinished_hosts
            self.end(is_killed=False)
        self._later(_TICK, self._tick)

    def _send_all(self):
        while fetch := self._frontier.next():
            self._send(fetch)
        wake = self._frontier.status.next_wake
        if wake is not None and wake != self._alarm:
            self._alarm = wake
            self._later(max(wake - self._sim.now, 0) + 0.001, lambda: None)

    def _send(self, fetch):
        sim, sent = self._sim, self._sim.now
        self._in_flight[fetch] = None
        if fetch.refusal or fetch.is_void:
            self._later(0, lambda: self._finish(fetch, Result()))
            return
        latency = sim.chance.choice([0.03, 0.03, 0.05, 0.2, 1.5]) * sim.chance.uniform(1, 1.5)
        hit = Hit(
            fetch.url, sent + sim.chance.uniform(0, 0.02), sent + latency, fetch.purpose is Purpose.PROBE
        )
        sim.hits.append(hit)
        self._in_flight[fetch] = hit
        answers = []
        self._later(hit.arrived - sent, lambda: answers.append(sim.web.answer(fetch.url)))
        self._later(latency, lambda: self._answered(fetch, sent, answers[0]))

    def _answered(self, fetch, sent, answer):
        sim, failure = self._sim, FAILURES[answer] if isinstance(answer, str) else None
        self._frontier.transferred(fetch, failure or Exchange(answer[0], sent, sim.now))
        if fetch.deserves_retry:
            del self._in_flight[fetch]
            self._frontier.add(fetch)
            return
        result = Result(failure.cause.page(fetch.entry.url)) if failure else self._read(fetch, *answer)
        self._later(sim.chance.choice([0, 0, 0.01, 0.7]), lambda: self._finish(fetch, result))

    def _read(self, fetch, status, headers, body):
        plan, headers = self._sim.plan, {"Content-Type": "text/html"} | headers
        headers = {name.encode(): [value.encode()] for name, value in headers.items()}
        response = Job(fetch.url, status, headers, body.encode(), [], "utf-8", fetch.entry.url, fetch.role)
        page = read(response, fetch.entry.url, plan.reading, fetch.role)
        plan.canonicalize(page)
        page.links = distinct(page.links)
        return Result(page, body=response.body)

    def _finish(self, fetch, result):
        del self._in_flight[fetch]
        self._frontier.finish(fetch, result)
