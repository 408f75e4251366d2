"""The checks of how pages are linked, and of links that are unsafe or lead nowhere."""

from collections.abc import Callable

from webcrawl.analysis.audit.check import Check
from webcrawl.analysis.audit.pages import ALL_PAGES, FlawCheck, HtmlCheck
from webcrawl.analysis.tables.graph import CLICKS
from webcrawl.analysis.tables.session import Tables
from webcrawl.urls.hosts import is_private, is_this_machine, name_of

IS_INSECURE = "page.url ^@ 'https:' AND {0}.url ^@ 'http:' AND {0}.site = page.site AND kind = 'link'"


def _origins(tables: Tables, table: str, among: str, is_wanted: Callable[[str], bool]) -> str:
    """Return the condition that `other` is at one of those hosts whose name is wanted."""
    origins = tables.rows(f"SELECT DISTINCT origin_of(url) FROM nodes WHERE {among}")
    wanted = [origin for (origin,) in origins if is_wanted(name_of(origin))]
    tables.keep_texts(table, wanted)
    return f"origin_of(other.url) IN (FROM {table})" if wanted else "false"


def _links(condition: str, detail: str) -> str:
    """Return the query for the links that meet a condition on their ends, `page` and `other`."""
    return f"""
        SELECT other.url, page.url AS "from", text, other.status, {detail} AS detail, other.url AS target, kind
        FROM edges JOIN nodes AS page ON page.id = source JOIN nodes AS other ON other.id = target
        WHERE page.is_source AND page.internal AND {condition}
    """


class MixedContent(Check):
    name, heading, of_links, needs = "mixed_content", "Mixed content", True, "assets=yes"
    remedy = "Load it over https: browsers block it, or mark the page as not secure."

    def query(self, tables: Tables) -> str:
        is_plain = _origins(tables, "insecure", "url ^@ 'http:'", lambda name: not is_this_machine(name))
        is_loaded = "kind IN ('asset', 'frame') AND purpose = ''"
        return _links(f"{is_loaded} AND page.url ^@ 'https:' AND {is_plain}", "'over http, on an https page'")


class InsecureLink(Check):
    name, heading, of_links = "insecure_link", "Insecure links", True
    remedy = "Write https, or only the path."

    def query(self, tables: Tables) -> str:
        return _links(IS_INSECURE.format("other"), "'over http, to the site itself'")


class LocalLink(Check):
    name, heading, of_links = "local_link", "Links to a private address", True
    remedy = "Visitors cannot open it. Link to the public address, or show the address as code."

    def query(self, tables: Tables) -> str:
        if any(is_private(name_of(url)) for url in tables.run.options["start_urls"]):
            return "SELECT '' AS url WHERE false"
        links = _links(
            _origins(tables, "private", "NOT internal", is_private), "'a private address, on a public site'"
        )
        return f"""
            {links} UNION ALL BY NAME
            SELECT href AS url, nodes.url AS "from", 'a file on one computer' AS detail, line, href
            FROM flaws JOIN nodes USING (id) WHERE name = '{self.name}' AND is_source
        """


class InsecureForm(FlawCheck):
    name, heading, among = "insecure_form", "Insecure forms", ALL_PAGES
    remedy = "Serve the page and send the form over https: anyone on the way can read what is typed."


class EmptyLinkText(FlawCheck):
    name, heading, weight = "empty_link_text", "Pages with a wordless link", "note"
    remedy = "Give the link a text, its picture an alt, or the link an aria-label."


class EmptyTarget(FlawCheck):
    name, heading, among = "empty_target", "Pages with an empty target", ALL_PAGES
    remedy = "Fill in the address, or remove the element."


class InternalNofollow(Check):
    name, heading, weight, of_links = "internal_nofollow", "Nofollow links within the site", "note", True
    remedy = "Remove rel=nofollow: it keeps search engines from a page that is meant for them."

    def query(self, tables: Tables) -> str:
        return _links("edges.nofollow AND other.is_indexable AND source <> target", "'marked rel=nofollow'")


class DeadEnd(HtmlCheck):
    name, heading, weight = "dead_end", "Dead ends", "note"
    remedy = "Link to a related page, or at least to the front page."
    detail = "'no link to another page of the site'"
    faulty = f"""(SELECT count(*) > 1 FROM html_pages) AND id NOT IN (
        SELECT source FROM edges JOIN nodes ON id = target WHERE internal AND source <> target AND kind IN {CLICKS}
    ) AND id NOT IN (SELECT target FROM edges WHERE kind = 'frame')"""


class DeepPage(HtmlCheck):
    name, heading, weight = "deep_page", "Deep pages", "note"
    remedy = "Link to it from a page that is nearer to the start."
    faulty, detail = "depth > {max_depth}", "depth || ' clicks from the start'"

    def can_tell(self, tables: Tables) -> bool:
        return not tables.has(f"outcome = 'too_deep' AND depth <= {self.limits.max_depth + 1}")
