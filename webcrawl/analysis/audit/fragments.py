"""The check of the part after a link's #."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from urllib.parse import quote, unquote

import msgspec

from webcrawl.analysis.audit.check import Check, Problem, Site
from webcrawl.analysis.graph import Graph
from webcrawl.analysis.indexing import is_stub
from webcrawl.analysis.nodes import Node
from webcrawl.store.packing import decode_links

_UNESCAPED = "".join(chr(code) for code in range(0x21, 0x7F) if chr(code) not in '"<>`')
# On another site these are read by a script: a route, a setting, or a code host's line number.
_FOR_A_SCRIPT = re.compile(r"[!/]|.*=|L\d")
_unescaped = lru_cache(maxsize=4096)(unquote)
_MOST_STUBS = 10
_MOST_KEPT = 12_000  # pages whose ids are held at a time


class _Parts(msgspec.Struct, gc=False):
    """Of a link."""

    url: str
    fragments: tuple[str, ...] = ()


class _Anchors(msgspec.Struct, gc=False):
    """Of a page."""

    anchors: frozenset[str] | None = None
    own_fragments: dict[str, str] = {}


_decode_anchors = msgspec.msgpack.Decoder(_Anchors).decode
_Landing = Callable[[str], tuple[Node, frozenset[str]] | None]


class BrokenFragment(Check):
    name, heading, weight = "broken_fragment", "Broken fragments", "failure"
    of_links, needs = True, "fragments=yes"
    remedy = "Correct the part after the #, or give the target an element with that id."

    def find(self, site: Site) -> Iterator[Problem]:
        if not site.graph.run.options.get("fragments"):
            return
        landing = lru_cache(_MOST_KEPT)(partial(_landing, site.graph))
        for node in site.sources:
            for (url, fragment), (final, text) in _broken(node, landing).items():
                if final.internal or not _FOR_A_SCRIPT.match(fragment):
                    whole, detail = f"{url}#{fragment}", f"the page has no #{fragment}"
                    yield Problem(self.name, whole, node.url, text, final.status, detail, final.url)


def _broken(node: Node, landing: _Landing) -> dict[tuple[str, str], tuple[Node, str]]:
    """By target and fragment: the page that lacks it, and the link's text."""
    broken = {}
    if node.has_own_fragments and (landed := landing(node.url)):
        for fragment, text in _decode_anchors(node.packed_facts).own_fragments.items():
            if not _is_found(fragment, landed[1]):
                broken[node.url, fragment] = landed[0], text
    parts = () if node.is_sitemap else decode_links(node.packed_links, _Parts)
    lacking = {
        link.url: (landed[0], missing)
        for link in parts
        if link.fragments
        and (landed := landing(link.url))
        and not landed[1].issuperset(link.fragments)
        and (missing := [fragment for fragment in link.fragments if not _is_found(fragment, landed[1])])
    }
    for link in node.links_to(lacking) if lacking else ():
        (final, missing), texts = lacking[link.url], link.texts_by_fragment
        for fragment in missing:  # an older reader kept one text for all the links to a target
            broken.setdefault((link.url, fragment), (final, texts[fragment] if node.has_facts else ""))
    return broken


def _landing(graph: Graph, url: str) -> tuple[Node, frozenset[str]] | None:
    """The page in which a browser looks for a fragment of this URL, and its ids, if those are known."""
    for _ in range(_MOST_STUBS):
        if (
            (node := graph.by_url.get(url)) is None
            or (final := node.final) is None
            or _replaces_fragment(node)
        ):
            return None
        if not is_stub(final):
            anchors = _decode_anchors(final.packed_facts).anchors if final.has_html else None
            return None if anchors is None else (final, anchors)
        url = final.forwards_to
    return None


def _replaces_fragment(node: Node) -> bool:
    """RFC 9110, 10.2.2: a fragment carries through a redirect, unless the Location has its own."""
    return node.outcome == "redirect" and any(
        link.fragments for step in node.chain[:-1] for link in step.edges
    )


def _is_found(fragment: str, anchors: frozenset[str]) -> bool:
    """WHATWG HTML, "select the indicated part". What follows :~: is a directive, not a name.

    Code hosts put user-content- before a heading's id, and scroll to it by script.
    """
    if fragment in anchors:
        return True
    name = fragment.partition(":~:")[0]
    if not name or (decoded := _unescaped(name)) in anchors or decoded.lower() == "top":
        return True
    return not anchors.isdisjoint((name, quote(name, _UNESCAPED), f"user-content-{decoded}"))
