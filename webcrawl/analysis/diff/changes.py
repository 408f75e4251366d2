"""Compares two runs. A change is reported only if both runs saw enough to be sure of it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, get_args

import msgspec

from webcrawl.analysis.audit.kinds import FAILURES
from webcrawl.analysis.audit.problems import Problem, find_failures
from webcrawl.analysis.graph import Graph, Node
from webcrawl.items import Link
from webcrawl.store.entries import CHECK

Name = Literal[
    "newly_broken", "fixed", "page_added", "page_removed", "page_changed", "link_added", "link_removed"
]
NAMES: tuple[Name, ...] = get_args(Name)

_GONE = (404, 410)
_READING_OPTIONS = ("drop_params", "keep_params", "render", "click", "logged_in", "login_user")


class Change(msgspec.Struct, gc=False, rename={"source": "from"}):
    change: Name
    url: str
    source: str | None = None
    text: str = ""
    detail: str = ""


def find_changes(old: Graph, new: Graph) -> list[Change]:
    added = _unknown_to(old, new)
    # A page that lost its links may have moved to one that was not fetched, as posts do in a blog's archive.
    removed = set() if stopped_short(new) else _unknown_to(new, old)
    removed |= {
        n for n in old.pages if _exists(n) and (t := new.by_url.get(n.url)) and t.page.status in _GONE
    }
    changes = [
        *_whole_pages("page_added", "link_added", added, old),
        *_whole_pages("page_removed", "link_removed", removed, new),
        *_edits(old, new),
        *_breakage(old, new, added),
    ]
    return sorted(changes, key=lambda c: (NAMES.index(c.change), c.url, c.source or ""))


def other_reading(old: Graph, new: Graph) -> list[str]:
    """The options that made the two runs see the same page differently."""
    return [name for name in _READING_OPTIONS if old.run.options.get(name) != new.run.options.get(name)]


def stopped_short(graph: Graph) -> bool:
    return any(n.page.outcome in ("too_deep", "pending") and n.visit.route != CHECK for n in graph.nodes)


def _exists(node: Node | None) -> bool:
    return node is not None and node.page.outcome in ("ok", "redirect")


def _was_read(node: Node | None) -> bool:
    """Whether its links are known. A URL that was only checked has a status and no more."""
    return node is not None and _exists(node) and bool(node.page.reading or node.page.location)


def _was_read_as(node: Node, twin: Node) -> bool:
    """A sitemap that is fetched as a plain file yields no links."""
    return _was_read(twin) and (node.page.reading == "sitemap") == (twin.page.reading == "sitemap")


def _links(node: Node) -> dict[str, Link]:
    """Assets are left out, as in `Page.differs_from`: their URLs carry build tokens."""
    return {link.url: link for link in node.edges if link.kind != "asset"}


def _unknown_to(other: Graph, graph: Graph) -> set[Node]:
    """The pages of `graph` that the other run never met, though it read all that leads to them."""
    if other_reading(other, graph):
        return set()
    unmet = {node for node in graph.nodes if node.url not in other.by_url}
    # Whatever lies behind a page that the other run could not read may be there still.
    blind = [n for n in graph.nodes if n not in unmet and not _was_read_as(n, other.by_url[n.url])]
    listed = {link.url for node in graph.nodes if node.is_sitemap for link in node.visit.links}
    blind += [n for n in graph.starts if n in unmet]
    blind += [n for n in unmet if n.is_sitemap and n.url not in listed]
    unmet.difference_update(blind)
    for node in blind:
        for link in node.visit.links:
            if (target := graph.by_url.get(link.url)) in unmet:
                unmet.remove(target)
                blind.append(target)
    return {node for node in unmet if node.is_page and _exists(node)}


def _whole_pages(page_change: Name, link_change: Name, nodes: set[Node], other: Graph) -> Iterator[Change]:
    for node in nodes:
        detail = ""
        if page_change == "page_removed":
            twin = other.by_url.get(node.url)
            detail = f"now {twin.page.status}" if twin else "no longer linked"
        yield Change(page_change, node.url, None, node.page.title, detail)
        yield from (Change(link_change, url, node.url, link.text) for url, link in _links(node).items())


def _edits(old: Graph, new: Graph) -> Iterator[Change]:
    for node in new.pages:
        twin = old.by_url.get(node.url)
        if (
            twin is None
            or twin.is_sitemap
            or twin.visit.version == node.visit.version
            or not (_exists(twin) and _exists(node))
        ):
            continue
        before, after = replace(twin.page, links=twin.edges), replace(node.page, links=node.edges)
        if not after.differs_from(before):
            continue
        was, now = (_links(twin), _links(node)) if _was_read(twin) and _was_read(node) else ({}, {})
        parts = ["text"] * (before.text_hash != after.text_hash) + ["links"] * (was.keys() != now.keys())
        detail = " and ".join(["title"] * (before.title != after.title) + parts)
        if before.status != after.status:
            detail = f"status {before.status} -> {after.status}"
        yield Change("page_changed", node.url, None, after.title, detail)
        yield from (Change("link_added", url, node.url, now[url].text) for url in now.keys() - was.keys())
        yield from (Change("link_removed", url, node.url, was[url].text) for url in was.keys() - now.keys())


def _breakage(old: Graph, new: Graph, added: set[Node]) -> Iterator[Change]:
    fragments = all(graph.run.options.get("fragments") for graph in (old, new))
    before, after = (_failures(graph, fragments) for graph in (old, new))
    added_urls = {node.url for node in added}
    for (url, source), problem in after.items():
        if (url, source) not in before and (source in added_urls or _was_sound(problem, old, new)):
            yield Change("newly_broken", url, source, problem.text, problem.detail)
    still_broken = {url for url, _ in after}
    for (url, source), problem in before.items():
        if url not in still_broken and _works(problem, new):
            yield Change("fixed", url, source, problem.text, f"was: {problem.detail}")


def _failures(graph: Graph, fragments: bool) -> dict[tuple[str, str | None], Problem]:
    names = FAILURES if fragments else FAILURES - {"broken_fragment"}
    return {(p.url, p.source): p for p in find_failures(graph) if p.problem in names}


def _works(problem: Problem, graph: Graph) -> bool:
    """Whether that run, in which the link is no failure, did try it."""
    target = graph.by_url.get(problem.url.partition("#")[0])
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
    url = problem.url.partition("#")[0]
    if any(link.url == url for link in source.visit.links):
        return False
    # A run without assets=yes says nothing of which assets a page had.
    is_asset = any(link.url == url and link.kind == "asset" for link in new.by_url[source.url].edges)
    return not is_asset or bool(old.run.options.get("assets"))
