"""The check of the part after a link's #."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from urllib.parse import quote, unquote

from webcrawl.analysis.audit.check import Check, Problem, Site
from webcrawl.analysis.graph import Graph
from webcrawl.analysis.indexing import is_stub
from webcrawl.analysis.nodes import Node

_UNESCAPED = "".join(chr(code) for code in range(0x21, 0x7F) if chr(code) not in '"<>`')
# On another site these are read by a script: a route, a setting, or a code host's line number.
_FOR_A_SCRIPT = re.compile(r"[!/]|.*=|L\d")
_MOST_STUBS = 10
_MOST_KEPT = 12_000  # pages whose ids are held at a time


class BrokenFragment(Check):
    name, heading, weight = "broken_fragment", "Broken fragments", "failure"
    of_links, needs = True, "fragments=yes"
    remedy = "Correct the part after the #, or give the target an element with that id."

    def find(self, site: Site) -> Iterator[Problem]:
        graph = site.graph
        if not graph.run.options.get("fragments"):
            return

        @lru_cache(maxsize=_MOST_KEPT)
        def landing(url: str) -> tuple[Node | None, frozenset[str]]:
            final = _landing(graph, graph.by_url.get(url))
            return final, frozenset(final.page.anchors or ()) if final else frozenset()

        for node in site.sources:
            seen: set[str] = set()
            for url, fragment, text in _unmatched(node, landing):
                final, anchors = landing(url)
                if not final or _is_found(fragment, anchors) or (whole := f"{url}#{fragment}") in seen:
                    continue
                if final.internal or not _FOR_A_SCRIPT.match(fragment):
                    seen.add(whole)
                    detail = f"the page has no #{fragment}"
                    yield Problem(self.name, whole, node.url, text, final.status, detail, final.url)


def _unmatched(
    node: Node, landing: Callable[[str], tuple[Node | None, frozenset[str]]]
) -> Iterator[tuple[str, str, str]]:
    """Target, fragment and text of the links whose fragment is not an id of the target as it is written."""
    if own := node.page.own_fragments:
        yield from ((node.url, fragment, own[fragment]) for fragment in own.keys() - landing(node.url)[1])
    has_texts = node.has_facts  # an older reader kept one text for all the links to a target
    for link in node.edges:
        if link.fragments and not (anchors := landing(link.url)[1]).issuperset(link.fragments):
            texts = link.texts_by_fragment
            yield from ((link.url, f, texts[f] * has_texts) for f in link.fragments if f not in anchors)


def _landing(graph: Graph, node: Node | None) -> Node | None:
    """The page in which a browser looks for the fragment, if its ids are known."""
    for _ in range(_MOST_STUBS):
        if node is None or (final := node.final) is None or _replaces_fragment(node):
            return None
        if not is_stub(final):
            return final if final.has_html and final.page.anchors is not None else None
        node = graph.by_url.get(final.forwards_to)
    return None


def _replaces_fragment(node: Node) -> bool:
    """RFC 9110, 10.2.2: a fragment carries through a redirect, unless the Location has its own."""
    return any(link.fragments for step in node.chain[:-1] for link in step.edges)


def _is_found(fragment: str, anchors: frozenset[str]) -> bool:
    """WHATWG HTML, "select the indicated part". What follows :~: is a directive, not a name.

    Code hosts put user-content- before a heading's id, and scroll to it by script.
    """
    name = fragment.partition(":~:")[0]
    if not name or (decoded := unquote(name)) in anchors or decoded.lower() == "top":
        return True
    return not anchors.isdisjoint((name, quote(name, _UNESCAPED), f"user-content-{decoded}"))
