"""How often a host may be asked."""

from webcrawl.options.limits import EVERY_HOST, Politeness
from webcrawl.policies.concurrency import MOST, Concurrency
from webcrawl.urls.hosts import is_this_machine, name_of

RATE_LIMITS = frozenset({429, 430, 509})  # hosted shops and shared hosting use the last two
BUSY_STATUSES = RATE_LIMITS | {503}
MAX_BACKOFF = 60.0

# Seconds beyond which the crawl does not wait for a host.
PATIENCE = 120
PATIENCE_WITH_START_HOST = 600

# A request reaches the server a little after it is sent, and that must not shorten the next gap.
_MARGIN = 0.03
_FILE_GAP = 1 / 8
_ANSWERS_TO_KNOW = 2  # before a host's usual time to answer is known

# A server that closes each connection may also accept them one by one, from a queue of five (Python's
# http.server). A connection that overflows it costs a second, so the sixth and later ones trickle in.
_ACCEPT_QUEUE = 5
_TRICKLE = 0.01

# After a 429 or a 503 the gap grows by a quarter. It shrinks slowly while it is near the one that was refused,
# and then quickly, as TCP's CUBIC does: it has halved after so many successes, and is gone after twice as many.
_LEAST_GAP = 0.05
_HALF_LIFE = 100


class Pace:
    """One host's pace. Times are seconds on a monotonic clock."""

    def __init__(self, host: str, politeness: Politeness) -> None:
        name = name_of(f"http://{host}")
        self._is_folder = politeness.folder_host in (host, EVERY_HOST)
        local = is_this_machine(name) or host == politeness.local_host or self._is_folder
        slot = politeness.slots.get(name) or politeness.slots.get(f"www.{name}") or {}
        delay = 0.0 if self._is_folder else slot.get("delay", politeness.delay)
        self.base_delay: float = (0.0 if local else 1.0) if delay is None else delay
        self._own_concurrency: int | None = slot.get("concurrency", politeness.concurrency)
        self._has_own_delay = delay is not None
        self._adaptive = Concurrency() if local else None
        self._was_busy = False
        self._is_last_a_file = False
        self._rested_at = float("-inf")  # as long after its last answer as that took
        self._throttle = politeness.throttle
        self._latency = 0.0
        self._answers = 0
        self._quickest = float("inf")
        self._successes = 0  # since it was last busy
        self._gap = self._gap_when_busy = 0.0
        self._robots_delay = 0.0
        self._backoff = 0.0  # the pause after an unbroken series of busy answers
        self._backed_off_at = float("-inf")
        self._keeps_alive = False
        self._last_sent = float("-inf")
        self._counts_from = float("-inf")
        self.paused_until = float("-inf")
        self.delay = self.base_delay
        self.active = 0

    @property
    def concurrency(self) -> int:
        usual = self._adaptive.limit if self._adaptive and not self._robots_delay else 1
        return 1 if self._backoff else self._own_concurrency or usual

    @property
    def is_parallel(self) -> bool:
        """Whether it may come to get many requests at a time."""
        return self._own_concurrency >= MOST if self._own_concurrency else self._adaptive is not None

    @property
    def has_default_delay(self) -> bool:
        return bool(self.base_delay) and not (self._has_own_delay or self._robots_delay or self._throttle)

    @property
    def has_file_slots(self) -> bool:
        """Whether the files that its pages load may go between those pages, as they do for a browser."""
        return self.has_default_delay and not self._was_busy and self.concurrency == 1

    @property
    def is_strained(self) -> bool:
        return self._backoff > 0

    @property
    def is_slowed(self) -> bool:
        """Whether it has been busy lately."""
        return self._gap > 0

    @property
    def is_exhausted(self) -> bool:
        return self._backoff >= MAX_BACKOFF / 2

    @property
    def file_ready_at(self) -> float:
        return max(self._rested_at, self.paused_until) if self.has_file_slots else self.ready_at

    @property
    def ready_at(self) -> float:
        at = max(self._counts_from + self.delay, self.paused_until) if self.delay else self.paused_until
        if self._is_last_a_file:
            return max(at, self._rested_at if self.has_file_slots else self._last_sent + _MARGIN + self.delay)
        if self.active >= _ACCEPT_QUEUE and not self._keeps_alive:
            return max(at, self._last_sent + _TRICKLE)
        return at

    @property
    def can_speed_up(self) -> bool:
        return self.base_delay > self._robots_delay and not (self._has_own_delay or self._throttle)

    def least_time_for(self, pages: int, files: int) -> float:
        return max(pages * self.delay, (pages + files) * (_FILE_GAP if self.has_file_slots else self.delay))

    def obey(self, robots_delay: float) -> None:
        self._robots_delay = 0.0 if self._is_folder else max(self._robots_delay, robots_delay)
        self._update()

    def speed_up(self) -> None:
        """Ask the host as this machine is asked, because the user has said that it is theirs."""
        if self._adaptive is None:
            self._adaptive = Concurrency()
            self.base_delay = self.base_delay if self._has_own_delay else 0.0
            self._update()

    def assume_busy(self) -> None:
        """The host has answered another process with a 429 or a 503."""
        self._was_busy = True

    def assume_asked(self, now: float) -> None:
        """Another process may have asked this host a moment ago."""
        self._counts_from = max(self._counts_from, now)
        self._rested_at = max(self._rested_at, now + self.delay)

    def pause(self, until: float) -> None:
        self.paused_until = max(self.paused_until, until)

    def sent(self, now: float, *, is_file: bool = False) -> None:
        self.active += 1
        self._last_sent = now
        self._is_last_a_file = is_file and self.has_file_slots
        if not self._is_last_a_file:
            self._counts_from = now + _MARGIN

    def failed(self, sent: float, now: float) -> None:
        """The server did not cope with a request."""
        if self._adaptive:
            self._adaptive.failed(sent, now)

    def ended(self, *, sent: float, written: float, answered: float) -> None:
        """`written` is when the request left for the server, after any connecting.

        An answer that is later than usual may mean that the request arrived late, so the gap counts from then.
        """
        self.active -= 1
        self._rested_at = max(answered + (answered - sent), written + _MARGIN + _FILE_GAP)
        if self._is_last_a_file:
            return
        usual = self._quickest if self._answers >= _ANSWERS_TO_KNOW else 0.0
        arrived_by = min(answered, max(written + _MARGIN, answered - usual))
        self._answers += 1
        self._quickest = min(self._quickest, answered - written)
        self._counts_from = arrived_by if sent == self._last_sent else max(self._counts_from, arrived_by)

    def answered(
        self, status: int, sent: float, now: float, *, is_retry: bool, keeps_alive: bool = True
    ) -> None:
        self._keeps_alive = keeps_alive
        self._was_busy |= status in BUSY_STATUSES
        if status >= 500 or status in BUSY_STATUSES:
            if not is_retry:  # a page that fails again fails for its own sake
                self.failed(sent, now)
        elif self._adaptive:
            self._adaptive.answered(sent, now)
        # Requests that were already on their way say nothing about the new pace.
        is_news = sent > self._backed_off_at
        if status in BUSY_STATUSES and not self._is_folder:
            if is_news and not is_retry:  # a page that is refused again may be refused for its own sake
                if not self._backoff:
                    self._gap = self._gap_when_busy = min(max(self.delay * 1.25, _LEAST_GAP), MAX_BACKOFF)
                self._backoff = min(max(1.0, 2 * self._backoff, 2 * self.delay), MAX_BACKOFF)
                self._backed_off_at, self._successes = now, 0
            self.pause(now + (1.0 if is_retry else max(1.0, self._backoff)))
        elif self._gap and is_news and status < 500:
            self._backoff, self._successes = 0.0, self._successes + 1
            age = self._successes / _HALF_LIFE
            self._gap = self._gap_when_busy * 0.5 ** (age**3) if age < 2 else 0.0
        if self._throttle:
            self._latency = (self._latency + now - sent) / 2
        self._update()

    def _update(self) -> None:
        throttled = self._latency / self._throttle if self._throttle else 0.0
        self.delay = max(self.base_delay, self._robots_delay, self._gap, throttled)
