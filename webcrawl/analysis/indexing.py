"""Which pages a search engine would list, and which addresses are one page to it."""

import re

from webcrawl.analysis.graph import Graph, Node

_INDEX_FILE = re.compile(r"/(?:index|default)\.(?:html?|php|aspx?)(?=\?|$)")


def twin_key(url: str) -> str:
    """Equal for http and https, with and without www, and for a folder and its index file."""
    return _INDEX_FILE.sub("/", url.partition("://")[2].removeprefix("www."))


def names_another(node: Node) -> bool:
    return node.page.canonical not in ("", node.url)


def why_hidden(node: Node) -> str:
    """What the site has done to keep this URL out of an index, if anything."""
    page = node.page
    if page.outcome == "robots" and page.detail.startswith("forbidden"):
        return page.detail
    if page.noindex:
        return "noindex"
    return f"its canonical is {page.canonical}" if names_another(node) else ""


def is_stub(node: Node) -> bool:
    """It only sends the visitor on."""
    if node.page.size is None and node.internal:  # an older reader kept only that it has a refresh
        return node.page.has_html and any(
            link.kind == "refresh" and link.url != node.url for link in node.edges
        )
    return node.page.forwards_to not in ("", node.url)


def is_indexable(node: Node) -> bool:
    page = node.page
    return node.internal and page.has_html and page.status == 200 and not (why_hidden(node) or is_stub(node))


def originals(graph: Graph) -> list[Node]:
    """The site's pages that stand for themselves, one of each set of twins, the shallowest first.

    A page whose canonical the run did not get is one: a preview's pages all name the production host.
    """

    def is_original(node: Node) -> bool:
        named = graph.by_url.get(node.page.canonical) if names_another(node) else None
        is_copy = named is not None and named.is_page and named.page.outcome == "ok"
        return node.page.outcome == "ok" and not (node.page.noindex or is_stub(node) or is_copy)

    first: dict[str, Node] = {}
    for node in sorted(
        filter(is_original, graph.pages), key=lambda n: (n.depth is None, n.depth, len(n.url))
    ):
        first.setdefault(twin_key(node.url), node)
    return list(first.values())
