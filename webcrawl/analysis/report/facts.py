"""What the panel says of one URL. To show another fact, add it to FACTS."""

from collections.abc import Callable

from webcrawl.analysis.graph import Node
from webcrawl.analysis.wording import minute


def _destination(node: Node) -> str:
    final = node.final
    if final is None:
        return "nowhere: the redirects go round in a loop"
    return "" if final is node else final.url


def _robots(node: Node) -> str:
    return ", ".join(["noindex"] * node.page.noindex + ["nofollow"] * node.page.nofollow)


# An empty value is left out, and one that is a URL of the crawl becomes a link to it.
FACTS: dict[str, Callable[[Node], str]] = {
    "Redirects to": _destination,
    "Type": lambda node: node.page.content_type,
    "Language": lambda node: node.page.language,
    "Robots": _robots,
    "Checked": lambda node: minute(node.visit.checked) if node.visit.checked else "",
}
