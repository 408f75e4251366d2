"""Which pages a search engine would list, and which addresses are one page to it."""

import re

from webcrawl.analysis.graph import Graph
from webcrawl.analysis.nodes import Node
from webcrawl.items import Reason
from webcrawl.urls.hosts import site_key

_INDEX_FILE = re.compile(r"/(?:index|default)\.(?:html?|php|aspx?)(?=\?|$)")


def twin_key(url: str) -> str:
    """Equal for http and https, with and without www, and for a folder and its index file."""
    key = site_key(url)
    return _INDEX_FILE.sub("/", key) if "/index." in key or "/default." in key else key


def names_another(node: Node) -> bool:
    return node.canonical not in ("", node.url)


def why_hidden(node: Node) -> str:
    """What the site has done to keep this URL out of an index, if anything."""
    if node.outcome == "robots" and node.page.reason == Reason.FORBIDDEN:
        return node.page.detail
    if node.noindex:
        return "noindex"
    return f"its canonical is {node.canonical}" if names_another(node) else ""


def is_stub(node: Node) -> bool:
    """It only sends the visitor on."""
    if not node.has_facts and node.internal:  # an older reader kept only that it has a refresh
        return node.has_html and any(link.kind == "refresh" and link.url != node.url for link in node.edges)
    return node.forwards_to not in ("", node.url)


def is_indexable(node: Node) -> bool:
    return node.internal and node.has_html and node.status == 200 and not (why_hidden(node) or is_stub(node))


def originals(graph: Graph) -> list[Node]:
    """The site's pages that stand for themselves, one of each set of twins, the shallowest first.

    A page whose canonical the run did not get is one: a preview's pages all name the production host.
    """

    def is_original(node: Node) -> bool:
        named = graph.by_url.get(node.canonical) if names_another(node) else None
        is_copy = named is not None and named.is_page and named.outcome == "ok"
        return node.outcome == "ok" and not (node.noindex or is_stub(node) or is_copy)

    first: dict[str, Node] = {}
    for node in sorted(
        filter(is_original, graph.pages), key=lambda n: (n.depth is None, n.depth, len(n.url))
    ):
        first.setdefault(twin_key(node.url), node)
    return list(first.values())
