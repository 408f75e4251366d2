"""Finds the problems of one run. Each is tied to the page that has to be edited."""

import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

import msgspec

from webcrawl.analysis.audit.kinds import KINDS
from webcrawl.analysis.graph import Graph, Node
from webcrawl.items import Link


class Problem(msgspec.Struct, gc=False, rename={"source": "from"}):
    problem: str  # a name in KINDS
    url: str
    source: str | None = None
    text: str = ""
    status: int | None = None
    detail: str = ""
    final_url: str | None = None

    def matches(self, pattern: re.Pattern[str]) -> bool:
        return any(url and pattern.search(url) for url in (self.url, self.final_url))


def refuses_crawlers(node: Node) -> bool:
    return not node.internal and node.page.turns_crawlers_away


def is_broken(node: Node) -> bool:
    return node.page.outcome in ("http_error", "network_error") and not refuses_crawlers(node)


def can_tell_orphans(graph: Graph) -> bool:
    """A page that was not fetched may hold the link that is missing."""
    return not any(node.page.outcome in ("too_deep", "pending") for node in graph.nodes)


def find_problems(graph: Graph) -> list[Problem]:
    problems = [*find_failures(graph), *_orphans(graph), *_duplicates(graph)]
    order = {name: place for place, name in enumerate(KINDS)}
    return sorted(problems, key=lambda p: (order[p.problem], p.url, p.source or ""))


def find_failures(graph: Graph) -> Iterator[Problem]:
    """The problems of links, redirect chains among them."""
    yield from _bad_links(graph)
    if graph.run.options.get("fragments"):
        yield from _broken_fragments(graph)


def _bad_links(graph: Graph) -> Iterator[Problem]:
    faults = {node: found for node in graph.nodes if (found := _faults(node))}
    for node in graph.starts:
        yield from faults.get(node, ())
    for node in graph.nodes:
        if node.is_sitemap or not faults.keys().isdisjoint(node.targets):
            for link in node.visit.links:
                # A redirect's faults are reported for the pages that link to it.
                if link.kind != "redirect" and (target := graph.by_url.get(link.url)):
                    for fault in faults.get(target, ()):
                        yield msgspec.structs.replace(fault, source=node.url, text=link.text)


def _faults(node: Node) -> list[Problem]:
    """What is wrong with any link to this URL."""
    if node.page.outcome not in ("redirect", "http_error", "network_error"):
        return []
    route, final = node.chain, node.final
    hops = " -> ".join(step.url for step in route)
    if final is None:
        return [Problem("redirect_loop", node.url, status=node.page.status, detail=hops)]
    faults, page = [], final.page
    if is_broken(final):
        detail = f"{page.status or ''} {page.detail}".strip()
        detail += "" if final is node else f", after a redirect to {final.url}"
        faults.append(Problem("broken_link", node.url, None, "", page.status, detail, final.url))
    if len(route) > 2:
        faults.append(Problem("redirect_chain", node.url, None, "", page.status, hops, final.url))
    return faults


def _broken_fragments(graph: Graph) -> Iterator[Problem]:
    anchors = {n: set(n.page.anchors) for n in graph.nodes if n.page.has_html and n.page.anchors is not None}
    for node in graph.nodes:
        own = [Link(node.url, text, fragments=(name,)) for name, text in node.page.own_fragments.items()]
        seen: set[str] = set()
        for link in own + node.edges:
            target = graph.by_url.get(link.url) if link.fragments else None
            final = target.final if target else None
            if target is None or final is None or final not in anchors or _replaces_fragment(target):
                continue
            # A page's links to one target share a text, which may be that of another fragment.
            text = link.text if len(set(link.fragments)) == 1 else ""
            for fragment in link.fragments:
                if (
                    not _has_anchor(anchors[final], fragment)
                    and (url := f"{link.url}#{fragment}") not in seen
                ):
                    seen.add(url)
                    detail, status = f"the page has no #{fragment}", final.page.status
                    yield Problem("broken_fragment", url, node.url, text, status, detail, final.url)


def _replaces_fragment(node: Node) -> bool:
    """RFC 9110, 10.2.2: a fragment carries through a redirect, unless the Location has its own."""
    if node.page.outcome != "redirect":
        return False
    return any(link.fragments for step in node.chain[:-1] for link in step.edges)


def _has_anchor(anchors: set[str], fragment: str) -> bool:
    """WHATWG HTML, "select the indicated part". What follows :~: is a directive, not a name."""
    name = fragment.partition(":~:")[0]
    return not name or name in anchors or unquote(name) in anchors or unquote(name).lower() == "top"


def _orphans(graph: Graph) -> Iterator[Problem]:
    unreached = [node for node in graph.pages if node.depth is None and node.page.outcome == "ok"]
    if not unreached or not can_tell_orphans(graph):
        return
    listed_in = {link.url: n.url for n in reversed(graph.nodes) if n.is_sitemap for link in n.visit.links}
    for node in unreached:
        detail = "no click path from a start URL"
        yield Problem("orphan", node.url, listed_in.get(node.url), "", node.page.status, detail)


def _duplicates(graph: Graph) -> Iterator[Problem]:
    alike: defaultdict[str, list[Node]] = defaultdict(list)
    for node in graph.pages:
        if node.page.outcome == "ok" and node.page.text_hash:
            alike[node.page.text_hash].append(node)
    for nodes in alike.values():
        original, *copies = sorted(nodes, key=lambda node: (node.depth is None, node.depth, len(node.url)))
        for node in copies:
            detail = f"the same visible text as {original.url}"
            yield Problem("duplicate", node.url, original.url, "", node.page.status, detail)
