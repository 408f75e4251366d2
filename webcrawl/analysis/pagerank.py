"""PageRank over the pages of the site that answered."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain
from operator import attrgetter, mul, sub
from typing import Self

from webcrawl.analysis.graph import Graph
from webcrawl.analysis.nodes import Node

DAMPING = 0.85
_TOLERANCE = 1e-10
_MOST_SWEEPS = 1000


class PageRanks:
    def __init__(self, pages: list[Node], targets: Callable[[Node], Iterable[Node]]) -> None:
        self._pages = pages
        self._sources: list[list[int]] = [[] for _ in pages]  # of the links to each page
        sources_of = dict(zip(pages, self._sources, strict=True)).get
        for number, node in enumerate(pages):
            for target in targets(node):
                if (sources := sources_of(target)) is not None and target is not node:
                    sources.append(number)

    @classmethod
    def of(cls, graph: Graph) -> Self:
        return cls([node for node in graph.pages if node.status is not None], attrgetter("targets"))

    def plain(self) -> dict[Node, float]:
        return self._rank(self._sources)

    def without_menu(self) -> dict[Node, float]:
        """A link that most pages carry says nothing about what their authors think of its target."""
        most = max(sum(node.has_html for node in self._pages) / 2, 2)
        return self._rank([sources if len(sources) <= most else [] for sources in self._sources])

    def _rank(self, sources: list[list[int]]) -> dict[Node, float]:
        """Gauss-Seidel. Scaling the result to 1 spreads the rank of pages without links over all."""
        size, degrees = len(sources), Counter(chain.from_iterable(sources))
        parts = [DAMPING / (degrees[index] or 1) for index in range(size)]
        kept = [
            1 - DAMPING * (index in degrees) for index in range(size)
        ]  # the share that it does not pass on
        ranks = [1.0] * size
        for _ in range(_MOST_SWEEPS if size else 0):
            # At the solution the pages keep 1 each on average. Scaling to that spares most of the sweeps.
            scale = size / sum(map(mul, ranks, kept))
            before = [rank * scale for rank in ranks]
            passed_on = array("d", map(mul, before, parts))
            get = passed_on.__getitem__
            for index, linking in enumerate(sources):
                ranks[index] = 1 + sum(map(get, linking))
                passed_on[index] = ranks[index] * parts[index]
            if sum(map(abs, map(sub, ranks, before))) < _TOLERANCE * sum(ranks):
                break
        total = sum(ranks)
        return {node: float(f"{rank / total:.8g}") for node, rank in zip(self._pages, ranks, strict=True)}
