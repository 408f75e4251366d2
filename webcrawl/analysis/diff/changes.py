"""Compares two runs. A change is reported only if both runs saw enough to be sure of it."""

from collections.abc import Iterator
from typing import Literal, get_args

import msgspec

from webcrawl.analysis.audit.check import Problem
from webcrawl.analysis.audit.kinds import FAILING
from webcrawl.analysis.audit.links import GONE
from webcrawl.analysis.audit.problems import find_problems
from webcrawl.analysis.diff.edits import edited_fields, edited_parts, links_of
from webcrawl.analysis.diff.noise import Noise
from webcrawl.analysis.graph import Graph
from webcrawl.analysis.indexing import is_indexable, why_hidden
from webcrawl.analysis.nodes import Node
from webcrawl.store.entries import CHECK
from webcrawl.store.runs import Run
from webcrawl.urls.routes import without_anchor, without_fragment

Name = Literal[
    "newly_broken",
    "fixed",
    "page_hidden",
    "page_shown",
    "page_added",
    "page_removed",
    "page_changed",
    "link_added",
    "link_removed",
]
NAMES: tuple[Name, ...] = get_args(Name)

_READING_OPTIONS = ("drop_params", "keep_params", "render", "click", "logged_in", "login_user")


class Change(msgspec.Struct, gc=False, rename={"source": "from"}):
    change: Name
    url: str
    source: str | None = None
    text: str = ""
    detail: str = ""


def find_changes(old: Graph, new: Graph, *, with_noise: bool = False) -> list[Change]:
    noise = Noise(old, new, is_wanted=with_noise)
    added = _unknown_to(old, new)
    # A page that lost its links may have moved to one that was not fetched, as posts do in a blog's archive.
    removed = set() if stopped_short(new) else _unknown_to(new, old)
    removed |= {n for n in old.pages if _exists(n) and (t := new.by_url.get(n.url)) and t.status in GONE}
    changes = [
        *_whole_pages("page_added", "link_added", noise.without(added), old),
        *_whole_pages("page_removed", "link_removed", noise.without(removed), new),
        *_visibility(old, new),
        *_edits(old, new, noise),
        *_breakage(old, new, added, noise),
    ]
    return sorted(changes, key=lambda c: (NAMES.index(c.change), c.url, c.source or ""))


def other_reading(old: Graph, new: Graph) -> list[str]:
    """The options that made the two runs see the same page differently."""
    return [name for name in _READING_OPTIONS if old.run.options.get(name) != new.run.options.get(name)]


def share_a_start(old: Run, new: Run) -> bool:
    return not set(old.options["start_urls"]).isdisjoint(new.options["start_urls"])


def stopped_short(graph: Graph) -> bool:
    return any(n.outcome in ("too_deep", "pending") and n.route != CHECK for n in graph.nodes)


def _exists(node: Node | None) -> bool:
    return node is not None and node.outcome in ("ok", "redirect")


def _was_read(node: Node | None) -> bool:
    """Whether its links are known. A URL that was only checked has a status and no more."""
    return node is not None and _exists(node) and bool(node.has_facts or node.location or node.page.reading)


def _was_read_as(node: Node, twin: Node) -> bool:
    """A sitemap that is fetched as a plain file yields no links, nor did SVG or XML to an older reader."""
    if not twin.has_facts and node.has_facts and node.targets and twin.outcome == "ok" and not twin.has_html:
        return False
    return _was_read(twin) and _was_read_as_sitemap(node) == _was_read_as_sitemap(twin)


def _was_read_as_sitemap(node: Node) -> bool:
    return node.is_sitemap and node.page.reading == "sitemap"


def _unknown_to(other: Graph, graph: Graph) -> set[Node]:
    """The pages of `graph` that the other run never met, though it read all that leads to them."""
    if other_reading(other, graph):
        return set()
    if not (unmet := {node for node in graph.nodes if node.url not in other.by_url}):
        return unmet
    # Whatever lies behind a page that the other run could not read may be there still.
    blind = [n for n in graph.nodes if n not in unmet and not _was_read_as(n, other.by_url[n.url])]
    listed = {link.url for node in graph.nodes if node.is_sitemap for link in node.links}
    blind += [n for n in graph.starts if n in unmet]
    blind += [n for n in unmet if n.is_sitemap and n.url not in listed]
    unmet.difference_update(blind)
    for node in blind:
        for link in node.links:
            if (target := graph.by_url.get(link.url)) in unmet:
                unmet.remove(target)
                blind.append(target)
    return {node for node in unmet if node.is_page and _exists(node)}


def _whole_pages(page_change: Name, link_change: Name, nodes: set[Node], other: Graph) -> Iterator[Change]:
    for node in nodes:
        detail = ""
        if page_change == "page_removed":
            twin = other.by_url.get(node.url)
            detail = f"now {twin.status}" if twin else "no longer linked"
        yield Change(page_change, node.url, None, node.page.title, detail)
        yield from (Change(link_change, url, node.url, link.text) for url, link in links_of(node).items())


def _visibility(old: Graph, new: Graph) -> Iterator[Change]:
    for node in new.nodes:
        twin = old.by_url.get(node.url)
        if twin is None or not (node.is_page or twin.is_page):
            continue
        if reason := _hidden_since(twin, node, old):
            yield Change("page_hidden", node.url, None, twin.page.title, reason)
        elif reason := _hidden_since(node, twin, new):
            yield Change("page_shown", node.url, None, node.page.title, f"was: {reason}")


def _hidden_since(shown: Node, hidden: Node, graph: Graph) -> str:
    """Why `hidden` is, if the run of `shown` would have noticed that too."""
    if not is_indexable(shown):
        return ""
    if hidden.outcome == "robots":
        return why_hidden(hidden) if graph.run.options.get("ROBOTSTXT_OBEY", True) else ""
    # An older reader did not read canonical links.
    return why_hidden(hidden) if hidden.noindex or shown.has_facts else ""


def _edits(old: Graph, new: Graph, noise: Noise) -> Iterator[Change]:
    # A field whose selector was changed says nothing of the page.
    fields = [
        field[0]
        for field in new.run.options.get("fields") or ()
        if field in (old.run.options.get("fields") or ())
    ]
    for node in new.pages:
        twin = old.by_url.get(node.url)
        if (
            twin is None
            or twin.is_sitemap
            or twin.version == node.version
            or not (_exists(twin) and _exists(node))
            or noise.is_all_that_changed(twin, node)
        ):
            continue
        was, now = (
            (links_of(twin), links_of(node))
            if _was_read_as(node, twin) and _was_read_as(twin, node)
            else ({}, {})
        )
        parts = (*edited_fields(twin.page, node.page, fields), edited_parts(twin.page, node.page, was, now))
        if detail := "; ".join(filter(None, parts)):
            yield Change("page_changed", node.url, None, node.page.title, detail)
            yield from (Change("link_added", url, node.url, now[url].text) for url in now.keys() - was.keys())
            yield from (
                Change("link_removed", url, node.url, was[url].text) for url in was.keys() - now.keys()
            )


def _breakage(old: Graph, new: Graph, added: set[Node], noise: Noise) -> Iterator[Change]:
    fragments = all(graph.run.options.get("fragments") for graph in (old, new))
    # An older reader read fragments differently, so what only one of the runs finds may be no change.
    fragments &= len({any(n.has_facts for n in graph.pages) for graph in (old, new)}) == 1
    before, after = (_failures(graph, fragments) for graph in (old, new))
    added_urls = {node.url for node in added}
    # Each edit of a wiki adds a hidden page with the site's footer, whose dead links are no news.
    hidden, known = {node.url for node in added - noise.without(added)}, {url for url, _ in before}
    for (url, source), problem in after.items():
        if source in hidden and url in known:
            continue
        if (url, source) not in before and (source in added_urls or _was_sound(problem, old, new)):
            yield Change("newly_broken", url, source, problem.text, problem.detail)
    still_broken = {url for url, _ in after}
    for (url, source), problem in before.items():
        if url not in still_broken and _works(problem, new):
            yield Change("fixed", url, source, problem.text, f"was: {problem.detail}")


def _failures(graph: Graph, fragments: bool) -> dict[tuple[str, str | None], Problem]:
    checks = [check() for check in FAILING if fragments or check.name != "broken_fragment"]
    return {(p.url, p.source): p for p in find_problems(graph, checks)}


def _target_of(problem: Problem, graph: Graph) -> str:
    """With render=yes a route such as #/about is part of the page's URL."""
    return (without_anchor if graph.run.options.get("render") else without_fragment)(problem.url)


def _works(problem: Problem, graph: Graph) -> bool:
    """Whether that run, in which the link is no failure, did try it."""
    target = graph.by_url.get(_target_of(problem, graph))
    if target is None or not _exists(target.final):
        return False
    return problem.problem != "broken_fragment" or _was_read(graph.by_url.get(problem.source or ""))


def _was_sound(problem: Problem, old: Graph, new: Graph) -> bool:
    """Whether the link worked in the old run, or its page did not have it yet."""
    if _works(problem, old):
        return True
    source = old.by_url.get(problem.source or "")
    if source is None or not _was_read_as(new.by_url[source.url], source):
        return False
    url = _target_of(problem, new)
    if any(link.url == url for link in source.links):
        return False
    kind = next((link.kind for link in new.by_url[source.url].edges if link.url == url), None)
    if kind == "alternate":
        return bool(old.run.options.get("alternates"))
    if kind not in (None, "asset"):
        return True
    # An older reader found fewer assets and no malformed links, and a run without assets=yes found no assets.
    needs_assets = kind == "asset" or new.run.options.get("assets")
    return source.has_facts and bool(old.run.options.get("assets") or not needs_assets)
