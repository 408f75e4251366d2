"""What an exchange means for its host's pace, for another try, and for giving the host up."""

from collections.abc import Callable

from webcrawl.frontier.discovery import Discovery
from webcrawl.frontier.fetch import Clock, Exchange, Failure, Fault, Fetch, Purpose
from webcrawl.frontier.host import Host
from webcrawl.frontier.hosts import Hosts
from webcrawl.items import Cause, Reason
from webcrawl.plan import Plan
from webcrawl.policies.politeness import (
    BUSY_STATUSES,
    MAX_BACKOFF,
    PATIENCE,
    PATIENCE_WITH_START_HOST,
    RATE_LIMITS,
)
from webcrawl.store.notes import Notes

_TOO_BUSY = Cause("excluded", "its host is too busy", Reason.HOST_LEFT_OUT)
_FAULTS = {500: Fault.PAGE} | dict.fromkeys(BUSY_STATUSES, Fault.BUSY)
_FAULTS |= dict.fromkeys((502, 504, 520, 521, 522, 523, 524, 525, 526, 530), Fault.GATEWAY)
# A busy server has asked us to come back, so it gets more tries than RETRY_TIMES, unless the user set that.
_EXTRA_TRIES = dict.fromkeys(RATE_LIMITS, 2) | {503: 1}
_MAX_ROBOTS_WAIT = 5  # seconds of Retry-After; that a site is closed to us should be known soon
_LOCAL_PAUSE = 2.0
_MOMENT = 0.02
_RETRIED_HERE = (Purpose.ENTRY, Purpose.ROBOTS, Purpose.PROBE)  # Scrapy retries a spider's requests itself


class Backoff:
    def __init__(
        self,
        plan: Plan,
        hosts: Hosts,
        discovery: Discovery,
        notes: Notes,
        has_good_page: Callable[[str], bool],
        clock: Clock,
    ) -> None:
        """A host that has given a good page and stays busy is left to the outage detector."""
        self._has_good_page = has_good_page
        self._limits = plan.limits
        self._hosts, self._discovery, self._notes, self._clock = hosts, discovery, notes, clock
        self._troubled_since: dict[str, float] = {}  # when our own side began to fail a host's requests
        self._closing: dict[str, str] = {}  # hosts that are to be given up, and why

    def transferred(self, fetch: Fetch, exchange: Exchange | Failure | None) -> None:
        host, now = self._hosts[fetch.host], self._clock()
        if isinstance(exchange, Exchange):
            host.pace.ended(sent=fetch.sent, written=exchange.written, answered=exchange.answered)
            self._hosts.free_slot(host, fetch, exchange.address)
            self._answered(host, fetch, exchange)
        else:
            host.pace.ended(sent=fetch.sent, written=fetch.sent, answered=now)
            self._hosts.free_slot(host, fetch, None)
            if exchange and exchange.fault:
                if exchange.fault is not Fault.LOCAL and exchange.cause.reason != Reason.STALE_CONNECTION:
                    host.pace.failed(fetch.sent, now)
                self._failed(host, fetch, exchange)
        self._hosts.update(host)

    def _answered(self, host: Host, fetch: Fetch, exchange: Exchange) -> None:
        status, limits, now = exchange.status, self._limits, self._clock()
        fetch.status = status
        self._troubled_since.pop(host.name, None)
        host.pace.answered(
            status, fetch.sent, now, is_retry=fetch.failures > 0, keeps_alive=exchange.keeps_alive
        )
        if status in BUSY_STATUSES:
            self.obey_retry_after(host, exchange.retry_after)
            self._notes.put("pause", host.name, b"%f" % (host.pace.paused_until - now))
        if fetch.purpose not in _RETRIED_HERE:
            fetch.fault = Fault.GATEWAY if 501 < status < 531 else None
        elif status in _FAULTS or status in limits.retry_statuses:
            retries = limits.retries if status in limits.retry_statuses else 0
            if fetch.purpose is Purpose.ROBOTS and exchange.retry_after > _MAX_ROBOTS_WAIT:
                retries = 0
            elif fetch.purpose is not Purpose.ROBOTS and retries and not limits.own_retries:
                retries += _EXTRA_TRIES.get(status, 0)
            self._count_failure(host, fetch, _FAULTS.get(status), retries)

    def _failed(self, host: Host, fetch: Fetch, failure: Failure) -> None:
        reason, retries, now = failure.cause.reason, self._limits.retries, self._clock()
        if fetch.purpose not in _RETRIED_HERE:
            fetch.fault = Fault.SILENT
        elif failure.fault is Fault.LOCAL:  # never a result, and no try is used up
            host.pace.pause(now + _LOCAL_PAUSE)
            if now - self._troubled_since.setdefault(host.name, now) >= self._limits.outage:
                self._closing[host.name] = f"cannot be reached from here ({failure.cause.detail})"
            fetch.deserves_retry = True
        elif reason == Reason.STALE_CONNECTION:
            self._count_failure(host, fetch, failure.fault, max(retries, fetch.failures + 1))
        elif reason in (
            Reason.TIMEOUT,
            Reason.SLOW_BODY,
        ):
            # A timeout costs so much time that it gets one more try at most.
            self._count_failure(host, fetch, failure.fault, min(retries, 1))
        else:
            self._count_failure(host, fetch, failure.fault, 0 if reason == Reason.CERTIFICATE else retries)

    def _count_failure(self, host: Host, fetch: Fetch, fault: Fault | None, retries: int) -> None:
        fetch.fault = fault
        fetch.failures += 1
        if fetch.purpose is Purpose.PROBE:
            return
        if host.name in self._closing:
            # The resumed run asks for this page last and takes its answer, so that it cannot block the rest.
            fetch.fault, fetch.deserves_retry = None, not fetch.entry.failures
            return
        if fault is Fault.BUSY or fetch.failures > 1:  # it goes behind the host's other pages
            wait = 2 ** (fetch.failures - 1) if fault is Fault.BUSY else _MOMENT
            fetch.not_before = self._clock() + min(wait, MAX_BACKOFF)
            if fetch.purpose is Purpose.ROBOTS:
                host.pace.pause(fetch.not_before)
        fetch.deserves_retry = fetch.failures <= retries and not (host.refusal or fetch.is_last_try)

    def obey_retry_after(self, host: Host, seconds: float) -> None:
        """Pause the host, or give it up if the pause is too long to wait out."""
        host.pace.pause(self._clock() + seconds)
        if host.name in self._discovery.hosts_with_start_page:
            if seconds > PATIENCE_WITH_START_HOST:
                self._closing[host.name] = (
                    f"asks to be left alone for {seconds / 60:,.0f} minutes more (Retry-After)"
                )
        elif seconds > PATIENCE or (host.pace.is_exhausted and not self._has_good_page(host.name)):
            host.refusal = _TOO_BUSY

    def obey_crawl_delay(self, host: Host, seconds: float) -> None:
        host.pace.obey(seconds)
        start_hosts = self._discovery.scope.start_hosts
        if host.name not in start_hosts and seconds > PATIENCE:
            host.refusal = _TOO_BUSY
        elif len(start_hosts) > 1 and seconds > PATIENCE_WITH_START_HOST:
            # To wait for this start host would keep the run of all the others from finishing.
            detail = f"{host.name} asks for {seconds:,.0f} s between requests"
            host.refusal = Cause("excluded", detail, Reason.HOST_LEFT_OUT)

    def take_closing(self) -> dict[str, str]:
        """Return the hosts to give up now, and why: those that would have to be asked again."""
        due = {}
        for name, why in list(self._closing.items()):
            host = self._hosts[name]
            if (
                not host.pace.active
                and (host.has_urgent or not host.in_flight)
                and (host.has_new_work or host.has_retries)
            ):
                due[name] = why
                del self._closing[name]
        return due
