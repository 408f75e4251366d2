"""What the panel says of one URL. To show another fact, add it to FACTS."""

from collections.abc import Callable

from webcrawl.analysis.indexing import is_indexable, is_stub, why_hidden
from webcrawl.analysis.nodes import Node
from webcrawl.analysis.wording import minute


def _destination(node: Node) -> str:
    final = node.final
    if final is None:
        return "nowhere: the redirects go round in a loop"
    return "" if final is node else final.url


def _robots(node: Node) -> str:
    return ", ".join(["noindex"] * node.noindex + ["nofollow"] * node.nofollow)


def _indexable(node: Node) -> str:
    if is_indexable(node):
        return "yes" if node.has_facts else ""
    reason = why_hidden(node) or "it only forwards to another page" * is_stub(node)
    return reason and f"no: {reason}"


def _size(node: Node) -> str:
    size = node.page.size
    return "" if size is None else f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{max(size / 1e3, 1):.0f} kB"


# An empty value is left out, and one that is a URL of the crawl becomes a link to it.
FACTS: dict[str, Callable[[Node], str]] = {
    "Redirects to": _destination,
    "Description": lambda node: node.page.description,
    "Heading": lambda node: node.page.h1,
    "Canonical": lambda node: node.canonical,
    "Indexable": _indexable,
    "Type": lambda node: node.page.content_type,
    "Language": lambda node: node.page.language or node.page.lang,
    "Robots": _robots,
    "Size": _size,
    "Answered in": lambda node: "" if node.page.seconds is None else f"{node.page.seconds:.2f} s",
    "Checked": lambda node: minute(node.checked) if node.checked else "",
}
