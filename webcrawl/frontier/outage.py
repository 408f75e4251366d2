"""Tells a broken page from a start host that has stopped answering.

A failure there is believed only once the host has answered something sent after it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from time import monotonic

from scrapy.http import Response

from webcrawl.extract.failures import SlowBodyError, read_failure
from webcrawl.frontier.rota import Host, Rota
from webcrawl.frontier.tickets import OwnRequest, PageRequest, own_meta
from webcrawl.urls.hosts import host_of, origin_of

_BLOCK = "outage"
_MANY = 5  # URLs that fail in a row before nothing more is asked
_MAX_PARDONS = 3
_PROBE_GAP = 2.0


class Sign(Enum):
    """What a failure says about the whole host."""

    FAINT = auto()  # a 500, or a body that stalls: mostly the page's own fault
    BUSY = auto()
    SILENT = auto()
    GATEWAY = auto()  # a proxy cannot reach the site


_SIGNS = {500: Sign.FAINT, 429: Sign.BUSY, 503: Sign.BUSY} | dict.fromkeys(
    (502, 504, 520, 521, 522, 523, 524, 525, 526, 530), Sign.GATEWAY
)


def sign_of(answer: Response | Exception | None) -> Sign | None:
    if isinstance(answer, Response):
        return _SIGNS.get(answer.status)
    return (
        Sign.FAINT
        if isinstance(answer, SlowBodyError)
        else Sign.SILENT
        if read_failure(answer).may_pass
        else None
    )


@dataclass
class _Spell:
    """An unbroken series of failures."""

    began: float
    last: float = 0.0
    urls: set[str] = field(default_factory=set)
    signs: set[Sign] = field(default_factory=set)
    doubts: list[PageRequest] = field(default_factory=list)
    waiters: list[Callable[[bool], None]] = field(default_factory=list)
    is_probing: bool = False
    has_tried_robots: bool = False
    is_proven: bool = False  # the start page fails too

    @property
    def is_faint(self) -> bool:
        return self.signs <= {Sign.FAINT}


class OutageWatch:
    def __init__(self, rota: Rota, timeout: float, give_up: Callable[[Host, str], None]) -> None:
        self._rota = rota
        self._timeout = timeout
        self._give_up = give_up
        self._spells: dict[str, _Spell] = {}
        self.start_pages: dict[str, str] = {}  # by host
        self.closed: set[Host] = set()  # those that ask for a longer wait than the crawl will make

    def __bool__(self) -> bool:
        return bool(self._spells)

    @property
    def is_waiting(self) -> bool:
        return any(spell.is_proven for spell in self._spells.values())

    def watches(self, url: str) -> bool:
        return host_of(url) in self.start_pages

    def failed(self, url: str, sign: Sign) -> None:
        if self.watches(url):
            spell = self._spells.setdefault(host_of(url), _Spell(monotonic()))
            spell.last = monotonic()
            spell.urls.add(url)
            spell.signs.add(sign)

    def doubt(self, request: PageRequest) -> None:
        """Hold back a request whose ticket has its last failure for an answer."""
        now = monotonic()
        self._spells.setdefault(host_of(request.url), _Spell(now, now)).doubts.append(request)

    def when_alive(self, url: str, then: Callable[[bool], None]) -> None:
        """`then` is told whether the host had really been down."""
        self.failed(url, Sign.SILENT)
        self._spells[host_of(url)].waiters.append(then)

    def answered(self, url: str, sent: float) -> None:
        spell = self._spells.get(host_of(url))
        if spell and sent >= spell.last:
            self._end(host_of(url))

    def _end(self, name: str) -> None:
        spell = self._spells.pop(name)
        for request in spell.doubts:
            is_faint = sign_of(request.ticket.answer) is Sign.FAINT
            pardons = _MAX_PARDONS if spell.is_proven else len(spell.urls) > 1 and not is_faint
            if request.ticket.pardons < pardons:
                request.ticket.pardons += 1
                request.ticket.answer = None  # one more try, on a host that is known to be alive
                self._rota.add(request)
            else:
                self._rota.answered.append(request)
        for then in spell.waiters:
            then(spell.is_proven)
        self._rota.unblock(self._rota.host(name), _BLOCK)

    def forget(self) -> None:
        self._spells.clear()

    def tick(self, *, is_held_up: bool) -> None:
        """`is_held_up` says that no other page will be sent, whatever waits."""
        for host in self.closed:
            if not host.pace.active and (host.has_work or host.name in self._spells):
                self._spells.pop(host.name, None)
                self._give_up(host, "asks to be left alone for over 10 minutes (Retry-After)")
        now = monotonic()
        for name, spell in list(self._spells.items()):
            host = self._rota.host(name)
            is_idle = not host.pace.active and not host.requests and (is_held_up or not host.has_work)
            if spell.is_probing:
                continue
            if spell.is_proven and spell.last - spell.began >= self._timeout:
                del self._spells[name]
                self._give_up(host, "stopped answering")
            elif self._is_suspect(spell, now) or (is_idle and spell.doubts and not spell.is_faint):
                self._probe(host, spell, now)
            elif is_idle:
                self._end(name)

    def _is_suspect(self, spell: _Spell, now: float) -> bool:
        is_long = len(spell.urls) > 1 + spell.is_faint and now - spell.began > self._timeout / 2
        return (
            bool(spell.waiters)
            or spell.has_tried_robots
            or spell.is_proven
            or is_long
            or len(spell.urls) >= _MANY
        )

    def _probe(self, host: Host, spell: _Spell, now: float) -> None:
        def ended(result: object) -> None:
            spell.is_probing = False
            if isinstance(result, Response) and not sign_of(result):
                if url == start_page and not spell.is_proven:  # so the fault is the pages' own
                    spell.urls.clear()
                    host.pace.recover()
                self.answered(url, monotonic())
            else:
                # robots.txt may always answer with an error, so only silence there is proof.
                spell.is_proven |= url == start_page or not isinstance(result, Response)
                spell.has_tried_robots |= isinstance(result, Response)
                spell.last = monotonic()

        # The start page is asked for again only if a proxy might serve robots.txt for a site that is gone.
        is_mild = spell.signs == {Sign.SILENT} or (
            Sign.GATEWAY not in spell.signs and len(spell.urls) < _MANY
        )
        start_page = self.start_pages[host.name]
        asks_robots = is_mild and not spell.is_faint and not spell.has_tried_robots
        url = origin_of(start_page) + "/robots.txt" if asks_robots else start_page
        spell.is_probing = True
        host.pace.pause(now + _PROBE_GAP * spell.is_proven)
        self._rota.block(host, _BLOCK)
        self._rota.add(OwnRequest(url, ended, errback=ended, meta=own_meta(), dont_filter=True), urgent=True)
