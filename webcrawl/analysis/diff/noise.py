"""What differs between any two crawls of a live application, and matters to nobody."""

from webcrawl.analysis.graph import Graph
from webcrawl.analysis.indexing import is_indexable, twin_key, why_hidden
from webcrawl.analysis.nodes import Node

_TEMPORARY = (302, 303, 307)


class Noise:
    def __init__(self, old: Graph, new: Graph, *, is_wanted: bool) -> None:
        self._graphs = old, new
        self._is_wanted = is_wanted
        # A preview may be noindex throughout, or name production as every page's canonical.
        self._shows_hidden = is_wanted or not any(
            is_indexable(n) for graph in (old, new) for n in graph.pages
        )

    def without(self, nodes: set[Node]) -> set[Node]:
        """Of the pages that came or went."""
        return {node for node in nodes if not self._is_hidden(node)}

    def is_all_that_changed(self, before: Node, after: Node) -> bool:
        if self._is_wanted:
            return False
        if before.status in _TEMPORARY and after.status in _TEMPORARY:  # such as "a random page"
            return all(map(self._is_known, (before.location, after.location)))
        if before.status != after.status:
            return False
        # An older reader did not read canonical links, so the newer run's word stands for both.
        return self._is_hidden(after) and (self._is_hidden(before) or not before.has_facts)

    def _is_known(self, url: str) -> bool:
        """To both runs, or to one by more than the redirect: a depth limit may have hidden it from the other."""
        inlinks = [graph.inlinks(graph.by_url[url]) for graph in self._graphs if url in graph.by_url]
        return len(inlinks) == len(self._graphs) or sum(inlinks) > 1

    def _is_hidden(self, node: Node) -> bool:
        if self._shows_hidden or not why_hidden(node):
            return False
        # Links may all say /a/index.html where the canonical says /a/. No other URL then stands for the page.
        canonical = node.canonical
        is_unfetched = not any(canonical in g.by_url and g.by_url[canonical].is_page for g in self._graphs)
        return node.noindex or not (is_unfetched and twin_key(canonical) == twin_key(node.url))
