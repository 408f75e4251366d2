"""PageRank over the pages of the site that answered."""

from collections import Counter
from itertools import chain

from webcrawl.analysis.graph import Graph, Node

DAMPING = 0.85
_TOLERANCE = 1e-10


class PageRanks:
    def __init__(self, graph: Graph) -> None:
        self._pages = [node for node in graph.pages if node.page.status is not None]
        number = {node: index for index, node in enumerate(self._pages)}
        self._sources: list[list[int]] = [[] for _ in self._pages]  # of the links to each page
        for node, source in number.items():
            for target in node.targets:
                if target is not node and target in number:
                    self._sources[number[target]].append(source)

    def plain(self) -> dict[Node, float]:
        return self._rank(self._sources)

    def without_menu(self) -> dict[Node, float]:
        """A link that most pages carry says nothing about what their authors think of its target."""
        most = max(sum(node.page.has_html for node in self._pages) / 2, 2)
        return self._rank([sources if len(sources) <= most else [] for sources in self._sources])

    def _rank(self, sources: list[list[int]]) -> dict[Node, float]:
        """Gauss-Seidel. Scaling the result to 1 spreads the rank of pages without links over all."""
        degrees = Counter(chain.from_iterable(sources))
        parts = [DAMPING / (degrees[index] or 1) for index in range(len(sources))]
        ranks, passed_on, moved = [1.0] * len(sources), list(parts), 1.0
        while moved > _TOLERANCE:
            before = sum(ranks)
            for index, linking in enumerate(sources):
                ranks[index] = 1 + sum(map(passed_on.__getitem__, linking))
                passed_on[index] = ranks[index] * parts[index]
            moved = 1 - before / sum(ranks) if ranks else 0
        total = sum(ranks)
        return {node: float(f"{rank / total:.8g}") for node, rank in zip(self._pages, ranks, strict=True)}
