"""What the report's scripts are given. A URL is named by its place in `urls`, to keep the file small."""

from collections.abc import Sequence
from heapq import nsmallest
from itertools import groupby, islice
from operator import attrgetter
from typing import Self

import msgspec

from webcrawl.analysis.audit.check import Problem, Site
from webcrawl.analysis.audit.kinds import Kind, Selection
from webcrawl.analysis.audit.links import is_broken
from webcrawl.analysis.audit.problems import problems_of
from webcrawl.analysis.audit.twins import without_twins
from webcrawl.analysis.caveats import Account, Comparison, Coverage
from webcrawl.analysis.diff.changes import find_changes
from webcrawl.analysis.diff.digest import digest
from webcrawl.analysis.graph import Graph, page_parent
from webcrawl.analysis.nodes import Node
from webcrawl.analysis.report.facts import FACTS
from webcrawl.analysis.report.findings import Finding, of_changes, of_problems, totals
from webcrawl.analysis.report.ranks import page_ranks
from webcrawl.analysis.wording import counted, minute

_LONGEST_LABEL = 80
# A browser needs more than a few seconds for a file with more than these.
MOST_LINKS = 1_000_000
MOST_WITH_FACTS = 30_000  # URLs
MOST_ROWS = 20_000  # of each kind of problem or change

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
    inlinks: int
    outlinks: int
    assets: int  # among those
    targets: Sequence[int] = ()
    labels: Sequence[int] = ()  # for each target, a place in `Report.labels`
    facts: Sequence[int] = ()  # places in `Report.facts`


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
    left_out: list[str] = []
    has_links = sum(len(node.target_numbers) for node in nodes) <= MOST_LINKS
    if not has_links:
        left_out.append("the lists of each page's links (`export links` has them)")
    if not (has_facts := len(nodes) <= MOST_WITH_FACTS):
        left_out.append("facts such as each page's description (`export pages` has them)")
    urls = _urls(graph, place, labels if has_links else None, facts if has_facts else None)
    problems: list[Finding] = []
    counts: dict[str, int] = {}
    site = Site(graph)
    for check in selection.checks:
        found = without_twins(problems_of(check, site), graph)
        counts[check.name] = len({problem.url for problem in found})
        problems += of_problems(_fewer(found), place)
        if len(found) > MOST_ROWS:
            left_out.append(
                f"some of the {len(found):,} rows of {check.name} (`audit --checks all -O FILE` has them)"
            )
    too_large = [f"The run is large, so this report leaves out {'; '.join(left_out)}."] if left_out else []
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
        alerts=[*coverage.alerts, *too_large],
        limits=Limits.of(coverage),
        changes=_changes(earlier, graph, place) if earlier else None,
    )


def _changes(old: Graph, new: Graph, place: dict[str, int]) -> Changes:
    found = find_changes(old, new)
    comparison = Comparison(old, new, found)
    rows = list(of_changes(digest(found, old, new), place))
    in_all, notes = totals(rows) or comparison.no_changes, []
    if len(rows) < len(found):
        notes.append(f"What repeats is folded: diff -O FILE lists all {counted(len(found), 'change')}.")
    shown = [row for _, group in groupby(rows, attrgetter("name")) for row in islice(group, MOST_ROWS)]
    if len(shown) < len(rows):
        notes.append(
            f"This report leaves out all but {MOST_ROWS:,} changes of each kind: diff -O FILE has them."
        )
    return Changes(old.run.id, in_all, shown, Limits.of(comparison, *notes))


def _fewer(problems: list[Problem]) -> list[Problem]:
    """At most MOST_ROWS. Each URL keeps its first rows, so one that every page links to crowds out no other."""
    if len(problems) <= MOST_ROWS:
        return problems
    by_url = (enumerate(rows) for _, rows in groupby(enumerate(problems), lambda row: row[1].url))
    kept = nsmallest(MOST_ROWS, ((turn, index) for rows in by_url for turn, (index, _) in rows))
    return [problems[index] for index in sorted(index for _, index in kept)]


def _urls(graph: Graph, place: dict[str, int], labels: Pairs | None, facts: Pairs | None) -> list[Url]:
    """Without `labels` or `facts` to fill, the links or the facts are left out."""
    ranks = page_ranks(graph)

    def describe(node: Node) -> Url:
        page, parent = node.page, page_parent(node)
        needs_links = labels is not None or node.clicks < len(node.target_numbers)
        links = [link for link in node.edges if link.url in place] if needs_links else None
        url = Url(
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
            inlinks=graph.inlinks(node),
            outlinks=len(node.target_numbers if links is None else links),
            assets=sum(link.kind == "asset" for link in links or ()),
        )
        if labels is not None and links:
            url.targets = [place[link.url] for link in links]
            url.labels = [labels.setdefault((_cut(link.text), link.kind), len(labels)) for link in links]
        if facts is not None:
            known = ((label, value) for label, fact in FACTS.items() if (value := fact(node)))
            url.facts = [facts.setdefault(pair, len(facts)) for pair in known]
        return url

    return [describe(graph.by_url[url]) for url in place]


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1].rstrip() + "…"
