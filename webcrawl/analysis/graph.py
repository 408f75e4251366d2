"""One run in memory: its URLs, the edges between them, and the shortest click path to each."""

from array import array
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import chain
from operator import attrgetter

import msgspec

from webcrawl.analysis.depths import spread
from webcrawl.analysis.nodes import Node, read_nodes
from webcrawl.store.database import Database
from webcrawl.store.entries import LISTED
from webcrawl.store.packing import decode_links, plain_targets
from webcrawl.store.runs import Run, Runs

_CLICKS = frozenset({"link", "frame", "refresh"})
_FOLLOWING = ("ROBOTSTXT_OBEY", "follow_nofollow", "actions")  # the options that decide what is a click


class _Step(msgspec.Struct, gc=False):
    """What decides whether a link is a click."""

    url: str
    kind: str = "link"
    nofollow: bool = False
    acts: str = ""
    rule: int | None = 0


class Graph:
    def __init__(
        self, db: Database, run: Run, *, fetched_only: bool = False, like: "Graph | None" = None
    ) -> None:
        """`fetched_only` leaves out the URLs with no answer, which may be most of a large crawl.

        `like` is a run that this one is compared with. What they have in common is read and held once.
        """
        self.run = run
        start_urls = run.options["start_urls"]
        self.covers = covers = Runs(db).scope(run).covers
        options = run.options
        self._obeys_nofollow = options.get("ROBOTSTXT_OBEY", True) and not options.get("follow_nofollow")
        self._has_assets = options.get("assets")  # then hardly a page has only ordinary links
        self.nodes = read_nodes(db, run, covers, like.by_url if like else {}, fetched_only=fetched_only)
        self.numbers = len(self.nodes) + (len(like.nodes) if like else 0)  # no node's is as high
        self.by_url: dict[str, Node] = {node.url: node for node in self.nodes}
        self.starts = [self.by_url[url] for url in dict.fromkeys(start_urls) if url in self.by_url]
        self.unshareable: set[Node] = set()  # their edges depend on more than their version
        self._connect_all(like)
        self.nodes.sort(key=attrgetter("url"))
        self._set_depths()

    @cached_property
    def pages(self) -> list[Node]:
        return [node for node in self.nodes if node.is_page]

    def inlinks(self, node: Node) -> int:
        return self._inlinks[node.number]

    @cached_property
    def _inlinks(self) -> list[int]:
        counts = [0] * self.numbers
        for number in chain.from_iterable(node.target_numbers for node in self.nodes):
            counts[number] += 1
        return counts

    def _connect_all(self, like: "Graph | None") -> None:
        is_alike = like and all(
            like.run.options.get(name) == self.run.options.get(name) for name in _FOLLOWING
        )
        twins, unshareable = (like.by_url, like.unshareable) if like and is_alike else ({}, set())
        numbers = {node.url: node.number for node in self.nodes}
        for node in self.nodes:  # in the spool's order
            twin = twins.get(node.url)
            if (
                twin
                and twin.version == node.version
                and twin not in unshareable
                and twin.is_sitemap == node.is_sitemap
            ):
                node.target_numbers, node.clicks = twin.target_numbers, twin.clicks
            elif node.version is not None:
                self._connect(node, numbers)

    def _connect(self, node: Node, numbers: Mapping[str, int]) -> None:
        packed = node.packed_links
        others: list[_Step] = []
        redirects: list[str] = []
        if self._has_assets or (followed := plain_targets(packed)) is None:
            followed = []
            for link in decode_links(packed, _Step):
                is_plain = link.kind == "link" and not (link.nofollow or link.acts or link.rule is None)
                if is_plain or (link.kind in _CLICKS and self._is_followed(link)):
                    followed.append(link.url)
                else:
                    others.append(link)
            redirects = [link.url for link in others if link.kind == "redirect"]
        if node.location == node.url:
            node.forward = node
        elif redirects:
            node.forward = self.by_url.get(node.location if node.location in redirects else redirects[0])
        targets = _numbers_of(followed, numbers)
        clicks = len(targets)
        if others:
            targets += _numbers_of([link.url for link in others], numbers)
        if node.location or redirects or len(targets) < len(followed) + len(others):
            self.unshareable.add(node)
        if not node.is_sitemap:
            node.target_numbers = targets
            node.clicks = 0 if node.nofollow and self._obeys_nofollow else clicks

    def _set_depths(self) -> None:
        # A spider's own start requests, and the page that a login led to, are roots too.
        listed = {link.url for node in self.nodes if node.is_sitemap for link in node.links}
        forwarded = {node.forward for node in self.nodes}
        roots = [n for n in self.nodes if n.route == LISTED and n.url not in listed and n not in forwarded]
        for node in self.starts + roots:
            node.depth = 0
        self._spread(lambda node: node.target_numbers[: node.clicks])
        # What no followed link leads to gets its depth from the other edges.
        self._spread(
            attrgetter("target_numbers"), without_alternates=bool(self.run.options.get("alternates"))
        )

    def _spread(self, targets: Callable[[Node], Iterable[int]], *, without_alternates: bool = False) -> None:
        """From the nodes that have a depth. A canonical or hreflang link is no way for a visitor."""
        unmet = {node.number for node in self.nodes if node.depth is None}

        def newly_met(node: Node) -> list[Node]:
            if not (unmet and (found := unmet.intersection(targets(node)))):
                return []
            met = node.numbered(found)
            if without_alternates:
                ways = {link.url for link in node.edges if link.kind != "alternate"}
                met = [target for target in met if target.url in ways]
            unmet.difference_update([target.number for target in met])
            return met

        if unmet:
            spread((node for node in self.nodes if node.depth is not None), newly_met)

    def _is_followed(self, link: _Step) -> bool:
        if link.acts and not self.run.options.get("actions"):
            return False
        # A run from before follow_nofollow existed followed such links.
        if (
            link.nofollow
            and "?" in link.url
            and self._obeys_nofollow
            and "follow_nofollow" in self.run.options
        ):
            return False
        return link.rule is not None


def _numbers_of(urls: list[str], numbers: Mapping[str, int]) -> "array[int]":
    try:
        return array("I", [*map(numbers.__getitem__, urls)])
    except KeyError:  # the graph leaves some out
        return array("I", [numbers[url] for url in urls if url in numbers])


def page_parent(node: Node) -> Node | None:
    """The nearest ancestor that is a page of the site. A route may leave the site and come back."""
    parent = node.parent
    while parent and not parent.is_page:
        parent = parent.parent
    return parent
