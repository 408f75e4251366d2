"""The whole graph, for networkx, Gephi and Graphviz."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from html import escape
from itertools import groupby
from operator import itemgetter

from webcrawl.analysis.tables.session import Tables
from webcrawl.extract.text import without_controls
from webcrawl.output.destination import Destination
from webcrawl.output.duck import Row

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


def export_graph(tables: Tables, destination: Destination) -> None:
    destination.write_lines(_graphml(tables) if destination.format == "graphml" else _dot(tables))


def _nodes(tables: Tables) -> Iterator[tuple[str, _Attributes]]:
    tables.need("ranks")
    shown = "FROM nodes LEFT JOIN ranks USING (id) WHERE NOT is_sitemap OR inlinks > 0"
    for url, *values in tables.rows(f"SELECT url, {', '.join(_NODE_TYPES)} {shown} ORDER BY id"):
        yield url, dict(zip(_NODE_TYPES, values, strict=True))


def _edges(tables: Tables) -> Iterator[tuple[str, Iterator[Row]]]:
    """Yield each page with the ends and the attributes of its edges."""
    rows = tables.edge_rows("""
        SELECT page.url, other.url, kind, text, edges.nofollow
        FROM edges JOIN nodes AS page ON page.id = source JOIN nodes AS other ON other.id = target
        WHERE {} ORDER BY source, target
    """)
    return groupby(rows, itemgetter(0))


def _texts(attributes: _Attributes) -> Iterator[tuple[str, str]]:
    """Neither format has a null, so what is unknown is left out."""
    for name, value in attributes.items():
        if value is not None:
            yield name, without_controls(value) if isinstance(value, str) else str(value).lower()


def _for_edges(written: Callable[[_Attributes], str]) -> Callable[..., str]:
    """Most links have the words of an earlier one."""
    return lru_cache(20_000)(lambda *values: written(dict(zip(_EDGE_TYPES, values, strict=True))))


def _graphml(tables: Tables) -> Iterator[str]:
    def data(attributes: _Attributes) -> str:
        return "".join(f'<data key="{name}">{escape(text)}</data>' for name, text in _texts(attributes))

    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for owner, types in (("node", _NODE_TYPES), ("edge", _EDGE_TYPES)):
        for name, type_ in types.items():
            yield f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{type_}"/>'
    yield '<graph edgedefault="directed">'
    for url, attributes in _nodes(tables):
        yield f'<node id="{escape(url)}">{data(attributes)}</node>'
    edge_data = _for_edges(data)
    for source, links in _edges(tables):
        start = f'<edge source="{escape(source)}" target="'
        yield "\n".join(
            [
                f'{start}{escape(to)}">{edge_data(kind, text, nofollow)}</edge>'
                for _, to, kind, text, nofollow in links
            ]
        )
    yield "</graph>\n</graphml>"


def _dot(tables: Tables) -> Iterator[str]:
    yield "digraph site {\n  rankdir=LR;\n  node [shape=box];"
    for url, attributes in _nodes(tables):
        # Graphviz decodes HTML entities in a label.
        label = str(attributes["title"] or url)[:80].replace("&", "&amp;")
        yield f"  {dot_string(url)} [{dot_attributes({'label': label} | attributes)}];"
    edge_data = _for_edges(dot_attributes)
    for source, links in _edges(tables):
        start = f"  {dot_string(source)} -> "
        yield "\n".join(
            [
                f"{start}{dot_string(to)} [{edge_data(kind, text, nofollow)}];"
                for _, to, kind, text, nofollow in links
            ]
        )
    yield "}"


def dot_attributes(attributes: _Attributes) -> str:
    return ", ".join(f"{name}={dot_string(text)}" for name, text in _texts(attributes))


def dot_string(text: str) -> str:
    if len(text) > _DOT_PIECE:
        return " + ".join(dot_string(text[i : i + _DOT_PIECE]) for i in range(0, len(text), _DOT_PIECE))
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
