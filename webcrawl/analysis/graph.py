"""One run in memory: its URLs, the edges between them, and the shortest click path to each."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter

from webcrawl.items import Link
from webcrawl.store.database import Database
from webcrawl.store.entries import CHECK, LISTED, SITEMAP
from webcrawl.store.reading import RunReader, Visit
from webcrawl.store.runs import Run, Runs
from webcrawl.urls.scope import Scope

_CLICKS = frozenset({"link", "frame", "refresh"})


class Node:
    """A URL that the run met."""

    __slots__ = ("depth", "followed", "forward", "internal", "page", "parent", "targets", "url", "visit")

    def __init__(self, visit: Visit, internal: bool) -> None:
        self.visit = visit
        self.page = visit.page
        self.url = visit.page.url
        self.internal = internal
        self.targets: Sequence[Node] = ()  # the other end of each of its edges
        self.followed: Sequence[Node] = ()  # of those, the clicks that the crawl would make
        self.forward: Node | None = None  # where it redirects, or did until it had a cookie
        self.depth: int | None = None
        self.parent: Node | None = None

    @property
    def is_sitemap(self) -> bool:
        """A page stays a page, though a sitemap's URL redirects to it."""
        return self.page.reading == "sitemap" or (self.visit.route == SITEMAP and not self.page.has_html)

    @property
    def is_page(self) -> bool:
        """Part of the site, and requested as such: not an asset, a sitemap or an off-site check."""
        return (
            self.internal
            and self.visit.version is not None
            and self.visit.route < CHECK
            and not self.is_sitemap
        )

    @property
    def edges(self) -> list[Link]:
        """Unpacked anew on each use, so that a large graph's link texts are never all in memory."""
        return [] if self.is_sitemap else self.visit.links

    @property
    def chain(self) -> list["Node"]:
        """Itself and each redirect's target. In a loop, the last is one that came before."""
        hops, seen = [self], set()
        while (last := hops[-1]) not in seen and last.page.outcome == "redirect" and last.forward:
            seen.add(last)
            hops.append(last.forward)
        return hops

    @property
    def final(self) -> "Node | None":
        """Where a visitor ends up. None in a loop."""
        if self.page.outcome != "redirect":
            return self
        last = self.chain[-1]
        return None if last.page.outcome == "redirect" and last.forward else last


class Graph:
    def __init__(self, db: Database, run: Run, *, fetched_only: bool = False) -> None:
        """`fetched_only` leaves out the URLs with no answer, which may be most of a large crawl."""
        self.run = run
        start_urls = run.options["start_urls"]
        self.covers = covers = Scope(run.options["scope"], start_urls, Runs(db).start_pages(run.id)).covers
        self._obeys_nofollow = run.options.get("ROBOTSTXT_OBEY", True) and not run.options.get(
            "follow_nofollow"
        )
        visits = RunReader(db, run.id).visits(fetched_only=fetched_only)
        self.nodes = sorted((Node(v, covers(v.page.url)) for v in visits), key=attrgetter("url"))
        self.by_url = {node.url: node for node in self.nodes}
        self.starts = [self.by_url[url] for url in dict.fromkeys(start_urls) if url in self.by_url]
        for node in self.nodes:
            if node.visit.packed_links:
                self._connect(node)
        for node in self.starts:
            node.depth = 0
        # A spider's own start requests, and the page that a login led to, are roots too.
        listed = {link.url for node in self.nodes if node.is_sitemap for link in node.visit.links}
        forwarded = {node.forward for node in self.nodes}
        roots = [
            n for n in self.nodes if n.visit.route == LISTED and n.url not in listed and n not in forwarded
        ]
        for node in roots:
            node.depth = 0
        _spread(self.starts + roots, attrgetter("followed"))
        # What no followed link leads to gets its depth from the other edges.
        others = self._all_but_alternates if run.options.get("alternates") else attrgetter("targets")
        _spread((node for node in self.nodes if node.depth is not None), others)

    @cached_property
    def pages(self) -> list[Node]:
        return [node for node in self.nodes if node.is_page]

    @cached_property
    def inlinks(self) -> Counter[Node]:
        return Counter(chain.from_iterable(node.targets for node in self.nodes))

    def _connect(self, node: Node) -> None:
        find, links = self.by_url.get, node.visit.links
        if not node.is_sitemap:
            node.targets = node.followed = [target for link in links if (target := find(link.url))]
        if node.page.location == node.url:
            node.forward = node
        if any(link.rule is None or link.kind not in _CLICKS or link.nofollow or link.acts for link in links):
            clicks = filter(self._is_followed, links)
            node.followed = [target for link in clicks if (target := find(link.url))]
            redirects = [link.url for link in links if link.kind == "redirect"]
            if redirects and not node.forward:
                node.forward = find(node.page.location if node.page.location in redirects else redirects[0])
        if node.page.nofollow and self._obeys_nofollow:
            node.followed = ()

    def _all_but_alternates(self, node: Node) -> Sequence[Node]:
        """A canonical or hreflang link is no way for a visitor."""
        if node.targets is node.followed or all(target.depth is not None for target in node.targets):
            return node.targets
        return [t for link in node.edges if link.kind != "alternate" and (t := self.by_url.get(link.url))]

    def _is_followed(self, link: Link) -> bool:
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
        return link.rule is not None and link.kind in _CLICKS


def _spread(reached: Iterable[Node], clicks: Callable[[Node], Sequence[Node]]) -> None:
    """Breadth first, and in order of URL, so that the first parent to claim a node is the smallest."""
    levels: defaultdict[int, list[Node]] = defaultdict(list)
    for node in reached:
        levels[node.depth or 0].append(node)
    depth = 0
    while levels:
        level = levels.pop(depth, [])
        _add_redirect_targets(level, depth)
        depth += 1
        for node in sorted(level, key=attrgetter("url")):
            for target in clicks(node):
                if target.depth is None:
                    target.depth, target.parent = depth, node
                    levels[depth].append(target)


def _add_redirect_targets(level: list[Node], depth: int) -> None:
    """A redirect costs no click, so its target joins the level that is being walked."""
    for node in level:
        target = node.forward
        if target is None:
            continue
        if target.depth is None:
            target.depth, target.parent = depth, node
            level.append(target)
        elif target.parent and target.parent.depth == depth and node.url < target.parent.url:
            ancestor: Node | None = node
            while ancestor and ancestor is not target and ancestor.depth == depth:
                ancestor = ancestor.parent
            if ancestor is not target:  # skip a redirect loop: it would make the page its own ancestor
                target.parent = node


def page_parent(node: Node) -> Node | None:
    """The nearest ancestor that is a page of the site. A route may leave the site and come back."""
    parent = node.parent
    while parent and not parent.is_page:
        parent = parent.parent
    return parent
