"""PageRank over the pages of the site that answered."""

from collections import Counter

from webcrawl.analysis.graph import Graph, Node

DAMPING = 0.85


class PageRanks:
    def __init__(self, graph: Graph) -> None:
        self._pages = [node for node in graph.pages if node.page.status is not None]
        number = {node: index for index, node in enumerate(self._pages)}
        self._edges = [
            (source, number[target])
            for source, node in enumerate(self._pages)
            for target in node.targets
            if target is not node and target in number
        ]

    def plain(self) -> dict[Node, float]:
        return self._rank(self._edges)

    def without_menu(self) -> dict[Node, float]:
        """A link that most pages carry says nothing about what their authors think of its target."""
        most = max(sum(node.page.has_html for node in self._pages) / 2, 2)
        carriers = Counter(target for _, target in self._edges)
        return self._rank([edge for edge in self._edges if carriers[edge[1]] <= most])

    def _rank(self, edges: list[tuple[int, int]]) -> dict[Node, float]:
        import igraph

        scores = igraph.Graph(len(self._pages), edges, directed=True).pagerank(damping=DAMPING)
        # The solver's last digits vary with its threads, and exports must not.
        return {node: float(f"{score:.8g}") for node, score in zip(self._pages, scores, strict=True)}
