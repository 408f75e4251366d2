"""A row for every URL that the run met."""

from collections.abc import Iterator

import msgspec

from webcrawl.analysis.graph import Graph
from webcrawl.analysis.indexing import is_indexable
from webcrawl.analysis.output import Output
from webcrawl.analysis.pagerank import PageRanks
from webcrawl.analysis.tables import write_lines, write_table
from webcrawl.analysis.wording import timestamp


class PageRow(msgspec.Struct, kw_only=True, gc=False):
    url: str
    outcome: str
    status: int | None
    detail: str
    depth: int | None
    parent: str | None
    final_url: str | None
    title: str
    content_type: str
    internal: bool
    noindex: bool
    inlinks: int
    outlinks: int
    pagerank: float | None
    content_pagerank: float | None
    checked: str | None
    corpus: str | None
    description: str
    h1: str
    canonical: str
    indexable: bool
    lang: str
    bytes: int | None
    seconds: float | None


def export_pages(graph: Graph, output: Output) -> None:
    if output.format == "txt":
        write_lines(output, (node.url for node in graph.nodes))
    else:
        write_table(output, *page_table(graph))


def page_table(graph: Graph) -> tuple[type[msgspec.Struct], Iterator[msgspec.Struct]]:
    """The type of its rows, which has a column for each of the run's fields, and the rows."""
    names = {f"field_{n}": name for n, (name, _) in enumerate(graph.run.options.get("fields") or ())}
    columns = [(attribute, str | None) for attribute in names]
    row_type = msgspec.defstruct("Row", columns, bases=(PageRow,), rename=names, kw_only=True)
    return row_type, _rows(graph, row_type, names)


def _rows(graph: Graph, row_type: type[msgspec.Struct], names: dict[str, str]) -> Iterator[msgspec.Struct]:
    ranks = PageRanks.of(graph)
    plain, without_menu = ranks.plain(), ranks.without_menu()
    for node in graph.nodes:
        page, final, checked = node.page, node.final, node.checked
        yield row_type(
            url=node.url,
            outcome=page.outcome,
            status=page.status,
            detail=page.detail if final else page.detail or "redirect loop",
            depth=node.depth,
            parent=node.parent.url if node.parent else None,
            final_url=final.url if final else None,
            title=page.title,
            content_type=page.content_type,
            internal=node.internal,
            noindex=page.noindex,
            inlinks=graph.inlinks(node),
            outlinks=len(node.target_numbers),
            pagerank=plain.get(node),
            content_pagerank=without_menu.get(node),
            checked=timestamp(checked) if checked else None,
            corpus=node.verdict,
            description=page.description,
            h1=page.h1,
            canonical=page.canonical,
            indexable=is_indexable(node),
            lang=page.lang,
            bytes=page.size,
            seconds=page.seconds,
            **{attribute: page.fields.get(name) for attribute, name in names.items()},
        )
