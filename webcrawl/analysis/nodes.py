"""A run's URLs. A node holds what most questions need, and unpacks the rest when it is asked for."""

from array import array
from collections.abc import Callable, Container, Iterable, Mapping
from functools import cache, lru_cache
from itertools import count
from typing import Any

import msgspec

from webcrawl.analysis.spool import Spool
from webcrawl.items import HTML_TYPES, Link, Outcome, Page, Reason
from webcrawl.store.database import Database
from webcrawl.store.entries import CHECK, SITEMAP, Route
from webcrawl.store.packing import decode_links, expanded, links_to
from webcrawl.store.reading import RunReader, Visit
from webcrawl.store.runs import Run
from webcrawl.store.versions import unpack

_SMALL_RUN = 25_000  # fetched URLs
_IN_MEMORY, _EXPANDED = 20 << 20, 48 << 20  # the most bytes that such a run holds as stored, and expanded
NOTICE_SIZE = 1500  # bytes of text; a longer page that says "not found" is about that error
_NO_TARGETS = array("I")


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
    content_size: int = 0
    text_hash: str = ""
    malformed: msgspec.Raw = msgspec.Raw()
    own_fragments: msgspec.Raw = msgspec.Raw()


_decode_brief = msgspec.msgpack.Decoder(_Brief).decode


class Node(msgspec.Struct, eq=False):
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
    has_own_fragments: bool
    is_short: bool  # as an error page is
    text_key: int  # equal for an equal `text_hash`; 0 if it has none
    has_facts: bool  # not if an older reader read it, or none
    is_sitemap: bool
    is_page: bool  # part of the site, and requested as such: not an asset, a sitemap or an off-site check
    internal: bool
    route: Route
    version: int | None
    checked: int | None
    verdict: str | None
    _packed: "_Packed"
    row: int  # in the order of the store
    number: int  # equal in two graphs that are compared
    target_numbers: "array[int]" = _NO_TARGETS  # the other end of each of its edges
    clicks: int = 0  # how many of those, from the first, are clicks that the crawl would make
    forward: "Node | None" = None  # where it redirects, or did until it had a cookie
    depth: int | None = None
    parent: "Node | None" = None

    def __repr__(self) -> str:
        return f"<Node {self.url}>"

    @property
    def targets(self) -> list["Node"]:
        return self.numbered(self.target_numbers)

    def numbered(self, numbers: Iterable[int]) -> list["Node"]:
        """The nodes of its graph that have these numbers."""
        nodes = self._packed.nodes
        return [node for number in numbers if (node := nodes[number]) is not None]

    @property
    def page(self) -> Page:
        """Without its links and text."""
        return self._packed.page(self)

    @property
    def packed_facts(self) -> bytes:
        return expanded(self._packed.spool[2 * self.row])

    @property
    def packed_links(self) -> bytes:
        return self._packed.links(self.row)

    @property
    def links(self) -> list[Link]:
        """Unpacked anew on each use, so that a large graph's link texts are never all in memory."""
        return decode_links(self.packed_links, Link)

    def links_to(self, urls: Container[str]) -> list[Link]:
        return links_to(self.packed_links, urls)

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

    def __init__(self, *, is_small: bool) -> None:
        self.spool = Spool(_IN_MEMORY if is_small else 0)
        self.milliseconds: list[int | None] = []
        self.unfetched: dict[
            int, tuple[str, Reason]
        ] = {}  # the detail and reason of those that have no facts
        self.nodes: list[Node | None] = []  # by number
        self.page: Callable[[Node], Page] = lru_cache(8)(self._unpack)
        self._links: dict[int, bytes] = {}  # by row, expanded
        self._room = 0  # for more of those, in bytes

    def keep_more(self) -> None:
        """Trades memory for the time of unpacking a page again."""
        self.page, self._room = cache(self._unpack), _EXPANDED

    def links(self, row: int) -> bytes:
        if (packed := self._links.get(row)) is None:
            packed = expanded(self.spool[2 * row + 1])
            if len(packed) < self._room:
                self._links[row], self._room = packed, self._room - len(packed)
        return packed

    def _unpack(self, node: Node) -> Page:
        row = node.row
        why, milliseconds = self.unfetched.get(row), self.milliseconds[row]
        page = (
            unpack(node.url, self.spool[2 * row])
            if why is None
            else Page(node.url, detail=why[0], reason=why[1])
        )
        page.outcome, page.seconds = node.outcome, None if milliseconds is None else milliseconds / 1000
        return page


def read_nodes(
    db: Database, run: Run, covers: Callable[[str], bool], like: Mapping[str, Node], *, fetched_only: bool
) -> list[Node]:
    """`like` are the nodes of a run that this one is compared with. The two share their URLs and numbers."""
    is_small = run.tally.settled <= _SMALL_RUN
    packed, route_of = _Packed(is_small=is_small), cache(Route)
    new_numbers = count(len(like))
    shared = dict[Any, Any]().setdefault  # one object for equal values

    def node(visit: Visit) -> Node:
        brief = _decode_brief(expanded(visit.facts)) if visit.facts else _Brief()
        twin, route = like.get(visit.url), route_of(visit.via, visit.depth)
        url, internal = twin.url if twin else visit.url, covers(visit.url)
        has_html = visit.outcome == "ok" and (brief.content_type in HTML_TYPES or brief.is_xhtml)
        # A page stays a page, though a sitemap's URL redirects to it.
        is_sitemap = brief.reading == "sitemap" or (route == SITEMAP and not has_html)
        row = len(packed.milliseconds)
        packed.spool.append(visit.facts or b"")
        packed.spool.append(visit.links or b"")
        packed.milliseconds.append(visit.milliseconds)
        if not visit.facts:
            packed.unfetched[row] = shared(why := (visit.detail, visit.reason), why)
        return Node(
            url=url,
            outcome=shared(visit.outcome, visit.outcome),
            status=brief.status,
            has_html=has_html,
            location=brief.location,
            nofollow=brief.nofollow,
            noindex=brief.noindex,
            canonical=url if brief.canonical == url else brief.canonical,
            forwards_to=brief.forwards_to,
            has_malformed=bool(brief.malformed),
            has_own_fragments=bool(brief.own_fragments),
            is_short=brief.content_size <= NOTICE_SIZE,
            text_key=hash(brief.text_hash),
            has_facts=brief.size is not None,
            is_sitemap=is_sitemap,
            is_page=internal and visit.version is not None and route < CHECK and not is_sitemap,
            internal=internal,
            route=route,
            version=visit.version,
            checked=shared(visit.checked, visit.checked),
            verdict=shared(visit.verdict, visit.verdict),
            _packed=packed,
            row=row,
            number=twin.number if twin else next(new_numbers),
        )

    nodes = list(map(node, RunReader(db, run.id).visits(fetched_only=fetched_only)))
    packed.nodes = [None] * (len(like) + len(nodes))
    for one in nodes:
        packed.nodes[one.number] = one
    if is_small and packed.spool.is_in_memory:
        packed.keep_more()
    return nodes
