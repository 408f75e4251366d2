"""Loads a run's graph: `nodes`, `edges`, and in `listed` what its sitemaps name."""

from array import array
from collections.abc import Iterator
from operator import attrgetter

import msgspec

from webcrawl.analysis.tables.depths import NONE, Paths
from webcrawl.analysis.tables.nodes import Node, node_of
from webcrawl.items import Link, Page, Reason
from webcrawl.output.duck import Duck, Spool, batched
from webcrawl.output.table import Table
from webcrawl.policies.robots import Rules
from webcrawl.store.database import Database
from webcrawl.store.entries import Via
from webcrawl.store.reading import RunReader, Visit
from webcrawl.store.runs import Run, Runs
from webcrawl.store.verdicts import Verdicts
from webcrawl.urls.aliases import aliases_of
from webcrawl.urls.hosts import origin_of
from webcrawl.urls.queries import pairs_of

CLICKS = ("link", "frame", "refresh")
_url_of = attrgetter("url")


class _Edge(msgspec.Struct, omit_defaults=True, gc=False, rename={"source": "s", "target": "t", "text": "x"}):
    """Short keys save a third of the JSON."""

    source: int
    target: int
    text: str = ""
    kind: str = "link"
    nofollow: bool = False
    position: str = "content"
    purpose: str = ""
    fragments: dict[str, str] | None = None  # with the text of the link to each


class _Listed(msgspec.Struct, gc=False):
    source: int
    target: int | None  # the run need not have met it
    url: str
    kind: str


class _Place(msgspec.Struct, omit_defaults=True, gc=False):
    """The columns of a node that depend on other nodes."""

    depth: int | None
    parent: int | None
    inlinks: int
    outlinks: int
    final: int | None  # where a visitor ends up; None in a loop
    # A redirect's own node and each target. In a loop, the last is one that came before.
    chain: list[int] | None
    forward: int | None  # where it redirects, or did until it had a cookie
    start: int | None  # its place among the start URLs


class _Numbers(dict[str, int]):
    """A target that has no row yet, as in a shared crawl that goes on, gets the next number."""

    def __missing__(self, url: str) -> int:
        return self.setdefault(url, len(self))


class GraphLoader:
    def __init__(self, duck: Duck, db: Database, run: Run) -> None:
        self._duck, self._options = duck, run.options
        self._reader, self._covers = RunReader(db, run.id), Runs(db).scope(run).covers
        self._obeys_nofollow = run.options.get("ROBOTSTXT_OBEY", True) and not run.options.get(
            "follow_nofollow"
        )
        self._nodes, self._listed = Spool(duck, Node), Spool(duck, _Listed)
        self._verdicts = Verdicts(db, run, self._covers)
        self._numbers = _Numbers()
        self._robots = {
            origin: Rules(body, "googlebot") for origin, body in Runs(db).robots_files(run.id).items()
        }
        # Each node's targets in a row: from its start come the clicks that the crawl would make, then the others.
        self._targets, self._starts, self._clicks = array("I"), array("Q", [0]), array("I")
        self._outlinks = array("I")
        self._forwards: dict[int, int] = {}
        self._redirects: set[int] = set()
        self._aliases: dict[int, list[int]] = {}  # URLs that were crawled under another of their names
        self._cuts: set[int] = set()  # where a chain of redirects grew too long
        self._roots: set[int] = set()  # a spider's own start requests, and the page that a login led to
        self._in_sitemaps: set[int | None] = set()

    def load(self, catalog: str) -> None:
        duck, cursor = self._duck, self._duck.cursor()
        edges = duck.pieces(_Edge, self._read())
        Table(duck, cursor, _Edge.__struct_fields__, edges).store_as(f"{catalog}.edges")
        inlinks = array("I", [0]) * len(self._numbers)
        for target, count in Table(
            duck, cursor, (), [f"SELECT target, count(*) FROM {catalog}.edges GROUP BY 1"]
        ).rows():
            inlinks[target] = count
        places = Spool(duck, _Place)
        for batch in batched(self._places(inlinks)):
            places.add(batch)
        cursor.execute(
            f"CREATE TABLE {catalog}.nodes AS FROM ({self._nodes.query()}) POSITIONAL JOIN ({places.query()})"
        )
        cursor.execute(f"CREATE TABLE {catalog}.listed AS {self._listed.query()}")
        for spool in (self._nodes, self._listed, places):
            spool.remove()

    def _read(self) -> Iterator[list[_Edge]]:
        urls, ids = self._reader.urls()
        self._numbers.update(zip(urls, range(len(urls)), strict=True))
        for number, visit in enumerate(self._reader.visits(ids)):
            yield self._add(number, visit, visit.page(urls[number]))
        for number, url in enumerate(list(self._numbers)[len(urls) :], len(urls)):
            yield self._add(number, Visit(0, "pending", Via.UNREACHED), Page(url, "pending"))

    def _add(self, number: int, visit: Visit, page: Page) -> list[_Edge]:
        numbers, robots = self._numbers, self._robots.get(origin_of(page.url))
        node = node_of(number, visit, page, self._verdicts, robots, internal=self._covers(page.url))
        self._nodes.add([node])
        if (visit.via, visit.depth) == (Via.LINK, 0):
            self._roots.add(number)
        if page.outcome == "redirect":
            self._redirects.add(number)
        if page.reason == Reason.REDIRECT_CHAIN:
            self._cuts.add(number)
        if page.reason == Reason.ALIAS:
            self._aliases[number] = [numbers[url] for url in aliases_of(page.url) if url in numbers]
        if page.location == page.url:
            self._forwards[number] = number
        links = [] if node.is_sitemap else page.links
        if node.is_sitemap:
            listed = [_Listed(number, numbers.get(link.url), link.url, link.kind) for link in page.links]
            self._listed.add(listed)
            self._in_sitemaps.update(one.target for one in listed)
        targets = list(map(numbers.__getitem__, map(_url_of, links)))
        # Most pages have only plain links, which need no sorting.
        if not [e for e in page.links if e.kind != "link" or e.nofollow or e.acts or e.rule is None]:
            self._add_ways(page, targets, [])
        else:
            self._sort_ways(number, page, list(zip(links, targets, strict=True)))
        self._outlinks.append(len(links))
        fragments = self._fragments_of
        return [
            _Edge(
                number,
                to,
                e.text,
                e.kind,
                e.nofollow,
                e.position,
                e.purpose,
                fragments(e) if e.fragments else None,
            )
            for e, to in zip(links, targets, strict=True)
        ]

    def _fragments_of(self, link: Link) -> dict[str, str]:
        """A parameter that the user has had dropped may have chosen the part of the page that has the id."""
        fragments = link.texts_by_fragment
        if dropped := self._options.get("drop_params"):
            for one in link.occurrences:
                address, _, fragment = one.href.partition("#")
                if any(name in dropped or "*" in dropped for name, _ in pairs_of(address)):
                    fragments.pop(fragment, None)
        return fragments

    def _sort_ways(self, number: int, page: Page, links: list[tuple[Link, int]]) -> None:
        """A canonical or hreflang link is no way for a visitor."""
        clicks = [to for link, to in links if self._is_click(link)]
        others = [to for link, to in links if link.kind != "alternate" and not self._is_click(link)]
        self._add_ways(page, clicks, others)
        if redirects := [
            link.url for link in page.links if link.kind == "redirect" and link.url in self._numbers
        ]:
            target = page.location if page.location in redirects else redirects[0]
            self._forwards.setdefault(number, self._numbers[target])

    def _add_ways(self, page: Page, clicks: list[int], others: list[int]) -> None:
        self._targets.fromlist(clicks + others)
        self._starts.append(len(self._targets))
        self._clicks.append(0 if page.nofollow and self._obeys_nofollow else len(clicks))

    def _is_click(self, link: Link) -> bool:
        if link.kind not in CLICKS or link.rule is None or (link.acts and not self._options.get("actions")):
            return False
        # A run from before follow_nofollow existed followed such links.
        return not (
            link.nofollow and "?" in link.url and self._obeys_nofollow and "follow_nofollow" in self._options
        )

    def _places(self, inlinks: "array[int]") -> Iterator[_Place]:
        numbers, targets, starts, clicks = self._numbers, self._targets, self._starts, self._clicks
        start_urls = [url for url in dict.fromkeys(self._options["start_urls"]) if url in numbers]
        start_places = {numbers[url]: place for place, url in enumerate(start_urls)}
        for alias, others in self._aliases.items():
            self._forwards[alias] = next((other for other in others if other not in self._aliases), alias)
        roots = self._roots - self._in_sitemaps - set(self._forwards.values())
        numbers.clear()
        paths = Paths(len(inlinks), [*start_places, *roots], self._forwards)
        paths.spread(lambda node: targets[starts[node] : starts[node] + clicks[node]])
        # What no followed link leads to gets its depth from the other edges.
        paths.spread(lambda node: targets[starts[node] : starts[node + 1]])
        for node, (depth, parent) in enumerate(zip(paths.depths, paths.parents, strict=True)):
            asked = self._forwards[node] if node in self._aliases else node
            chain = self._chain(asked) if asked in self._redirects else None
            last = chain[-1] if chain else asked
            is_endless = (last in self._redirects and last in self._forwards) or (
                last != node and last in self._cuts
            )
            yield _Place(
                depth=None if depth == NONE else depth,
                parent=None if parent == NONE else parent,
                inlinks=inlinks[node],
                outlinks=self._outlinks[node],
                final=None if is_endless else last,
                chain=chain if asked == node else None,
                forward=self._forwards.get(node),
                start=start_places.get(node),
            )

    def _chain(self, node: int) -> list[int]:
        hops, seen = [node], set()
        while (last := hops[-1]) not in seen and last in self._redirects and last in self._forwards:
            seen.add(last)
            hops.append(self._forwards[last])
        return hops
