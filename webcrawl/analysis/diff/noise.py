"""What differs between any two crawls of a live application, and matters to nobody."""

from webcrawl.analysis.graph import Graph, Node
from webcrawl.analysis.indexing import is_indexable, twin_key, why_hidden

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
        if before.page.status in _TEMPORARY and after.page.status in _TEMPORARY:  # such as "a random page"
            return all(map(self._is_known, (before.page.location, after.page.location)))
        if before.page.status != after.page.status:
            return False
        # An older reader did not read canonical links, so the newer run's word stands for both.
        return self._is_hidden(after) and (self._is_hidden(before) or before.page.size is None)

    def _is_known(self, url: str) -> bool:
        """To both runs, or to one by more than the redirect: a depth limit may have hidden it from the other."""
        inlinks = [graph.inlinks[graph.by_url[url]] for graph in self._graphs if url in graph.by_url]
        return len(inlinks) == len(self._graphs) or sum(inlinks) > 1

    def _is_hidden(self, node: Node) -> bool:
        if self._shows_hidden or not why_hidden(node):
            return False
        # Links may all say /a/index.html where the canonical says /a/. No other URL then stands for the page.
        canonical = node.page.canonical
        is_unfetched = not any(canonical in g.by_url and g.by_url[canonical].is_page for g in self._graphs)
        return node.page.noindex or not (is_unfetched and twin_key(canonical) == twin_key(node.url))
