"""Places the highest ranked sites so that those of a community lie together."""

import cmath
import math
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
import rustworkx as rx
from numpy.typing import NDArray

from webcrawl.analysis.pictures.drawing import COLOURS, GREY, REACH, RED, Dot, Drawing, LegendRow, Lines
from webcrawl.analysis.tables.site_ranks import SEED, closeness
from webcrawl.analysis.tables.sites import Sites
from webcrawl.analysis.wording import counted

MOST_SITES = 2000
_MOST_LINES = 6000
_FEW_LINKS = 300  # so few have room for arrowheads
_LARGEST = 26  # radius
_INK = 60_000  # the sum of all squared radii, at most
_ACROSS = 0.08  # how hard a link between two communities pulls, against one within
_GAP = 1.5  # between two dots

_Points = NDArray[np.float64]
_Link = tuple[int, int, int]  # the places of its ends, and its weight


class _Site(NamedTuple):
    name: str
    pages: int
    rank: float
    community: int | None
    answered: bool | None


def draw_network(sites: Sites) -> Drawing:
    tables, ranked = sites.tables, sites.ranked
    rows = tables.rows(f"SELECT site, pages, pagerank, community, answered FROM {ranked} LIMIT {MOST_SITES}")
    drawn = [_Site(*row) for row in rows]
    top = f"(SELECT site, rowid AS place FROM {ranked} WHERE rowid < {MOST_SITES})"
    links: list[_Link] = list(
        tables.rows(f"""
            SELECT one.place, other.place, weight
            FROM {sites.links} JOIN {top} AS one ON one.site = "from" JOIN {top} AS other ON other.site = "to"
            ORDER BY row_number() OVER (PARTITION BY "from" ORDER BY weight DESC, other.place), 1
        """)
    )
    ranks = np.array([site.rank for site in drawn])
    radii = np.sqrt(ranks * min(_LARGEST**2 / ranks.max(), _INK / ranks.sum())).clip(1.5)
    points = _pushed_apart(_placed(drawn, links), radii).round(1)
    sizes = Counter(site.community for site in drawn if site.community)
    colours = {
        community: colour for (community, _), colour in zip(sizes.most_common(), COLOURS, strict=False)
    }
    dots = [
        Dot(place, x, y, round(radius, 1), colours.get(site.community or 0, GREY), label=site.name)
        for place, (site, (x, y), radius) in enumerate(
            zip(drawn, points.tolist(), radii.tolist(), strict=True)
        )
    ]
    for site, dot in zip(drawn, dots, strict=True):
        if site.answered is False:
            dot.colour, dot.mark = RED, "cross"
        elif not site.pages:
            dot.mark = "hollow"
    total = tables.value(f"SELECT count(*) FROM {ranked}")
    notes = [
        "A site's area is its PageRank. A link curves clockwise towards its target, and is wider the more pages link."
    ]
    if total > len(drawn):
        notes.append(f"Only the {len(drawn):,} highest ranked sites are drawn.")
    if len(links) > _MOST_LINES:
        notes.append(
            f"Of their {len(links):,} links, each site's strongest are drawn: {_MOST_LINES:,} in all."
        )
    title = f"The links between {counted(total, 'site')}"
    return Drawing(title, dots, _lines(dots, links[:_MOST_LINES]), _legend(drawn, dots, colours), notes)


def _placed(sites: list[_Site], links: list[_Link]) -> _Points:
    """Fruchterman and Reingold's layout. Unseen anchors hold each community together, and all in the picture."""
    graph: rx.PyGraph[object, float] = rx.PyGraph()
    graph.add_nodes_from(sites)
    degrees = Counter(place for link in links for place in link[:2])
    for source, target, weight in links:
        pull = closeness(weight) / math.sqrt(degrees[source] * degrees[target])
        graph.add_edge(
            source, target, pull if sites[source].community == sites[target].community else _ACROSS * pull
        )
    centre = graph.add_node(None)
    anchors = {
        community: graph.add_node(None) for community in dict.fromkeys(site.community for site in sites)
    }
    for place, site in enumerate(sites):
        graph.add_edge(place, anchors[site.community], 0.3)
        graph.add_edge(place, centre, 0.25)
    layout = rx.spring_layout(graph, seed=SEED, num_iter=150, adaptive_cooling=False, weight_fn=float, tol=0)
    points = np.array([layout[place] for place in range(len(sites))])
    points -= (points.max(axis=0) + points.min(axis=0)) / 2
    return np.asarray(points * (REACH - 2 * _LARGEST) / max(np.abs(points).max(), 1e-9))


def _pushed_apart(points: _Points, radii: _Points) -> _Points:
    from scipy.spatial import KDTree

    for _ in range(60):
        one, other = KDTree(points).query_pairs(2 * radii.max() + _GAP, output_type="ndarray").T
        between = points[one] - points[other]
        distances = np.hypot(*between.T).clip(0.01)
        overlaps = (radii[one] + radii[other] + _GAP - distances).clip(0)
        if not overlaps.any():
            break
        pushes = between * (overlaps / distances / 2)[:, None]
        np.add.at(points, one, pushes)
        np.add.at(points, other, -pushes)
    return points


def _lines(dots: list[Dot], links: list[_Link]) -> list[Lines]:
    paths: defaultdict[tuple[str, int], list[str]] = defaultdict(list)  # by colour and width
    heaviest = closeness(max((weight for *_, weight in links), default=1) + 6)
    for source, target, weight in links:
        one, other = dots[source], dots[target]
        # Each bends to its left, so that a link and its answer do not coincide.
        bend = (one.x + other.x) / 2 + (other.y - one.y) / 8, (one.y + other.y) / 2 - (other.x - one.x) / 8
        key = one.colour if one.colour == other.colour else GREY, math.ceil(3 * closeness(weight) / heaviest)
        paths[key].append(f"M{one.x} {one.y}Q{bend[0]:.0f} {bend[1]:.0f} {other.x} {other.y}")
        if len(links) <= _FEW_LINKS:
            paths[key].append(_arrowhead(bend, other))
    width = 1.1 if len(links) <= _FEW_LINKS else 0.45
    opacity = round(min(0.8, max(0.25, 16 / math.sqrt(len(links) + 1))), 2)
    in_layers = sorted(paths, key=lambda key: (key[0] != GREY, key))
    return [Lines("".join(paths[key]), key[0], round(width * key[1], 2), opacity) for key in in_layers]


def _arrowhead(start: tuple[float, float], dot: Dot) -> str:
    """Return one on the rim of the dot, for a line that comes from `start`."""
    back = cmath.rect(1, math.atan2(start[1] - dot.y, start[0] - dot.x))
    tip = complex(dot.x, dot.y) + back * (dot.radius + 2)
    corners = (tip + back * cmath.rect(11, 0.4), tip, tip + back * cmath.rect(11, -0.4))
    return "M" + "L".join(f"{corner.real:.1f} {corner.imag:.1f}" for corner in corners)


def _legend(sites: list[_Site], dots: list[Dot], colours: dict[int, str]) -> list[LegendRow]:
    rows = []
    for community, colour in colours.items():
        names = [site.name for site in sites if site.community == community]
        rows.append(LegendRow(f"{names[0]} and {len(names) - 1:,} more" if names[1:] else names[0], colour))
    if others := sum(site.community not in colours for site in sites):
        rows.append(LegendRow(counted(others, "other site" if rows else "site"), GREY))
    marked = (
        LegendRow("no page was read", GREY, "hollow"),
        LegendRow("did not answer", RED, "cross"),
    )
    return rows + [row for row in marked if any(dot.mark == row.mark for dot in dots)]
