"""PageRank over some pages of a graph, by power iteration."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from webcrawl.analysis.graph import Graph
from webcrawl.analysis.nodes import Node

DAMPING = 0.85
_TOLERANCE = 1e-11
_AT_A_TIME = 2048  # pages; arrays over all the edges would take several times the graph's memory

# Of some pages in a row: their places, how many links each has, and the places of those links' targets.
_Edges = tuple[slice, NDArray[np.intp], NDArray[np.int32]]


class PageRanks:
    def __init__(self, graph: Graph, pages: list[Node], ends: Mapping[Node, Node]) -> None:
        """A link to a key of `ends` counts as a link to its value."""
        self._pages = pages
        places = np.full(graph.numbers, -1, np.int32)  # of each node among the pages
        places[[node.number for node in pages]] = range(len(pages))
        places[[node.number for node in ends]] = places[[end.number for end in ends.values()]]
        self._edges: list[_Edges] = []
        for start in range(0, len(pages), _AT_A_TIME):
            numbers = [node.target_numbers for node in pages[start : start + _AT_A_TIME]]
            sources = np.repeat(np.arange(len(numbers)), list(map(len, numbers)))
            targets = places[np.frombuffer(b"".join(numbers), np.uint32)]
            pairs = (sources << 32 | targets)[(targets >= 0) & (targets != sources + start)]
            if ends:  # two links may now have one target
                pairs = np.unique(pairs)
            degrees = np.bincount(pairs >> 32, minlength=len(numbers))
            self._edges.append((slice(start, start + len(numbers)), degrees, pairs.astype(np.int32)))

    @classmethod
    def of(cls, graph: Graph) -> "PageRanks":
        """Of the site's pages that answered."""
        return cls(graph, [node for node in graph.pages if node.status is not None], {})

    def plain(self) -> dict[Node, float]:
        return self._rank(np.ones(len(self._pages)))

    def without_menu(self) -> dict[Node, float]:
        """A link that most pages carry says nothing about what their authors think of its target."""
        most = max(sum(node.has_html for node in self._pages) / 2, 2)
        return self._rank((self._passed_on(np.ones(len(self._pages))) <= most).astype(float))

    def _passed_on(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each page, the sum of the shares of the pages that link to it."""
        sums = np.zeros(len(shares))
        for sources, degrees, targets in self._edges:
            sums += np.bincount(targets, shares[sources].repeat(degrees), len(shares))
        return sums

    def _rank(self, counts: NDArray[np.float64]) -> dict[Node, float]:
        """`counts` is 1 for the pages to which a link counts, and else 0."""
        size = len(self._pages)
        parts = np.empty(size)  # of its rank, that a page passes along each link
        for sources, degrees, targets in self._edges:
            counted = np.bincount(np.arange(len(degrees)).repeat(degrees), counts[targets], len(degrees))
            parts[sources] = DAMPING / np.maximum(counted, 1)
        ranks, moved = np.ones(size) / max(size, 1), size
        while moved > _TOLERANCE:
            linked = self._passed_on(ranks * parts) * counts
            # The random jumps, and the rank of pages without links, go to all pages alike.
            linked += (1 - linked.sum()) / size
            ranks, moved = linked, np.abs(linked - ranks).sum()
        return {node: float(f"{rank:.8g}") for node, rank in zip(self._pages, ranks.tolist(), strict=True)}
