"""What the report's scripts are given. A URL is named by its place in `urls`, to keep the file small."""

from collections import Counter
from typing import Self

import msgspec

from webcrawl.analysis.audit.kinds import Kind, Selection
from webcrawl.analysis.audit.links import is_broken
from webcrawl.analysis.audit.problems import find_problems
from webcrawl.analysis.caveats import Account, Comparison, Coverage
from webcrawl.analysis.diff.changes import find_changes
from webcrawl.analysis.diff.digest import digest
from webcrawl.analysis.graph import Graph, Node, page_parent
from webcrawl.analysis.report.facts import FACTS
from webcrawl.analysis.report.findings import Finding, of_changes, of_problems, totals
from webcrawl.analysis.report.ranks import page_ranks
from webcrawl.analysis.wording import counted, minute

_LONGEST_LABEL = 80

Pairs = dict[tuple[str, str], int]  # numbers each distinct pair, so that the file holds it once


class Url(msgspec.Struct, array_like=True, gc=False):
    """site.js unpacks these fields in this order."""

    url: str
    title: str
    outcome: str
    status: int | None
    detail: str
    depth: int | None
    parent: int | None
    is_page: bool
    is_broken: bool
    rank: float | None
    targets: list[int]
    labels: list[int]  # for each target, a place in `Report.labels`
    facts: list[int]  # places in `Report.facts`


class Check(msgspec.Struct):
    kind: Kind
    count: int | None  # of distinct URLs; None if the run could not look for this kind


class Limits(msgspec.Struct, rename="camel"):
    headline: str
    left_out: list[tuple[int, str]]
    caveats: list[str]

    @classmethod
    def of(cls, account: Account, *more: str) -> Self:
        return cls(account.headline, account.left_out, [*account.caveats, *more])


class Changes(msgspec.Struct):
    against: int
    totals: str
    rows: list[Finding]
    limits: Limits


class Report(msgspec.Struct, kw_only=True, rename="camel"):
    run: int
    state: str
    reason: str
    started: str
    start_urls: list[str]
    start_pages: list[str]  # where each start URL ends, after any redirects
    urls: list[Url]
    labels: list[tuple[str, str]]  # a link's text and kind
    facts: list[tuple[str, str]]  # a label and its value
    checks: list[Check]
    problems: list[Finding]
    alerts: list[str]
    limits: Limits
    changes: Changes | None


def gather(graph: Graph, earlier: Graph | None, selection: Selection | None = None) -> Report:
    selection = selection or Selection(["all"])
    run, coverage = graph.run, Coverage(graph)
    labels: Pairs = {}
    facts: Pairs = {}
    nodes = [node for node in graph.nodes if not node.is_sitemap]
    place = {node.url: index for index, node in enumerate(nodes)}
    urls = _urls(graph, place, labels, facts)
    problems = of_problems(find_problems(graph, selection.checks), place)
    counts = Counter(name for name, _ in {(problem.name, problem.url) for problem in problems})
    return Report(
        run=run.id,
        state=run.state,
        reason=run.reason,
        started=minute(run.started),
        start_urls=[node.url for node in graph.starts],
        start_pages=[(node.final or node).url for node in graph.starts],
        urls=urls,
        labels=list(labels),
        facts=list(facts),
        checks=[
            Check(selection.kinds[c.name], counts[c.name] or (0 if coverage.looked_for(c) else None))
            for c in selection.checks
        ],
        problems=problems,
        alerts=coverage.alerts,
        limits=Limits.of(coverage),
        changes=_changes(earlier, graph, place) if earlier else None,
    )


def _changes(old: Graph, new: Graph, place: dict[str, int]) -> Changes:
    found = find_changes(old, new)
    comparison = Comparison(old, new, found)
    rows = list(of_changes(digest(found, old, new), place))
    notes = []
    if len(rows) < len(found):
        notes.append(f"What repeats is folded: diff -O FILE lists all {counted(len(found), 'change')}.")
    return Changes(old.run.id, totals(rows) or comparison.no_changes, rows, Limits.of(comparison, *notes))


def _urls(graph: Graph, place: dict[str, int], labels: Pairs, facts: Pairs) -> list[Url]:
    ranks = page_ranks(graph)

    def describe(node: Node) -> Url:
        page, parent = node.page, page_parent(node)
        links = [link for link in node.edges if link.url in place]
        known = [(label, value) for label, fact in FACTS.items() if (value := fact(node))]
        return Url(
            url=node.url,
            title=page.title,
            outcome=page.outcome,
            status=page.status,
            detail=page.detail,
            depth=node.depth,
            parent=place[parent.url] if parent else None,
            is_page=node.is_page,
            is_broken=node.final is None or is_broken(node),
            rank=round(ranks[node], 2) if node in ranks else None,
            targets=[place[link.url] for link in links],
            labels=[labels.setdefault((_cut(link.text), link.kind), len(labels)) for link in links],
            facts=[facts.setdefault(pair, len(facts)) for pair in known],
        )

    return [describe(graph.by_url[url]) for url in place]


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1].rstrip() + "…"
