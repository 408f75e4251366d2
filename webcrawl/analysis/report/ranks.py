"""PageRank as a visitor meets the site: a link to a redirect is a link to where it ends."""

from copy import copy

from webcrawl.analysis.graph import Graph, Node
from webcrawl.analysis.pagerank import PageRanks


def page_ranks(graph: Graph) -> dict[Node, float]:
    """Without the menu, and scaled so that the average page has 1. Redirects and errors have no rank."""
    twins = {node: copy(node) for node in graph.pages if node.page.outcome == "ok"}
    if not twins:
        return {}
    ends = {node: twins[final] for node in graph.nodes if (final := node.final) in twins}
    for node, twin in twins.items():
        twin.targets = list(dict.fromkeys(ends[target] for target in node.targets if target in ends))
    direct = copy(graph)
    direct.pages = list(twins.values())
    ranks = PageRanks(direct).without_menu()
    return {node: ranks[twin] * len(ranks) for node, twin in twins.items() if twin in ranks}
