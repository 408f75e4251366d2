"""The report's list of URLs, in which a URL is named by its place, to keep the file small."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import msgspec

from webcrawl.analysis.exports.tree import page_parents
from webcrawl.analysis.report.facts import FACTS
from webcrawl.analysis.tables.depths import NONE
from webcrawl.analysis.tables.pagerank import PageRanks
from webcrawl.analysis.tables.session import Tables
from webcrawl.output.duck import Row, batched

Pairs = dict[tuple[str, str], int]  # numbers each distinct pair, so that the file holds it once

_LONGEST_LABEL = 80
SHOWN = "(SELECT id, url, row_number() OVER (ORDER BY id) - 1 AS place FROM nodes WHERE NOT is_sitemap)"
_SITEMAPS = "(SELECT id FROM nodes WHERE is_sitemap)"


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


def encoded_urls(tables: Tables, labels: Pairs | None, facts: Pairs | None) -> msgspec.Raw:
    """Return the list as JSON, which takes far less memory. With no `labels` or `facts` to fill, it has none."""
    encoded = bytearray(b"[")
    for batch in batched(_urls(tables, labels, facts)):
        encoded += (b"," if len(encoded) > 1 else b"") + msgspec.json.encode(batch)[1:-1]
    encoded += b"]"
    return msgspec.Raw(encoded)


def _urls(tables: Tables, labels: Pairs | None, facts: Pairs | None) -> Iterator[Url]:
    ranks, parents = _ranks(tables), page_parents(tables)
    places = [NONE] * len(parents)
    for id_, place in tables.rows(f"SELECT id, place FROM {SHOWN}"):
        places[id_] = place
    edges = f"SELECT source, target, text, kind FROM edges WHERE target NOT IN {_SITEMAPS} AND {{}} ORDER BY place"
    links = groupby(tables.edge_rows(edges), itemgetter(0))
    wanted = "" if facts is None else ", ".join(FACTS.values())
    rows = tables.rows(f"""
        SELECT id, url, title, outcome, status, detail, depth, NULL AS parent, is_page, final IS NULL OR is_broken,
            NULL AS rank, inlinks, coalesce(shown, 0), coalesce(assets, 0), [{wanted}]
        FROM answers LEFT JOIN (
            SELECT source AS id, count(*) AS shown, count(*) FILTER (kind = 'asset') AS assets
            FROM edges WHERE target NOT IN {_SITEMAPS} GROUP BY source
        ) USING (id) WHERE NOT is_sitemap ORDER BY id
    """)
    for id_, *columns, values in rows:
        url = Url(*columns)
        url.rank = ranks[id_]
        url.parent = None if parents[id_] == NONE else places[parents[id_]]
        if labels is not None and url.outlinks:
            its_links: list[Row] = list(next(links)[1])
            url.targets = [places[target] for _, target, _, _ in its_links]
            url.labels = [
                labels.setdefault((_cut(text), kind), len(labels)) for _, _, text, kind in its_links
            ]
        if facts is not None:
            url.facts = [
                facts.setdefault(pair, len(facts)) for pair in zip(FACTS, values, strict=True) if pair[1]
            ]
        yield url


def _ranks(tables: Tables) -> list[float | None]:
    """PageRank as a visitor meets the site: without the menu, through redirects, and with 1 for the average page."""
    ranks = PageRanks(tables, "is_page AND outcome = 'ok'", through_redirects=True)
    by_id: list[float | None] = [None] * tables.value("SELECT count(*) FROM nodes")
    for id_, rank in zip(ranks.ids.tolist(), ranks.without_menu(), strict=True):
        by_id[id_] = round(rank * len(ranks.ids), 2)
    return by_id


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1].rstrip() + "…"
