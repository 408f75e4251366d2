"""Each site's place in the network of sites: its hops from the start, its ranks and its community."""

import math
from collections import Counter
from typing import TYPE_CHECKING

import msgspec
import networkx as nx
import numpy as np
from graspologic_native import leiden

from webcrawl.analysis.tables.pagerank import DAMPING
from webcrawl.output.table import Table

if TYPE_CHECKING:
    from webcrawl.analysis.tables.session import Tables

SEED = 1
_MOST_ROUNDS = 1000
_FEW_LINKS = 20_000  # among so few there is time to search for communities several times


class _Standing(msgspec.Struct, gc=False):
    site: str
    hops: int | None
    pagerank: float
    hub: float
    authority: float
    community: int | None


def rank_sites(counts: str, links: str, tables: "Tables") -> Table:
    """`counts` and `links` name tables of `Sites`."""
    is_start = tables.pairs(f"SELECT site, is_start FROM {counts}")
    web = nx.DiGraph()
    web.add_nodes_from(is_start)
    web.add_weighted_edges_from(tables.rows(f'SELECT "from", "to", weight FROM {links}'))
    layers = nx.bfs_layers(web, [site for site in web if is_start[site]])
    hops = {site: number for number, layer in enumerate(layers) for site in layer}
    ranks = nx.pagerank(web, DAMPING, max_iter=_MOST_ROUNDS, tol=1e-10 / max(len(web), 1))
    hubs, authorities = _hits(web)
    communities = _communities(web)
    standings = (
        _Standing(
            site,
            hops.get(site),
            _score(ranks, site),
            _score(hubs, site),
            _score(authorities, site),
            communities.get(site),
        )
        for site in web
    )
    tables.keep("standings", _Standing, standings)
    return tables.table(f"""
        SELECT site, pages, hops, links_in, links_out, sites_in, sites_out,
            pagerank, hub, authority, community, answered
        FROM {counts} JOIN standings USING (site) ORDER BY pagerank DESC, site
    """)


def _hits(web: nx.DiGraph) -> tuple[dict[str, float], dict[str, float]]:
    """Kleinberg's iteration. Where two groups of sites tie, the solver of networkx answers at random."""
    if not web.number_of_edges():
        return {}, {}
    links = nx.to_scipy_sparse_array(web, dtype=float)
    hubs = np.ones(len(web)) / len(web)
    for _ in range(_MOST_ROUNDS):
        authorities = hubs @ links
        before, hubs = hubs, links @ authorities
        hubs /= hubs.sum()
        if np.abs(hubs - before).sum() < 1e-10:
            break
    authorities /= authorities.sum()
    return dict(zip(web, hubs.tolist(), strict=True)), dict(zip(web, authorities.tolist(), strict=True))


def _score(scores: dict[str, float], site: str) -> float:
    return round(scores.get(site, 0.0), 10)


def closeness(weight: int) -> float:
    """A link in a footer is on a thousand pages, but does not tie two sites a thousand times as closely."""
    return math.log2(1 + weight)


def _communities(web: nx.DiGraph) -> dict[str, int]:
    """Number them from 1, the largest first. A site without links has none."""
    ties: dict[tuple[str, str], float] = {}
    for source, target, weight in web.edges(data="weight"):
        pair = min(source, target), max(source, target)
        ties[pair] = ties.get(pair, 0) + closeness(weight)
    if not ties:
        return {}
    edges = [(*pair, strength) for pair, strength in ties.items()]
    _, found = leiden(edges, seed=SEED, iterations=2, trials=10 if len(edges) < _FEW_LINKS else 1)
    sizes = Counter(found[site] for site in sorted(found))
    numbers = {community: number for number, (community, _) in enumerate(sizes.most_common(), 1)}
    return {site: numbers[community] for site, community in found.items()}
