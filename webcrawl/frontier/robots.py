"""Fetches and keeps each origin's robots.txt (RFC 9309)."""

import logging
from dataclasses import dataclass, field
from functools import partial
from time import monotonic

import msgspec
from scrapy.http import Response
from twisted.python.failure import Failure

from webcrawl.extract.failures import PrivateAddressError, read_failure
from webcrawl.extract.pages import redirect_target, wait_asked
from webcrawl.frontier.ledger import Ledger
from webcrawl.frontier.outage import OutageWatch
from webcrawl.frontier.rota import Rota
from webcrawl.frontier.tickets import AbandonedError, OwnRequest, own_meta
from webcrawl.plan import Plan
from webcrawl.policies.robots import LIFETIME, Refusal, Rules
from webcrawl.urls.hosts import host_of, origin_of
from webcrawl.urls.resolve import as_requested

logger = logging.getLogger(__name__)

_MAX_REDIRECTS = 5  # section 2.3.1.2
_MAX_WAIT = 5  # seconds of Retry-After; a start host's refusal should be known soon
_MAX_KEPT = 2000
_PATH = "/robots.txt"


class Answer(msgspec.Struct, array_like=True):
    """What is stored with the run, so that a resumed run or another worker need not ask again."""

    status: int = 0
    body: bytes = b""
    url: str = ""  # that gave it, after any redirects
    refusal: Refusal | None = None


@dataclass
class _Errand:
    origin: str
    visited: list[str] = field(default_factory=list)
    failures: int = 0
    checks: int = 0  # times that its host was shown to be alive


class RobotsBook:
    def __init__(self, plan: Plan, rota: Rota, ledger: Ledger, outage: OutageWatch) -> None:
        self._start_urls = plan.start_set
        self._outage = outage
        self._limits = plan.limits
        self._secrets = plan.secrets
        self._rota = rota
        self._ledger = ledger
        self._kept: dict[str, tuple[Rules, float]] = {}  # with the time at which they expire
        self.refused_password = ""  # the origin that did

    def rules(self, origin: str) -> Rules | None:
        """None if robots.txt has to be fetched first."""
        if origin not in self._kept and (stored := self.answer(origin)):
            self._keep(origin, *stored)
        rules, expires = self._kept.get(origin, (None, 0.0))
        return rules if rules and expires > monotonic() else None

    def answer(self, origin: str) -> tuple[Answer, float] | None:
        """The stored answer and its age."""
        stored = self._ledger.noted("robots", origin)
        return stored and (msgspec.msgpack.decode(stored[0], type=Answer), stored[1])

    def fetch(self, origin: str) -> None:
        self._rota.block(self._rota.host(host_of(origin)), origin)
        self._ask(origin + _PATH, _Errand(origin))

    def _keep(self, origin: str, answer: Answer, age: float) -> None:
        if len(self._kept) >= _MAX_KEPT:
            del self._kept[next(iter(self._kept))]
        rules = Rules(answer.body, self._limits.robots_token, refusal=answer.refusal)
        if rules.delay > 60 and self._limits.obey_robots:
            logger.warning("%s/robots.txt asks for %g s between requests.", origin, rules.delay)
        self._kept[origin] = rules, monotonic() + LIFETIME - age

    def _ask(self, url: str, errand: _Errand) -> None:
        request = OwnRequest(
            url,
            callback=partial(self._answered, errand=errand),
            errback=lambda failure: self._failed(url, failure, errand),
            meta=own_meta(),
            dont_filter=True,
        )
        self._rota.add(request, urgent=True)

    def _answered(self, response: Response, errand: _Errand) -> None:
        status, url = response.status, response.url
        if status >= 500 or status == 429:
            is_brief = wait_asked(response) <= _MAX_WAIT
            if not (is_brief and self._tries_again(url, errand)):  # section 2.3.1.4
                self._settle(
                    errand, Answer(status, refusal=Refusal("robots", f"robots.txt answers {status}"))
                )
            return
        if (
            status == 401
            and self._secrets.headers.get(origin_of(url), {}).get("Authorization", "")[:6] == "Basic "
        ):
            self.refused_password = origin_of(url)
        errand.visited.append(url)
        target = redirect_target(response)
        target = target and as_requested(target)
        if target and (target in self._start_urls or target == origin_of(target) + "/"):
            target = None  # where many sites send what they lack: a page, which must be fetched once only
        if not target or len(errand.visited) > _MAX_REDIRECTS or errand.visited.count(target) > 1:
            # Section 2.3.1.3: a 4xx, or too many redirects, means that there are no rules.
            self._settle(errand, Answer(status, response.body if 200 <= status < 300 else b"", url))
        elif (
            target == origin_of(target) + _PATH
            and (known := self.answer(origin_of(target)))
            and known[1] < LIFETIME
        ):
            self._settle(errand, known[0])
        else:
            self._ask(target, errand)

    def _failed(self, url: str, failure: Failure, errand: _Errand) -> None:
        if isinstance(failure.value, AbandonedError):
            return
        cause = read_failure(failure.value)
        if cause.tries_left(errand.failures) and self._tries_again(url, errand):
            return
        if cause.outcome == "excluded" and not isinstance(failure.value, PrivateAddressError):
            self._settle(
                errand, Answer()
            )  # a user's middleware kept it from us; its pages will meet the same one
            return
        is_elsewhere = host_of(url) != host_of(errand.origin)  # the host itself did answer
        refusal = Refusal(cause.outcome, cause.detail)
        self._settle(
            errand,
            Answer(refusal=Refusal("robots", f"robots.txt: {cause.detail}") if is_elsewhere else refusal),
        )

    def _tries_again(self, url: str, errand: _Errand) -> bool:
        errand.failures += 1
        if errand.failures <= self._limits.retries:
            self._ask(url, errand)
        return errand.failures <= self._limits.retries

    def _settle(self, errand: _Errand, answer: Answer) -> None:
        def judge(was_down: bool) -> None:
            errand.checks += 1
            if errand.checks <= 1 + 2 * was_down:
                self._ask(errand.origin + _PATH, errand)
            else:
                self._record(errand, answer)

        if answer.refusal and (stale := self.answer(errand.origin)):
            self._record(errand, stale[0])  # section 2.4 allows the old copy while a new one cannot be had
        elif answer.refusal and answer.refusal.outcome != "excluded" and self._outage.watches(errand.origin):
            # A start host's other origin, such as its www name, must not be lost to a passing outage.
            self._outage.when_alive(errand.origin, judge)
        else:
            self._record(errand, answer)

    def _record(self, errand: _Errand, answer: Answer) -> None:
        others = [origin_of(url) for url in errand.visited if url == origin_of(url) + _PATH]
        for origin in {errand.origin, *others}:
            self._keep(origin, answer, 0.0)
            self._ledger.batch.notes["robots", origin] = msgspec.msgpack.encode(answer)
        self._rota.unblock(self._rota.host(host_of(errand.origin)), errand.origin)
