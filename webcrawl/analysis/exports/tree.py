"""Each page once, under its parent on a shortest click path."""

from collections import defaultdict
from collections.abc import Iterator

from webcrawl.analysis.graph import Graph, page_parent
from webcrawl.analysis.nodes import Node
from webcrawl.analysis.output import Output
from webcrawl.analysis.tables import write_lines


def export_tree(graph: Graph, output: Output) -> None:
    write_lines(output, _lines(graph))


def _lines(graph: Graph) -> Iterator[str]:
    children: defaultdict[Node | None, list[Node]] = defaultdict(list)
    for node in graph.pages:
        children[page_parent(node)].append(node)
    roots = sorted(children[None], key=lambda node: node.depth is None)
    # A stack of our own: a paginated list is deeper than Python may recurse.
    stack = [(root, 0) for root in reversed(roots)]
    while stack:
        node, level = stack.pop()
        yield "    " * level + node.url
        stack += [(child, level + 1) for child in reversed(children[node])]
