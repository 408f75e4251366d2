"""What a run did not check and a diff could not compare, so that a limit never passes for a clean site.

`audit`, `diff` and the report all take these sentences from here.
"""

from collections import Counter

from webcrawl.analysis.audit.check import Check, Site
from webcrawl.analysis.audit.kinds import Selection
from webcrawl.analysis.audit.links import refuses_crawlers
from webcrawl.analysis.audit.signposts import can_tell_orphans
from webcrawl.analysis.diff.changes import Change, other_reading, stopped_short
from webcrawl.analysis.graph import Graph
from webcrawl.analysis.nodes import Node
from webcrawl.analysis.wording import counted
from webcrawl.store.entries import SITEMAP
from webcrawl.store.runs import Run

_REASONS = {
    "too_deep": "beyond the depth limit (too_deep): crawl with -s DEPTH_LIMIT=0",
    "pending": "still waiting when the run stopped (pending)",
    "off_site": "on other sites (off_site): crawl with -a external=yes",
    "robots": "forbidden by robots.txt (robots)",
    "excluded": "left out, as by a rule, nofollow or a proxy (excluded): export pages says why",
    "trap": "cut off as endless (trap): crawl with -a traps=no",
    "too_large": "over a limit (too_large)",
    "refused": "on other sites that turn crawlers away (could not check)",
    "not_due": "not asked for again, so an earlier run's answer stands (revisit)",
}
_WITH_EXTERNAL = {"off_site": "on other sites, named only by a sitemap or a page not followed (off_site)"}
_MOST_NAMED = 3
_LIVE = ("ok", "redirect")


class Account:
    """How much was looked at, how much was not and why, and what else the reader should know."""

    headline: str
    left_out: list[tuple[int, str]]
    caveats: list[str]

    def counts(self) -> list[str]:
        reasons = [f"  {count:,} {text}" for count, text in self.left_out]
        return [self.headline + (":" if reasons else "."), *reasons]

    def lines(self) -> list[str]:
        return [*self.counts(), *self.caveats]


class Coverage(Account):
    """Of one run."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._site = graph, Site(graph)
        reasons = Counter(_reason(node, graph.run) for node in graph.nodes if not node.is_sitemap)
        checked = reasons.pop(None, 0)
        texts = _REASONS | (_WITH_EXTERNAL if graph.run.options.get("external") else {})
        self.left_out = [(reasons[name], text) for name, text in texts.items() if reasons[name]]
        self.headline = (
            f"{counted(checked, 'URL')} checked; {counted(reasons.total(), 'linked URL')} not checked"
        )
        # Alerts are the caveats that put the whole result in doubt.
        self.alerts = [*_state(graph.run), *_lost_starts(graph)]
        if stale := reasons["not_due"]:
            self.alerts.append(f"What is said of {counted(stale, 'URL')} is from an earlier run.")
        self.caveats = [*self.alerts, *self._checks_off(), *self._sitemaps()]

    def looked_for(self, check: Check) -> bool:
        """Whether finding none of this kind means anything."""
        return (not check.needs or self._is_on(check.needs)) and check.can_tell(self._site)

    def _is_on(self, typed: str) -> bool:
        return bool(self._graph.run.options.get(typed.partition("=")[0]))

    def _checks_off(self) -> list[str]:
        needed = dict.fromkeys(["assets=yes", *(check.needs for check in Selection().checks if check.needs)])
        off = [f"-a {typed}" for typed in needed if not self._is_on(typed)]
        return [f"A crawl would check more with {' '.join(off)}."] if off else []

    def _sitemaps(self) -> list[str]:
        unread = [node for node in self._graph.nodes if _is_unread_sitemap(node)]
        notes = [f"The sitemap {node.url} was not read: {_cause(node)}." for node in unread[:_MOST_NAMED]]
        if more := unread[_MOST_NAMED:]:
            notes.append(f"{counted(len(more), 'more sitemap')} could not be read.")
        if self._is_on("sitemap") and not can_tell_orphans(self._graph):
            notes.append("Pages that no click reaches cannot be told while any URL is too_deep or pending.")
        return notes


class Comparison(Account):
    """Of two runs. `changes` must be all that were found between them."""

    def __init__(self, old: Graph, new: Graph, changes: list[Change]) -> None:
        judged = {change.url for change in changes if change.change in ("page_added", "page_removed")}
        urls = {node.url for graph in (old, new) for node in graph.pages if node.outcome in _LIVE}
        reasons = Counter(_why_not_compared(url, old, new) for url in sorted(urls) if url not in judged)
        self._compared = reasons.pop("", 0) + len(judged)
        self.left_out = [(count, text) for text, count in reasons.most_common()]
        self.headline = f"{counted(self._compared, 'page')} compared; {reasons.total():,} not compared"
        self.caveats = [*_state(old.run), *_state(new.run)]
        if len({run.options.get("source") for run in (old.run, new.run)}) > 1:
            sources = (
                f"run {g.run.id} read {g.run.options.get('source') or 'the site itself'}" for g in (old, new)
            )
            self.caveats.append(f"The runs have different sources: {', and '.join(sources)}.")
        if differing := other_reading(old, new):
            self.caveats.append(
                f"The runs differ in {', '.join(differing)}, which may account for some changes."
                " No page is called added or removed on the evidence of links."
            )
        elif stopped_short(new):
            self.caveats.append(
                f"Removals could not be judged: run {new.run.id} left URLs too_deep or pending, so a page"
                " counts as removed only if it answers 404 or 410."
            )

    @property
    def no_changes(self) -> str:
        """What may be claimed if none were found."""
        if not self._compared:
            return "no page could be compared"
        if self.left_out:
            return f"no changes in the {counted(self._compared, 'page')} that could be compared"
        return "no changes"


def passed_over(newest: Run, chosen: Run) -> list[str]:
    line = f"Run {newest.id} is newer, but {newest.state}. --run {newest.id} reads it all the same."
    return [] if newest.id == chosen.id else [line]


def _state(run: Run) -> list[str]:
    if run.state == "failed":
        return [f"Run {run.id} failed: {run.reason.rstrip('.')}."]
    if run.state == "unfinished":
        return [f"Run {run.id} is unfinished: the same crawl command continues it."]
    return []


def _lost_starts(graph: Graph) -> list[str]:
    notes = []
    for start in graph.starts:
        final = start.final
        if final is None or final.outcome not in ("ok", "pending"):
            cause = _cause(final) if final else "a redirect loop"
            notes.append(f"The start URL {start.url} led to no page: {cause}.")
    if more := notes[_MOST_NAMED:]:
        notes[_MOST_NAMED:] = [f"{counted(len(more), 'more start URL')} led to no page."]
    return notes


def _why_not_compared(url: str, old: Graph, new: Graph) -> str:
    for graph in (new, old):
        node = graph.by_url.get(url)
        if node is None or node.status is None:
            return f"that run {graph.run.id} did not reach"
    if _was_not_due(new.by_url[url], new.run):
        return f"that run {new.run.id} did not ask for again (revisit)"
    return ""


def _was_not_due(node: Node, run: Run) -> bool:
    """A page that the revisit policy passed over keeps the time of its last answer, in whole seconds."""
    return node.checked is not None and node.checked < int(run.started)


def _is_unread_sitemap(node: Node) -> bool:
    if node.route != SITEMAP or node.outcome == "redirect":
        return False
    return not (node.outcome == "ok" and node.page.reading == "sitemap" and node.links)


def _cause(node: Node) -> str:
    page = node.page
    if page.outcome == "ok":
        return "it lists no URL" if page.reading == "sitemap" else "it was fetched as a page"
    status = page.status if page.status != 200 else None
    return f"{status or ''} {page.detail or page.outcome}".strip()


def _reason(node: Node, run: Run) -> str | None:
    if refuses_crawlers(node):
        return "refused"
    if node.outcome in _REASONS and node.status is None:
        return node.outcome
    return "not_due" if _was_not_due(node, run) else None
