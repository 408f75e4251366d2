"""What the report's scripts are given. A URL is named by its place in `urls`, to keep the file small."""

from itertools import groupby

import msgspec

from webcrawl.analysis.audit.coverage import Coverage
from webcrawl.analysis.audit.problems import FAILURES, HEADINGS, Name, Problem, find_problems
from webcrawl.analysis.diff.changes import Change, find_changes
from webcrawl.analysis.diff.digest import digest, totals
from webcrawl.analysis.graph import Graph, Node, page_parent
from webcrawl.analysis.pagerank import PageRanks
from webcrawl.analysis.wording import timestamp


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
    rank: float | None  # without the menu; 1 is the average page's
    targets: list[int]
    labels: list[int]  # for each target, a place in `Report.labels`


class Fault(msgspec.Struct, array_like=True, gc=False):
    """The audit's rows for one URL."""

    problem: Name
    url: str
    detail: str
    links: list[tuple[int | str | None, str]]  # the page, or a sitemap's URL, and the link's text


class Changes(msgspec.Struct):
    against: int
    totals: str
    rows: list[Change]


class Report(msgspec.Struct, kw_only=True, rename="camel"):
    run: int
    state: str
    reason: str
    started: str
    start_urls: list[str]
    urls: list[Url]
    labels: list[tuple[str, str]]  # a link's text and kind
    headings: dict[Name, str]
    failures: list[str]
    faults: list[Fault]
    coverage: str
    unchecked: list[tuple[int, str]]
    caveats: list[str]
    changes: Changes | None


def gather(graph: Graph, earlier: Graph | None) -> Report:
    run, coverage = graph.run, Coverage(graph)
    labels: dict[tuple[str, str], int] = {}
    nodes = [node for node in graph.nodes if not node.is_sitemap]
    place = {node.url: index for index, node in enumerate(nodes)}
    urls = _urls(graph, place, labels)
    changes = None
    if earlier:
        found = find_changes(earlier, graph)
        changes = Changes(earlier.run.id, totals(found), digest(found, earlier, graph))
    return Report(
        run=run.id,
        state=run.state,
        reason=run.reason,
        started=timestamp(run.started),
        start_urls=[node.url for node in graph.starts],
        urls=urls,
        labels=list(labels),
        headings=HEADINGS,
        failures=sorted(FAILURES),
        faults=_faults(find_problems(graph), place),
        coverage=coverage.headline,
        unchecked=coverage.unchecked,
        caveats=coverage.caveats,
        changes=changes,
    )


def _faults(problems: list[Problem], place: dict[str, int]) -> list[Fault]:
    return [
        Fault(*key, [(p.source and place.get(p.source, p.source), p.text) for p in group])
        for key, group in groupby(problems, key=lambda p: (p.problem, p.url, p.detail))
    ]


def _urls(graph: Graph, place: dict[str, int], labels: dict[tuple[str, str], int]) -> list[Url]:
    ranks = PageRanks(graph).without_menu()

    def describe(node: Node) -> Url:
        page, parent = node.page, page_parent(node)
        links = [link for link in node.edges if link.url in place]
        return Url(
            url=node.url,
            title=page.title,
            outcome=page.outcome,
            status=page.status,
            detail=page.detail,
            depth=node.depth,
            parent=place[parent.url] if parent else None,
            is_page=node.is_page,
            rank=round(ranks[node] * len(ranks), 2) if node in ranks else None,
            targets=[place[link.url] for link in links],
            labels=[labels.setdefault((link.text[:80], link.kind), len(labels)) for link in links],
        )

    return [describe(graph.by_url[url]) for url in place]
