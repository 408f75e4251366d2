"""PageRank as a visitor meets the site: a link to a redirect is a link to where it ends."""

from webcrawl.analysis.graph import Graph
from webcrawl.analysis.nodes import Node
from webcrawl.analysis.pagerank import PageRanks


def page_ranks(graph: Graph) -> dict[Node, float]:
    """Without the menu, and scaled so that the average page has 1. Redirects and errors have no rank."""
    pages = [node for node in graph.pages if node.outcome == "ok"]
    ends = {node: final for node in graph.nodes if node.outcome == "redirect" and (final := node.final)}
    return {node: rank * len(pages) for node, rank in PageRanks(graph, pages, ends).without_menu().items()}
