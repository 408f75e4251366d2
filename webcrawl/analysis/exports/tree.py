"""Each page once, under its parent on a shortest click path."""

from collections import defaultdict
from collections.abc import Iterator

from webcrawl.analysis.tables.depths import NONE
from webcrawl.analysis.tables.session import Tables
from webcrawl.output.destination import Destination


def export_tree(tables: Tables, destination: Destination) -> None:
    destination.write_lines(_lines(tables))


def page_parents(tables: Tables, is_page: str = "is_page") -> list[int]:
    """For each node, its nearest ancestor that is a page of the site. A route may leave the site and come back."""
    parents, are_pages = [], []
    for parent, counts in tables.rows(f"SELECT coalesce(parent, {NONE}), {is_page} FROM nodes ORDER BY id"):
        parents.append(parent)
        are_pages.append(counts)
    for node, parent in enumerate(parents):
        while parent != NONE and not are_pages[parent]:
            parent = parents[parent]
        parents[node] = parent
    return parents


def _lines(tables: Tables) -> Iterator[str]:
    parents = page_parents(tables)
    children: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
    for node, url in tables.rows("SELECT id, url FROM nodes WHERE is_page ORDER BY depth IS NULL, id"):
        children[parents[node]].append((node, url))
    # A stack of our own: a paginated list is deeper than Python may recurse.
    stack = [(root, 0) for root in reversed(children[NONE])]
    while stack:
        (node, url), level = stack.pop()
        yield "    " * level + url
        stack += [(child, level + 1) for child in reversed(children.pop(node, ()))]
