"""PageRank over some of a run's pages, by power iteration."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from webcrawl.analysis.tables.session import Tables

DAMPING = 0.85
_TOLERANCE = 1e-11
_AT_A_TIME = 1_000_000  # edges; arrays of floats over all of them would take several times the memory

# The places of some pages, how many links each has, and the places of those links' targets.
_Edges = tuple[NDArray[np.int32], NDArray[np.intp], NDArray[np.int32]]


class PageRanks:
    def __init__(self, tables: "Tables", which: str, *, through_redirects: bool = False) -> None:
        """`which` is a condition on `nodes`. With `through_redirects`, a link counts for where it ends."""
        cursor = tables.cursor()
        nodes = cursor.execute(
            f"SELECT coalesce({which}, false) AS ranked, has_html, coalesce(final, id) AS final FROM nodes ORDER BY id"
        ).fetchnumpy()
        self.ids = np.flatnonzero(nodes["ranked"])
        self._html_pages = int(np.count_nonzero(np.asarray(nodes["has_html"])[self.ids]))
        places = np.full(len(nodes["ranked"]), -1, np.int64)  # of each node among the ranked ones
        places[self.ids] = range(len(self.ids))
        ends = places[np.asarray(nodes["final"])] if through_redirects else places
        self._edges: list[_Edges] = []
        for sources in tables.source_ranges(_AT_A_TIME):
            edges = cursor.execute(f"SELECT source, target FROM edges WHERE {sources}").fetchnumpy()
            source, target = places[np.asarray(edges["source"])], ends[np.asarray(edges["target"])]
            pairs = np.sort((source << 32 | target)[(source >= 0) & (target >= 0) & (source != target)])
            pairs = pairs[np.diff(pairs, prepend=-1) != 0]  # two links may end at one page
            linking, degrees = np.unique(pairs >> 32, return_counts=True)
            self._edges.append((linking.astype(np.int32), degrees, pairs.astype(np.int32)))

    def plain(self) -> list[float]:
        """In the order of `ids`."""
        return self._rank(np.ones(len(self.ids)))

    def without_menu(self) -> list[float]:
        """A link that most pages carry says nothing about what their authors think of its target."""
        most = max(self._html_pages / 2, 2)
        return self._rank((self._passed_on(np.ones(len(self.ids))) <= most).astype(float))

    def _passed_on(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each page, the sum of the shares of the pages that link to it."""
        sums = np.zeros(len(shares))
        for sources, degrees, targets in self._edges:
            sums += np.bincount(targets, shares[sources].repeat(degrees), len(shares))
        return sums

    def _rank(self, counts: NDArray[np.float64]) -> list[float]:
        """`counts` is 1 for the pages to which a link counts, and else 0."""
        size = len(self.ids)
        parts = np.zeros(size)  # of its rank, that a page passes along each link
        for sources, degrees, targets in self._edges:
            counted = np.bincount(np.arange(len(degrees)).repeat(degrees), counts[targets], len(degrees))
            parts[sources] = DAMPING / np.maximum(counted, 1)
        ranks, moved = np.ones(size) / max(size, 1), size
        while moved > _TOLERANCE:
            linked = self._passed_on(ranks * parts) * counts
            # The random jumps, and the rank of pages without links, go to all pages alike.
            linked += (1 - linked.sum()) / size
            ranks, moved = linked, np.abs(linked - ranks).sum()
        return [float(f"{rank:.8g}") for rank in ranks.tolist()]
