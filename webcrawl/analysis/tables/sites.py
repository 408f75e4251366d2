"""Folds a run's pages into sites, and its links into the links between those."""

from functools import partial
from typing import TYPE_CHECKING, Literal

import msgspec

from webcrawl.analysis.tables.graph import CLICKS
from webcrawl.output.table import Table
from webcrawl.urls.hosts import name_of, registered_domain

if TYPE_CHECKING:
    from webcrawl.analysis.tables.session import Tables

By = Literal["host", "domain"]

# `lands` is the site on which a visitor of the URL ends up. A host that only sends visitors elsewhere, by
# redirects or instant refreshes, is no site.
_MEMBERS = """
    WITH named AS MATERIALIZED (
        SELECT node.id, coalesce(beyond.final, node.final, node.id) AS final, name AS site, node.start, node.is_page,
            if(node.is_stub AND beyond.id IS NOT NULL, 'redirect', node.outcome) AS outcome, node.status
        FROM nodes AS node JOIN site_names USING (site) LEFT JOIN nodes AS last ON last.id = node.final
        LEFT JOIN nodes AS beyond ON beyond.url = last.forwards_to AND beyond.site <> last.site
    ), shorteners AS (
        SELECT node.site FROM named AS node JOIN named AS final ON final.id = node.final GROUP BY 1
        HAVING bool_or(node.site <> final.site) AND NOT bool_or(
            node.outcome IN ('ok', 'robots') OR node.outcome = 'http_error' AND node.status NOT IN (404, 410)
        )
    )
    SELECT node.*, if(final.site IN (FROM shorteners), NULL, final.site) AS lands
    FROM named AS node JOIN named AS final ON final.id = node.final
"""
_LINKS = f"""
    SELECT "from", "to", count(DISTINCT source) AS weight, count(*) AS links FROM (
        SELECT DISTINCT page.site AS "from", other.lands AS "to", source, other.final
        FROM edges JOIN {{members}} AS page ON page.id = source JOIN {{members}} AS other ON other.id = target
        WHERE kind IN {CLICKS} AND page.is_page AND page.outcome = 'ok' AND page.site <> other.lands
    ) GROUP BY ALL ORDER BY "from", "to"
"""
_COUNTS = """
    SELECT site, pages, coalesce(links_in, 0)::BIGINT AS links_in, coalesce(links_out, 0)::BIGINT AS links_out,
        coalesce(sites_in, 0) AS sites_in, coalesce(sites_out, 0) AS sites_out, answered,
        site IN (SELECT lands FROM {members} WHERE start IS NOT NULL AND lands IS NOT NULL) AS is_start
    FROM (
        SELECT site, count(*) FILTER (is_page AND outcome = 'ok') AS pages,
            bool_or(status IS NOT NULL) FILTER (status IS NOT NULL OR outcome = 'network_error') AS answered
        FROM {members} GROUP BY site
    )
    LEFT JOIN (SELECT "to" AS site, sum(links) AS links_in, count(*) AS sites_in FROM {links} GROUP BY 1) USING (site)
    LEFT JOIN (SELECT "from" AS site, sum(links) AS links_out, count(*) AS sites_out FROM {links} GROUP BY 1)
        USING (site)
    WHERE pages > 0 OR sites_in > 0 OR is_start ORDER BY site
"""


class _Name(msgspec.Struct, gc=False):
    site: str
    name: str


class Sites:
    """Each property is the name of a table, which is loaded on first use."""

    def __init__(self, tables: "Tables", by: By = "host") -> None:
        self.tables, self.by = tables, by

    @property
    def members(self) -> str:
        """A row for each node."""
        return self.tables.cached(f"members_by_{self.by}", self._members)

    @property
    def links(self) -> str:
        sql = _LINKS.format(members=self.members)
        return self.tables.cached(f"links_by_{self.by}", lambda tables: tables.table(sql))

    @property
    def counts(self) -> str:
        """A row for each site, with all that can be counted."""
        sql = _COUNTS.format(members=self.members, links=self.links)
        return self.tables.cached(f"counts_by_{self.by}", lambda tables: tables.table(sql))

    @property
    def ranked(self) -> str:
        """The rows of `export sites`."""
        from webcrawl.analysis.tables.site_ranks import rank_sites

        return self.tables.cached(f"sites_by_{self.by}", partial(rank_sites, self.counts, self.links))

    def _members(self, tables: "Tables") -> Table:
        hosts = [host for (host,) in tables.rows("SELECT DISTINCT site FROM nodes")]
        names = (_Name(host, host if self.by == "host" else _domain_of(host)) for host in hosts)
        tables.keep("site_names", _Name, names)
        return tables.table(_MEMBERS)


def is_a_web(tables: "Tables") -> bool:
    """Return whether the run has crawled several sites. One domain with its subdomains is one site."""
    is_open = tables.run.options.get("scope") == "any"
    among = (
        "is_page AND outcome = 'ok'" if is_open else "id IN (SELECT final FROM nodes WHERE start IS NOT NULL)"
    )
    return bool(tables.value(f"SELECT count(DISTINCT site) > 1 FROM nodes WHERE {among}"))


def _domain_of(host: str) -> str:
    name = name_of(f"http://{host}")
    return ".".join(name.split(".")[-2:]) if name.endswith(".localhost") else registered_domain(name)
