"""The sites of a run as rows, and the graph of the links between them."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from webcrawl.analysis.exports.graph import dot_attributes, dot_string
from webcrawl.analysis.tables.session import Tables
from webcrawl.analysis.tables.sites import By, Sites
from webcrawl.analysis.wording import timestamp
from webcrawl.output.destination import Destination
from webcrawl.output.writers import write_table

if TYPE_CHECKING:
    import networkx as nx


def export_sites(tables: Tables, destination: Destination, by: By = "host") -> None:
    write_table(destination, tables.table(f"FROM {Sites(tables, by).ranked}"))


def export_site_graph(tables: Tables, destination: Destination, by: By) -> None:
    sites = Sites(tables, by)
    if destination.format == "csv":  # with the names that Gephi looks for
        edges = f'SELECT "from" AS source, "to" AS target, weight, links FROM {sites.links}'
        write_table(destination, tables.table(edges))
        return
    import networkx as nx

    graph = _graph(sites, with_looks=destination.format == "gexf")
    if destination.format == "gexf":
        day = timestamp(tables.run.started)[:10]  # in place of today, so that two exports are equal
        destination.write_lines(
            re.sub(r'(?<=<meta lastmodifieddate=")[^"]*', day, x) for x in nx.generate_gexf(graph)
        )
    else:
        destination.write_lines(
            nx.generate_graphml(graph) if destination.format == "graphml" else _dot(graph)
        )


def _graph(sites: Sites, *, with_looks: bool) -> "nx.DiGraph":
    import networkx as nx

    from webcrawl.analysis.pictures.network import draw_network

    graph = nx.DiGraph()
    for row in sites.tables.table(f"FROM {sites.ranked}").dicts():
        name = row.pop("site")
        graph.add_node(name, label=name, **{key: value for key, value in row.items() if value is not None})
    for source, target, weight, links in sites.tables.rows(f"FROM {sites.links}"):
        graph.add_edge(source, target, weight=weight, links=links)
    for dot in draw_network(sites).dots:
        node, position = graph.nodes[dot.label], {"x": dot.x, "y": -dot.y}  # a graph tool's y grows upwards
        if with_looks:
            colour = dict(zip("rgb", bytes.fromhex(dot.colour[1:]), strict=True))
            node["viz"] = {
                "position": position | {"z": 0.0},
                "size": dot.radius,
                "color": colour | {"a": 1.0},
            }
        else:
            node.update(position)
    return graph


def _dot(graph: "nx.DiGraph") -> Iterator[str]:
    yield "digraph sites {"
    for name, attributes in graph.nodes(data=True):
        position = {"pos": f"{attributes.pop('x')},{attributes.pop('y')}"} if "x" in attributes else {}
        yield f"  {dot_string(name)} [{dot_attributes(attributes | position)}];"
    for source, target, attributes in graph.edges(data=True):
        yield f"  {dot_string(source)} -> {dot_string(target)} [{dot_attributes(attributes)}];"
    yield "}"
