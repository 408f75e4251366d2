"""How often a host may be asked."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from webcrawl.urls.hosts import is_this_machine, split_origin

BUSY_STATUSES = frozenset({429, 503})
MAX_BACKOFF = 60.0

# Seconds beyond which the crawl does not wait for a host.
PATIENCE = 120
PATIENCE_WITH_START_HOST = 600

# A request reaches the server a little after it is sent, and that must not shorten the next gap.
_MARGIN = 0.03
_ANSWERS_TO_KNOW = 2  # before a host's usual time to answer is known

# A server that closes each connection may also accept them one by one, from a queue of five (Python's
# http.server). A connection that overflows it costs a second, so the sixth and later ones trickle in.
_ACCEPT_QUEUE = 5
_TRICKLE = 0.01

_RAMP = 4  # successes for each further request at a time, after a 429 or a 503


@dataclass(frozen=True, kw_only=True)
class Manners:
    """The user's own settings. None leaves a value to us."""

    delay: float | None = None
    concurrency: int | None = None
    slots: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    throttle: float = 0  # AutoThrottle's target concurrency; 0 is off


class Pace:
    """One host's pace. Times are seconds on a monotonic clock."""

    def __init__(self, host: str, manners: Manners) -> None:
        name = split_origin(f"http://{host}")[0]
        local = is_this_machine(name)
        slot = manners.slots.get(name) or manners.slots.get(f"www.{name}") or {}
        delay = slot.get("delay", manners.delay)
        self._base: float = (0.0 if local else 1.0) if delay is None else delay
        self._own_concurrency: int | None = slot.get("concurrency", manners.concurrency)
        self._concurrency = self._own_concurrency or (16 if local else 1)
        self._throttle = manners.throttle
        self._latency = 0.0
        self._answers = 0
        self._quickest = float("inf")
        self._successes = _RAMP * self._concurrency  # since it was last busy
        self._robots_delay = 0.0
        self._backoff = 0.0
        self._backed_off_at = float("-inf")
        self._keeps_alive = False
        self._last_sent = float("-inf")
        self._counts_from = float("-inf")
        self.paused_until = float("-inf")
        self.delay = self._base
        self.active = 0

    @property
    def is_full(self) -> bool:
        if self._backoff:
            return self.active > 0
        most = (self._own_concurrency or 1) if self._robots_delay else self._concurrency
        return self.active >= min(most, 1 + self._successes // _RAMP)

    @property
    def is_strained(self) -> bool:
        return self._backoff > 0

    @property
    def is_exhausted(self) -> bool:
        return self._backoff >= MAX_BACKOFF / 2

    @property
    def ready_at(self) -> float:
        at = max(self._counts_from + self.delay, self.paused_until) if self.delay else self.paused_until
        if self.active >= _ACCEPT_QUEUE and not self._keeps_alive:
            return max(at, self._last_sent + _TRICKLE)
        return at

    def obey(self, robots_delay: float) -> None:
        self._robots_delay = max(self._robots_delay, robots_delay)
        self._update()

    def recover(self) -> None:
        self._backoff = 0.0
        self._update()

    def assume_asked(self, now: float) -> None:
        """Another process may have asked this host a moment ago."""
        self._counts_from = max(self._counts_from, now)

    def pause(self, until: float) -> None:
        self.paused_until = max(self.paused_until, until)

    def sent(self, now: float) -> None:
        self.active += 1
        self._last_sent = now
        self._counts_from = now + _MARGIN

    def ended(self, *, sent: float, written: float, answered: float) -> None:
        """`written` is when the request left for the server, after any connecting.

        An answer that is later than usual may mean that the request arrived late, so the gap counts from then.
        """
        self.active -= 1
        usual = self._quickest if self._answers >= _ANSWERS_TO_KNOW else 0.0
        arrived_by = min(answered, max(written + _MARGIN, answered - usual))
        self._answers += 1
        self._quickest = min(self._quickest, answered - written)
        self._counts_from = arrived_by if sent == self._last_sent else max(self._counts_from, arrived_by)

    def answered(
        self, status: int, *, sent: float, now: float, retry_after: float, keeps_alive: bool
    ) -> None:
        self._keeps_alive = keeps_alive
        # Requests that were already on their way say nothing about the new pace.
        is_news = sent > self._backed_off_at
        self._successes = 0 if status in BUSY_STATUSES else self._successes + 1
        if status in BUSY_STATUSES:
            if is_news:
                self._backoff = max(min(max(1.0, 2 * self.delay), MAX_BACKOFF), self._backoff)
                self._backed_off_at = now
            self.pause(now + max(self._backoff, retry_after))
        elif self._backoff and is_news and status < 500:
            self._backoff /= 2
            if self._backoff < 0.25 or self._backoff <= max(self._base, self._robots_delay):
                self._backoff = 0.0
        if self._throttle:
            self._latency = (self._latency + now - sent) / 2
        self._update()

    def _update(self) -> None:
        throttled = self._latency / self._throttle if self._throttle else 0.0
        self.delay = max(self._base, self._robots_delay, self._backoff, throttled)


def http_date(value: str) -> float | None:
    try:
        parts = parsedate_tz(value)
        return float(mktime_tz(parts)) if parts else None
    except (ValueError, OverflowError):
        return None


def retry_after(value: str, server_date: str = "") -> float:
    """Seconds to wait (RFC 9110, 10.2.3). A date counts from the server's clock, which may be off."""
    whole, _, fraction = value.strip().partition(".")
    if whole.isdecimal():
        return float(whole[:12]) + bool(fraction.strip("0"))
    until = http_date(value)
    return max(until - (http_date(server_date) or time.time()), 0.0) if until else 0.0
