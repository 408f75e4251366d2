"""A run's URLs. A node holds what most questions need, and unpacks the rest when it is asked for."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import msgspec

from webcrawl.analysis.spool import Spool
from webcrawl.items import HTML_TYPES, Link, Outcome, Page
from webcrawl.store.entries import CHECK, SITEMAP, Route
from webcrawl.store.reading import RunReader, Visit
from webcrawl.store.versions import expanded, unpack, unpack_links

_ALL_UNPACKED = 25_000  # nodes; the pages of a larger run are unpacked anew on each use


class _Brief(msgspec.Struct, gc=False):
    """The few of a page's facts that its node holds."""

    status: int | None = None
    content_type: str = ""
    is_xhtml: bool = False
    reading: str = ""
    location: str = ""
    nofollow: bool = False
    noindex: bool = False
    canonical: str = ""
    forwards_to: str = ""
    size: int | None = None
    malformed: msgspec.Raw = msgspec.Raw()


_decode_brief = msgspec.msgpack.Decoder(_Brief).decode


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """A URL that the run met. The fields that a Page has too are the page's."""

    url: str
    outcome: Outcome
    status: int | None
    has_html: bool
    location: str
    nofollow: bool
    noindex: bool
    canonical: str
    forwards_to: str
    has_malformed: bool
    has_facts: bool  # not if an older reader read it, or none
    is_sitemap: bool
    is_page: bool  # part of the site, and requested as such: not an asset, a sitemap or an off-site check
    internal: bool
    route: Route
    version: int | None
    checked: int | None
    verdict: str | None
    _packed: "_Packed"
    _index: int
    targets: tuple["Node", ...] = ()  # the other end of each of its edges
    clicks: int = 0  # how many of those, from the first, are clicks that the crawl would make
    forward: "Node | None" = None  # where it redirects, or did until it had a cookie
    depth: int | None = None
    parent: "Node | None" = None

    @property
    def page(self) -> Page:
        """Without its links and text."""
        return self._packed.page(self._index, self.url, self.outcome)

    @property
    def links(self) -> list[Link]:
        """Unpacked anew on each use, so that a large graph's link texts are never all in memory."""
        return unpack_links(self._packed.spool[self._index + 1])

    @property
    def edges(self) -> list[Link]:
        return [] if self.is_sitemap else self.links

    @property
    def chain(self) -> list["Node"]:
        """Itself and each redirect's target. In a loop, the last is one that came before."""
        hops, seen = [self], set()
        while (last := hops[-1]) not in seen and last.outcome == "redirect" and last.forward:
            seen.add(last)
            hops.append(last.forward)
        return hops

    @property
    def final(self) -> "Node | None":
        """Where a visitor ends up. None in a loop."""
        if self.outcome != "redirect":
            return self
        last = self.chain[-1]
        return None if last.outcome == "redirect" and last.forward else last


class _Packed:
    """Each node has two places in the spool: its facts and its links."""

    def __init__(self) -> None:
        self.spool = Spool()
        self.milliseconds: list[int | None] = []
        self.unfetched: dict[int, str] = {}  # the detail of those that have no facts
        self.page: Callable[[int, str, Outcome], Page] = self.unpack

    def unpack(self, index: int, url: str, outcome: Outcome) -> Page:
        page = (
            Page(url, detail=self.unfetched[index])
            if index in self.unfetched
            else unpack(url, self.spool[index])
        )
        milliseconds = self.milliseconds[index // 2]
        page.outcome, page.seconds = outcome, None if milliseconds is None else milliseconds / 1000
        return page


def read_nodes(reader: RunReader, covers: Callable[[str], bool], *, fetched_only: bool) -> list[Node]:
    packed, route_of = _Packed(), cache(Route)
    shared = dict[Any, Any]().setdefault  # one object for equal values

    def node(visit: Visit) -> Node:
        brief = _decode_brief(expanded(visit.facts)) if visit.facts else _Brief()
        # Two runs that are compared share their URLs.
        url, route, internal = sys.intern(visit.url), route_of(visit.via, visit.depth), covers(visit.url)
        has_html = visit.outcome == "ok" and (brief.content_type in HTML_TYPES or brief.is_xhtml)
        # A page stays a page, though a sitemap's URL redirects to it.
        is_sitemap = brief.reading == "sitemap" or (route == SITEMAP and not has_html)
        index = packed.spool.append(visit.facts or b"")
        packed.spool.append(visit.links or b"")
        packed.milliseconds.append(visit.milliseconds)
        if not visit.facts:
            packed.unfetched[index] = sys.intern(visit.detail)
        return Node(
            url=url,
            outcome=shared(visit.outcome, visit.outcome),
            status=brief.status,
            has_html=has_html,
            location=brief.location,
            nofollow=brief.nofollow,
            noindex=brief.noindex,
            canonical=sys.intern(brief.canonical),
            forwards_to=brief.forwards_to,
            has_malformed=bool(brief.malformed),
            has_facts=brief.size is not None,
            is_sitemap=is_sitemap,
            is_page=internal and visit.version is not None and route < CHECK and not is_sitemap,
            internal=internal,
            route=route,
            version=visit.version,
            checked=shared(visit.checked, visit.checked),
            verdict=shared(visit.verdict, visit.verdict),
            _packed=packed,
            _index=index,
        )

    nodes = list(map(node, reader.visits(fetched_only=fetched_only)))
    packed.page = lru_cache(None if len(nodes) <= _ALL_UNPACKED else 8)(packed.unpack)
    return nodes
