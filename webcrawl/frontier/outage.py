"""Tells a broken page from a start host that has stopped answering.

A failure there is believed only once the host has answered something sent after it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

from scrapy.http import Response

from webcrawl.frontier.rota import Host, Rota
from webcrawl.frontier.tickets import OwnRequest, PageRequest, own_meta
from webcrawl.urls.hosts import host_of, origin_of

UNAVAILABLE = frozenset({429, 502, 503, 504})

_BLOCK = "outage"
_MANY = 5  # URLs that fail in a row before nothing more is asked
_MAX_PARDONS = 3
_PROBE_GAP = 2.0


@dataclass
class _Spell:
    """An unbroken series of failures."""

    began: float
    last: float = 0.0
    urls: set[str] = field(default_factory=set)
    doubts: list[PageRequest] = field(default_factory=list)
    has_server: bool = False  # something still answers with errors, as a proxy does
    is_probing: bool = False
    is_proven: bool = False  # a probe failed too


class OutageWatch:
    def __init__(self, rota: Rota, timeout: float, give_up: Callable[[Host], None]) -> None:
        self._rota = rota
        self._timeout = timeout
        self._give_up = give_up
        self._spells: dict[str, _Spell] = {}
        self.start_pages: dict[str, str] = {}  # by host

    def __bool__(self) -> bool:
        return bool(self._spells)

    @property
    def is_waiting(self) -> bool:
        return any(spell.is_proven for spell in self._spells.values())

    def watches(self, url: str) -> bool:
        return host_of(url) in self.start_pages

    def failed(self, url: str, *, has_server: bool) -> None:
        if self.watches(url):
            spell = self._spells.setdefault(host_of(url), _Spell(monotonic()))
            spell.last, spell.has_server = monotonic(), has_server
            spell.urls.add(url)

    def doubt(self, request: PageRequest) -> None:
        """Hold back a request whose ticket has its last failure for an answer."""
        now = monotonic()
        self._spells.setdefault(host_of(request.url), _Spell(now, now)).doubts.append(request)

    def answered(self, url: str, sent: float) -> None:
        spell = self._spells.get(host_of(url))
        if spell is None or sent < spell.last:
            return
        del self._spells[host_of(url)]
        for request in spell.doubts:
            ticket = request.ticket
            if ticket.pardons < (_MAX_PARDONS if spell.is_proven else len(spell.urls) > 1):
                ticket.pardons += 1
                ticket.answer = None  # one more try, on a host that is known to be alive
            self._rota.add(request)
        self._rota.unblock(self._rota.host(host_of(url)), _BLOCK)

    def give_up(self, host: Host) -> None:
        self._spells.pop(host.name, None)
        self._give_up(host)

    def forget(self) -> None:
        self._spells.clear()

    def tick(self, *, is_held_up: bool) -> None:
        """`is_held_up` says that no other page will be sent, whatever waits."""
        now = monotonic()
        for name, spell in list(self._spells.items()):
            host = self._rota.host(name)
            is_idle = not host.pace.active and not host.requests and (is_held_up or not host.has_work)
            if spell.is_probing:
                continue
            if spell.is_proven and spell.last - spell.began >= self._timeout:
                self.give_up(host)
            elif spell.is_proven or self._is_suspect(spell, now) or (is_idle and spell.doubts):
                self._probe(host, spell, now)
            elif is_idle:
                del self._spells[name]

    def _is_suspect(self, spell: _Spell, now: float) -> bool:
        return len(spell.urls) >= _MANY or (len(spell.urls) > 1 and now - spell.began > self._timeout / 2)

    def _probe(self, host: Host, spell: _Spell, now: float) -> None:
        def ended(result: object) -> None:
            spell.is_probing = False
            if isinstance(result, Response) and result.status not in UNAVAILABLE:
                self.answered(url, monotonic())
            else:
                spell.is_proven, spell.last = True, monotonic()

        start_page = self.start_pages[host.name]
        # A proxy may still serve robots.txt when the site behind it is gone.
        is_site_gone = spell.has_server and len(spell.urls) >= _MANY
        url = start_page if is_site_gone else origin_of(start_page) + "/robots.txt"
        spell.is_probing = True
        host.pace.pause(now + _PROBE_GAP * spell.is_proven)
        self._rota.block(host, _BLOCK)
        self._rota.add(OwnRequest(url, ended, errback=ended, meta=own_meta(), dont_filter=True), urgent=True)
