"""The whole graph, for networkx, Gephi and Graphviz."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from html import escape
from operator import attrgetter

from webcrawl.analysis.graph import Graph
from webcrawl.analysis.nodes import Node
from webcrawl.analysis.output import Output
from webcrawl.analysis.pagerank import PageRanks
from webcrawl.analysis.tables import write_lines
from webcrawl.extract.text import without_controls
from webcrawl.items import Link

_Attributes = dict[str, str | float | None]

_NODE_TYPES = {
    "title": "string",
    "outcome": "string",
    "status": "int",
    "depth": "int",
    "internal": "boolean",
    "pagerank": "double",
}
_EDGE_TYPES = {"kind": "string", "text": "string", "nofollow": "boolean"}
_DOT_PIECE = 2000  # characters; Graphviz refuses a quoted string of over 16 kB


def export_graph(graph: Graph, output: Output) -> None:
    write_lines(output, _graphml(graph) if output.format == "graphml" else _dot(graph))


def _nodes(graph: Graph) -> Iterator[tuple[Node, _Attributes]]:
    ranks = PageRanks.of(graph).plain()
    for node in graph.nodes:
        if not node.is_sitemap or graph.inlinks(node):
            page = node.page
            values = (page.title, page.outcome, page.status, node.depth, node.internal, ranks.get(node))
            yield node, dict(zip(_NODE_TYPES, values, strict=True))


def _edges(graph: Graph) -> Iterator[tuple[str, list[Link]]]:
    for node in graph.nodes:
        if links := [link for link in node.edges if link.url in graph.by_url]:
            yield node.url, sorted(links, key=attrgetter("url"))


def _texts(attributes: _Attributes) -> Iterator[tuple[str, str]]:
    """Neither format has a null, so what is unknown is left out."""
    for name, value in attributes.items():
        if value is not None:
            yield name, without_controls(value) if isinstance(value, str) else str(value).lower()


def _for_edges(written: Callable[[_Attributes], str]) -> Callable[..., str]:
    """Most links have the words of an earlier one."""
    return lru_cache(20_000)(lambda *values: written(dict(zip(_EDGE_TYPES, values, strict=True))))


def _graphml(graph: Graph) -> Iterator[str]:
    def data(attributes: _Attributes) -> str:
        return "".join(f'<data key="{name}">{escape(text)}</data>' for name, text in _texts(attributes))

    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for owner, types in (("node", _NODE_TYPES), ("edge", _EDGE_TYPES)):
        for name, type_ in types.items():
            yield f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{type_}"/>'
    yield '<graph edgedefault="directed">'
    for node, attributes in _nodes(graph):
        yield f'<node id="{escape(node.url)}">{data(attributes)}</node>'
    edge_data = _for_edges(data)
    for source, links in _edges(graph):
        start = f'<edge source="{escape(source)}" target="'
        yield "\n".join(
            [f'{start}{escape(e.url)}">{edge_data(e.kind, e.text, e.nofollow)}</edge>' for e in links]
        )
    yield "</graph>\n</graphml>"


def _dot(graph: Graph) -> Iterator[str]:
    def listed(attributes: _Attributes) -> str:
        return ", ".join(f"{name}={_quoted(text)}" for name, text in _texts(attributes))

    yield "digraph site {\n  rankdir=LR;\n  node [shape=box];"
    for node, attributes in _nodes(graph):
        # Graphviz decodes HTML entities in a label.
        label = (node.page.title or node.url)[:80].replace("&", "&amp;")
        yield f"  {_quoted(node.url)} [{listed({'label': label} | attributes)}];"
    edge_data = _for_edges(listed)
    for source, links in _edges(graph):
        start = f"  {_quoted(source)} -> "
        yield "\n".join(
            [f"{start}{_quoted(e.url)} [{edge_data(e.kind, e.text, e.nofollow)}];" for e in links]
        )
    yield "}"


def _quoted(text: str) -> str:
    if len(text) > _DOT_PIECE:
        return " + ".join(_quoted(text[i : i + _DOT_PIECE]) for i in range(0, len(text), _DOT_PIECE))
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
