"""PageRank as a visitor meets the site: a link to a redirect is a link to where it ends."""

from collections.abc import Iterable

from webcrawl.analysis.graph import Graph
from webcrawl.analysis.nodes import Node
from webcrawl.analysis.pagerank import PageRanks


def page_ranks(graph: Graph) -> dict[Node, float]:
    """Without the menu, and scaled so that the average page has 1. Redirects and errors have no rank."""
    pages = [node for node in graph.pages if node.outcome == "ok"]
    ends = {node: final for node in graph.nodes if node.outcome == "redirect" and (final := node.final)}

    def targets(node: Node) -> Iterable[Node]:
        is_direct = not ends or ends.keys().isdisjoint(node.targets)
        return node.targets if is_direct else {ends.get(target, target): None for target in node.targets}

    return {node: rank * len(pages) for node, rank in PageRanks(pages, targets).without_menu().items()}
