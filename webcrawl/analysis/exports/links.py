"""Every edge, sorted by its two ends."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter, itemgetter

from webcrawl.analysis.tables.public import sorted_links
from webcrawl.analysis.tables.session import Tables
from webcrawl.items import Link, distinct
from webcrawl.output.destination import Destination
from webcrawl.output.rows import Edge, link_line
from webcrawl.output.table import Table
from webcrawl.output.writers import write_table
from webcrawl.store.runs import Runs

# A loop has no last target. That of another redirect may be a URL that was never requested, and so has no node.
_RESOLVED = """
    SELECT page.url, page.depth, page.has_facts, final.status,
        CASE WHEN final.outcome = 'redirect' AND other.final IS NOT NULL AND final.location <> '' THEN final.location
            ELSE final.url END,
        text, kind, edges.nofollow, position
    FROM edges JOIN nodes AS page ON page.id = source JOIN nodes AS other ON other.id = target
    JOIN nodes AS final ON final.id = coalesce(other.final, other.id)
    WHERE {} ORDER BY place
"""


class _LinkRow(Edge, gc=False):
    to_status: int | None
    depth: int | None
    position: str | None


def export_links(tables: Tables, destination: Destination, *, resolve_redirects: bool = False) -> None:
    if not resolve_redirects:
        write_table(destination, sorted_links(tables, "link" if destination.format == "txt" else "*"))
    elif destination.format == "txt":
        destination.write_lines(row.link for row in _resolved(tables))
    else:
        write_table(destination, Table.of(tables.duck, _LinkRow, _resolved(tables)))


def _resolved(tables: Tables) -> Iterator[_LinkRow]:
    """Links that now share a target merge as a page's repeated links do."""
    covers = Runs(tables.db).scope(tables.run).covers
    for (url, depth, has_facts), rows in groupby(tables.edge_rows(_RESOLVED), itemgetter(0, 1, 2)):
        statuses, links = {}, []
        for *_, status, to, text, kind, nofollow, position in rows:
            statuses[to] = status
            links.append(Link(to, text, kind, nofollow, position=position))
        for link in sorted(distinct(links), key=attrgetter("url")):
            to = link.url
            edge = url, to, link.kind, link.text, covers(to), link.nofollow, link_line(url, to)
            yield _LinkRow(*edge, statuses[to], depth, link.position if has_facts else None)
