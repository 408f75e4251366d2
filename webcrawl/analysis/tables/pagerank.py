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
        nodes = cursor.execute(f"""
            SELECT coalesce({which}, false) AS ranked, has_html, coalesce(final, id) AS final,
                min(id) OVER (PARTITION BY site) AS site
            FROM nodes ORDER BY id
        """).fetchnumpy()
        self.ids = np.flatnonzero(nodes["ranked"])
        self._sites = np.asarray(nodes["site"], np.int64)[self.ids]  # a number for each page's site
        self._html_pages = np.bincount(self._sites, np.asarray(nodes["has_html"])[self.ids])  # of each site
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
        """Return the ranks over all links, in the order of `ids`."""
        return self._rank(self._edges)

    def without_menu(self) -> list[float]:
        """A link that most pages of a site carry says nothing about what their authors think of its target."""
        keys: NDArray[np.int64] = np.zeros(0, np.int64)
        counts: NDArray[np.int64] = np.zeros(0, np.int64)
        for edges in self._edges:
            more, times = np.unique(self._keys(edges), return_counts=True)
            keys, places = np.unique(np.concatenate([keys, more]), return_inverse=True)
            counts = np.bincount(places, np.concatenate([counts, times]))
        menus = keys[counts > np.maximum(self._html_pages[keys >> 32] / 2, 2)]
        return self._rank([_only(edges, ~np.isin(self._keys(edges), menus)) for edges in self._edges])

    def _keys(self, edges: _Edges) -> NDArray[np.int64]:
        """Return each link's site and target, as one number."""
        sources, degrees, targets = edges
        return np.asarray(self._sites[sources].repeat(degrees) << 32 | targets)

    def _rank(self, edges: list[_Edges]) -> list[float]:
        size = len(self.ids)
        ranks, moved = np.ones(size) / max(size, 1), size
        while moved > _TOLERANCE:
            linked = np.zeros(size)
            for sources, degrees, targets in edges:
                linked += np.bincount(targets, (DAMPING * ranks[sources] / degrees).repeat(degrees), size)
            # The random jumps, and the rank of pages without links, go to all pages alike.
            linked += (1 - linked.sum()) / size
            ranks, moved = linked, np.abs(linked - ranks).sum()
        return [float(f"{rank:.8g}") for rank in ranks.tolist()]


def _only(edges: _Edges, are_kept: NDArray[np.bool_]) -> _Edges:
    sources, degrees, targets = edges
    linking, kept = np.unique(sources.repeat(degrees)[are_kept], return_counts=True)
    return linking, kept, targets[are_kept]
