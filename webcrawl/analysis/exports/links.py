"""Every edge, sorted by its two ends."""

from collections.abc import Iterator
from operator import attrgetter

from webcrawl.analysis.graph import Graph
from webcrawl.analysis.output import Output
from webcrawl.analysis.tables import write_lines, write_table
from webcrawl.items import Link, distinct
from webcrawl.output.rows import Edge, link_line

_Answer = tuple[bool, int | None]  # whether a URL is internal, and its status


class LinkRow(Edge, gc=False):
    to_status: int | None
    depth: int | None  # of the page that carries it
    position: str | None  # None if an older reader read that page, or it is a redirect


def export_links(graph: Graph, output: Output, *, resolve_redirects: bool = False) -> None:
    rows = link_rows(graph, resolve_redirects=resolve_redirects)
    if output.format == "txt":
        write_lines(output, (row.link for row in rows))
    else:
        write_table(output, LinkRow, rows)


def link_rows(graph: Graph, *, resolve_redirects: bool = False) -> Iterator[LinkRow]:
    shared = dict[_Answer, _Answer]().setdefault  # one object for equal answers
    answers = {node.url: shared(answer := (node.internal, node.status), answer) for node in graph.nodes}
    last_targets = _last_targets(graph) if resolve_redirects else {}
    for node in graph.nodes:
        links = _resolved(node.edges, last_targets) if last_targets else node.edges
        links.sort(key=attrgetter("url"))
        url, depth, start = node.url, node.depth, link_line(node.url, "")
        for e in links:
            internal, status = answers.get(to := e.url) or (graph.covers(to), None)
            position = e.position if node.has_facts else None
            yield LinkRow(url, to, e.kind, e.text, internal, e.nofollow, start + to, status, depth, position)


def _last_targets(graph: Graph) -> dict[str, str]:
    """A loop has none. The last target may be a URL that was never requested, and so not in the graph."""
    return {
        node.url: final.location or final.url if final.outcome == "redirect" else final.url
        for node in graph.nodes
        if node.outcome == "redirect" and (final := node.final)
    }


def _resolved(links: list[Link], last_targets: dict[str, str]) -> list[Link]:
    """Links that now share a target merge as a page's repeated links do."""
    for link in links:
        link.url = last_targets.get(link.url, link.url)
    return distinct(links)
