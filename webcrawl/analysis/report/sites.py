"""The report's sites and its picture: the network of a web, or the rings of one site."""

import msgspec

from webcrawl.analysis.pictures.drawing import Drawing
from webcrawl.analysis.pictures.radial import draw_radial
from webcrawl.analysis.report.urls import SHOWN
from webcrawl.analysis.tables.session import Tables
from webcrawl.analysis.tables.sites import Sites, is_a_web
from webcrawl.output.duck import Row

MOST_SITES = 20_000
_MOST_LINKS = 200_000


class Web(msgspec.Struct, rename="camel"):
    has_network: bool
    total: int
    columns: list[str]
    sites: list[Row]  # a site is named by its place here
    links: list[Row]  # two sites and a weight
    site_of: list[int | None]  # for each of `Report.urls`, the site on which a visitor ends up
    ends: list[Row]  # of a web: the place of each redirect or alias, and of the URL that it stands for
    drawing: Drawing  # a dot's key is a place among the sites or, with no network, among the URLs


def gather_web(tables: Tables) -> Web:
    sites, has_network = Sites(tables), is_a_web(tables)
    if has_network:
        from webcrawl.analysis.pictures.network import draw_network

        table, drawing = sites.ranked, draw_network(sites)
    else:
        table, drawing = sites.counts, draw_radial(tables)
        places = tables.pairs(
            f"SELECT id, place FROM {SHOWN} SEMI JOIN (FROM nodes WHERE is_page) USING (id)"
        )
        for dot in drawing.dots:
            dot.key = places[dot.key]
    listed = f"(SELECT site, rowid AS number FROM {table} WHERE rowid < {MOST_SITES})"
    links = f"""
        SELECT one.number, other.number, weight
        FROM {sites.links} JOIN {listed} AS one ON one.site = "from" JOIN {listed} AS other ON other.site = "to"
        ORDER BY weight DESC, 1, 2 LIMIT {_MOST_LINKS}
    """
    landings = f"""
        SELECT number FROM {SHOWN} JOIN {sites.members} USING (id) LEFT JOIN {listed} AS listed ON listed.site = lands
        ORDER BY place
    """
    ends = f"""
        SELECT one.place, other.place FROM nodes
        JOIN {SHOWN} AS one USING (id) JOIN {SHOWN} AS other ON other.id = final
        WHERE final <> nodes.id AND {has_network} ORDER BY 1
    """
    rows = tables.table(f"FROM {table} LIMIT {MOST_SITES}")
    return Web(
        has_network,
        tables.value(f"SELECT count(*) FROM {table}"),
        list(rows.header),
        list(rows.rows()),
        list(tables.rows(links)),
        [number for (number,) in tables.rows(landings)],
        list(tables.rows(ends)),
        drawing,
    )
