"""What a run did not check, so that a limit never passes for a clean site."""

from collections import Counter

from webcrawl.analysis.audit.problems import can_tell_orphans, refuses_crawlers
from webcrawl.analysis.graph import Graph, Node
from webcrawl.analysis.wording import counted
from webcrawl.store.entries import SITEMAP

_REASONS = {
    "too_deep": "beyond the depth limit (too_deep): crawl with -s DEPTH_LIMIT=0",
    "pending": "still waiting when the run stopped (pending)",
    "off_site": "on other sites (off_site): crawl with -a external=yes",
    "robots": "forbidden by robots.txt (robots)",
    "excluded": "left out by a rule or by nofollow (excluded)",
    "trap": "cut off as endless (trap): crawl with -a traps=no",
    "too_large": "over a limit (too_large)",
    "refused": "on other sites that answered 401, 403 or 429 (could not check)",
}
_WITH_EXTERNAL = {"off_site": "on other sites, named only by a sitemap or a page not followed (off_site)"}
_MOST_SITEMAPS = 3


class Coverage:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        reasons = Counter(_reason(node) for node in graph.nodes if not node.is_sitemap)
        self.checked = reasons.pop(None, 0)
        texts = _REASONS | (_WITH_EXTERNAL if graph.run.options.get("external") else {})
        self.unchecked = [(reasons[name], text) for name, text in texts.items() if reasons[name]]

    @property
    def headline(self) -> str:
        total = sum(count for count, _ in self.unchecked)
        return f"{counted(self.checked, 'URL')} checked; {counted(total, 'linked URL')} not checked"

    @property
    def caveats(self) -> list[str]:
        run, notes = self._graph.run, []
        if run.state != "finished":
            notes.append(f"Run {run.id} is {run.state}: the same crawl command continues it.")
        options = {"assets": "assets=yes", "fragments": "fragments=yes", "sitemap": "sitemap=auto"}
        if off := [f"-a {typed}" for name, typed in options.items() if not run.options.get(name)]:
            notes.append(f"A crawl would check more with {' '.join(off)}.")
        unread = [node for node in self._graph.nodes if _is_unread_sitemap(node)]
        notes += [f"The sitemap {node.url} was not read: {_cause(node)}." for node in unread[:_MOST_SITEMAPS]]
        if more := unread[_MOST_SITEMAPS:]:
            notes.append(f"{counted(len(more), 'more sitemap')} could not be read.")
        if run.options.get("sitemap") and not can_tell_orphans(self._graph):
            notes.append("Pages that no click reaches cannot be told while any URL is too_deep or pending.")
        return notes

    def lines(self) -> list[str]:
        reasons = [f"  {count:,} {text}" for count, text in self.unchecked]
        return [self.headline + (":" if reasons else "."), *reasons, *self.caveats]


def _is_unread_sitemap(node: Node) -> bool:
    page = node.page
    was_read = page.outcome == "ok" and page.reading == "sitemap"
    return node.visit.route == SITEMAP and not was_read and page.outcome != "redirect"


def _cause(node: Node) -> str:
    page = node.page
    if page.outcome == "ok":
        return "it was fetched as a page"
    status = page.status if page.status != 200 else None
    return f"{status or ''} {page.detail or page.outcome}".strip()


def _reason(node: Node) -> str | None:
    if refuses_crawlers(node):
        return "refused"
    return node.page.outcome if node.page.outcome in _REASONS and node.page.status is None else None
