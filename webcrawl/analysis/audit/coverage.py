"""What a run did not check, so that a limit never passes for a clean site."""

from collections import Counter

from webcrawl.analysis.audit.problems import can_tell_orphans, refuses_crawlers
from webcrawl.analysis.graph import Graph, Node
from webcrawl.analysis.wording import counted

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


class Coverage:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        reasons = Counter(_reason(node) for node in graph.nodes if not node.is_sitemap)
        self.checked = reasons.pop(None, 0)
        self.unchecked = [(reasons[name], text) for name, text in _REASONS.items() if reasons[name]]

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
        if run.options.get("sitemap") and not can_tell_orphans(self._graph):
            notes.append("Pages that no click reaches cannot be told while any URL is too_deep or pending.")
        return notes

    def lines(self) -> list[str]:
        reasons = [f"  {count:,} {text}" for count, text in self.unchecked]
        return [self.headline + (":" if reasons else "."), *reasons, *self.caveats]


def _reason(node: Node) -> str | None:
    if refuses_crawlers(node):
        return "refused"
    return node.page.outcome if node.page.outcome in _REASONS and node.page.status is None else None
