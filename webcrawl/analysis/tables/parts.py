"""The tables that only some questions need. Each is loaded, and cached, by itself."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import msgspec

from webcrawl.analysis.corpus import Corpus, Document
from webcrawl.output.table import Table
from webcrawl.store.reading import RunReader

if TYPE_CHECKING:
    from webcrawl.analysis.tables.session import Tables


class _Rank(msgspec.Struct, gc=False):
    id: int
    pagerank: float
    content_pagerank: float


class _Text(msgspec.Struct, gc=False):
    id: int
    text: str
    surroundings: str


class _Occurrence(msgspec.Struct, omit_defaults=True, gc=False):
    source: int
    to: str
    href: str | None
    text: str
    line: int | None
    position: str | None
    fragment: str = ""
    rel: str = ""


def _ranks(tables: "Tables") -> Iterable[_Rank]:
    from webcrawl.analysis.tables.pagerank import PageRanks

    ranks = PageRanks(tables, "is_page AND status IS NOT NULL")
    return map(_Rank, ranks.ids.tolist(), ranks.plain(), ranks.without_menu())


def _texts(tables: "Tables") -> Iterable[_Text]:
    pages = tables.pages(f"words IS NOT NULL AND {tables.run.has_text}", with_links=False)
    return (_Text(id_, page.content, page.surroundings) for id_, page in pages)


def _occurrences(tables: "Tables") -> Iterable[_Occurrence]:
    for id_, page in tables.pages("outlinks > 0", with_text=False):
        for link in page.links:
            # No element gives a redirect or a stylesheet's URL, and an older run kept none.
            if not (occurrences := link.occurrences):
                position = link.position if page.size else None
                yield _Occurrence(id_, link.url, None, link.text, None, position)
            for one in occurrences:
                fragment = one.href.partition("#")[2].strip()
                yield _Occurrence(
                    id_, link.url, one.href, one.text, one.line, one.position, fragment, one.rel
                )


def _documents(tables: "Tables") -> Iterable[Document]:
    return Corpus(tables.db, tables.run).rows() if tables.run.options.get("corpus") else ()


PARTS: dict[str, tuple[type[msgspec.Struct], Callable[["Tables"], Iterable[msgspec.Struct]]]] = {
    "ranks": (_Rank, _ranks),
    "texts": (_Text, _texts),
    "occurrence_rows": (_Occurrence, _occurrences),
    "documents": (Document, _documents),
}


def load_part(name: str, tables: "Tables") -> Table:
    if name == "items":  # whose columns are those that the spider gave them
        return Table.of_items(tables.duck, RunReader(tables.db, tables.run.id).items)
    row_type, rows = PARTS[name]
    return Table.of(tables.duck, row_type, rows(tables))
