"""The checks of what a site tells search engines: sitemaps, canonical links and hreflang."""

from collections.abc import Iterator

from webcrawl.analysis.audit.check import Check, Problem, as_query
from webcrawl.analysis.audit.pages import ALL_PAGES, WITHOUT_VIEW, FlawCheck, HtmlCheck, keep_bad_codes
from webcrawl.analysis.tables.session import Tables
from webcrawl.store.entries import Via
from webcrawl.store.runs import Runs
from webcrawl.urls.hosts import host_of

# Error pages, and files that prove to a search engine who owns the site.
_NEVER_LINKED = (
    r"/(?:404|500|50x|google[\da-f]{16}|yandex_[\da-f]{16}|baidu_verify_[\w-]+)(?:/|(?:/index)?\.html)?$"
)


def can_tell_orphans(tables: Tables) -> bool:
    """A page that was not fetched may hold the link that is missing."""
    return not tables.has("is_cut_off")


def _has_sitemap(tables: Tables) -> bool:
    return tables.has("kind = 'listed'", "listed")


class Orphan(Check):
    name, heading, source, needs = "orphan", "Orphans", "Listed in", "sitemap=auto"
    remedy = "Link to the page from a related one, or take it out of the sitemap or the build."

    def can_tell(self, tables: Tables) -> bool:
        return can_tell_orphans(tables) and (_has_sitemap(tables) or tables.build is not None)

    def query(self, tables: Tables) -> str:
        # Left over in a build folder. Nothing is meant to link to some files.
        is_file = (
            f"internal AND via = {Via.CHECK} AND has_html AND NOT regexp_matches(url, '{_NEVER_LINKED}')"
        )
        is_suspect = f"""depth IS NULL AND (is_page OR {is_file}) AND outcome = 'ok'
            AND why_hidden = '' AND NOT is_stub AND NOT says_not_found"""
        reached = "SELECT alias_key(unnest([url, canonical])) FROM nodes WHERE depth IS NOT NULL"
        return f"""
            SELECT url, status, sitemap AS "from", 'no click path from a start URL' AS detail
            FROM nodes LEFT JOIN listings USING (id)
            WHERE {tables.has(is_suspect) and can_tell_orphans(tables)} AND {is_suspect}
                AND alias_key(url) NOT IN ({reached})
            QUALIFY row_number() OVER (PARTITION BY alias_key(url) ORDER BY sitemap IS NULL, length(url), id) = 1
        """


class BadCanonical(FlawCheck):
    name, heading, needs = "bad_canonical", "Bad canonical links", "alternates=yes"
    among = ALL_PAGES
    remedy = "Name the page's own address, or that of the indexable page that it is a copy of."

    def query(self, tables: Tables) -> str:
        return f"{as_query(tables, self._judge(tables))} UNION ALL BY NAME {super().query(tables)}"

    def can_tell(self, tables: Tables) -> bool:
        return True

    def _judge(self, tables: Tables) -> Iterator[Problem]:
        for url, status, canonical, fault in tables.rows("""
            SELECT page.url, page.status, page.canonical, coalesce(
                named.why_no_page,
                CASE
                    WHEN named.canonical = page.url THEN 'names this page in turn, which is a loop'
                    WHEN alias_key(named.url) = alias_key(page.url) THEN NULL
                    WHEN named.noindex THEN 'is noindex'
                    WHEN named.names_another THEN 'names ' || named.canonical || ' in turn, which is a chain'
                END
            )
            FROM nodes AS page LEFT JOIN answers AS named ON named.url = page.canonical
            WHERE page.is_page AND page.names_another
        """):
            if fault or host_of(canonical) != host_of(url):
                detail = f"its canonical, {canonical}, {fault or 'is on another host'}"
                yield Problem(self.name, url, status=status, detail=detail)


class BadHreflang(Check):
    name, heading, needs = "bad_hreflang", "Bad hreflang links", "alternates=yes"
    remedy = (
        "Use codes such as en or de-CH, and have every version name all the others by their own addresses."
    )

    def query(self, tables: Tables) -> str:
        keep_bad_codes(tables, "SELECT pair[1] FROM (SELECT unnest(hreflangs) AS pair FROM nodes)")
        # x-default may rightly be an address that sends each visitor to a version.
        return """
            FROM (SELECT page.url, page.status, code AS text, CASE
                WHEN lower(code) <> 'x-default' AND (code IN (FROM bad_codes) OR code ILIKE 'x-%')
                    THEN if(code = '', 'an empty hreflang', code) || ' is not a language code'
                WHEN lower(code) = 'x-default' AND named.forward IS NOT NULL AND named.why_broken IS NULL THEN NULL
                ELSE 'its ' || code || ' version, ' || named.url || ', ' || coalesce(named.why_no_page, CASE
                    WHEN named.noindex AND page.why_hidden = '' THEN 'is noindex'
                    WHEN named.has_html AND named.has_facts AND page.why_hidden = ''
                        AND NOT list_contains([alias_key(back[2]) FOR back IN coalesce(named.hreflangs, [])], page.key)
                    THEN 'does not link back'
                END)
            END AS detail
            FROM (
                SELECT url, status, why_hidden, alias_key(url) AS key, pair[1] AS code, pair[2] AS other
                FROM (SELECT url, status, why_hidden, unnest(hreflangs) AS pair FROM nodes WHERE is_page)
            ) AS page LEFT JOIN answers AS named ON named.url = other) WHERE detail IS NOT NULL
            UNION ALL SELECT url, status, '', 'none of its hreflang links names the page itself' FROM nodes
            WHERE is_page AND why_hidden = '' AND len(hreflangs) > 0
                AND NOT list_contains([alias_key(pair[2]) FOR pair IN hreflangs], alias_key(url))
        """


class SitemapMismatch(Check):
    name, heading, source, needs = "sitemap_mismatch", "Sitemap mismatches", "Listed in", "sitemap=auto"
    remedy = "List only this site's indexable pages, each by its canonical address."

    def can_tell(self, tables: Tables) -> bool:
        return tables.has("is_sitemap AND outcome = 'ok'")

    def query(self, tables: Tables) -> str:
        return as_query(tables, self._judge(tables))

    def _judge(self, tables: Tables) -> Iterator[Problem]:
        covers = Runs(tables.db).scope(tables.run).covers
        for id_, url, status in tables.rows("SELECT id, url, status FROM nodes WHERE is_sitemap"):
            query = f"SELECT url FROM listed WHERE source = {id_} AND kind = 'listed' ORDER BY place"
            if (first := tables.value(query)) and not any(covers(listed) for (listed,) in tables.rows(query)):
                detail = f"it lists nothing of this site, but URLs such as {first}"
                yield Problem(self.name, url, status=status, detail=detail)
        for url, status, sitemap, fault in tables.rows("""
            SELECT url, status, sitemap, coalesce(why_no_page, why_hidden) AS fault
            FROM answers JOIN listings USING (id) WHERE internal AND fault <> ''
        """):
            yield Problem(
                self.name, url, sitemap, status=status, detail=f"not indexable: {fault.removeprefix('is ')}"
            )


class NotInSitemap(HtmlCheck):
    name, heading, weight, needs = "not_in_sitemap", "Pages missing from the sitemap", "note", "sitemap=auto"
    remedy = "List the page in the sitemap, or mark it noindex."
    detail = "'no sitemap lists it'"
    # The further pages of a list, and its sort orders, are rightly left out.
    faulty = f"""is_indexable AND NOT says_not_found AND {WITHOUT_VIEW} = rtrim(url, '?&;/')
        AND alias_key(url) NOT IN (SELECT alias_key(url) FROM listed)"""

    def query(self, tables: Tables) -> str:
        return f"FROM ({super().query(tables)}) WHERE {self.can_tell(tables)}"

    def can_tell(self, tables: Tables) -> bool:
        return _has_sitemap(tables) and not tables.has("is_sitemap AND NOT is_live")


class NoIndex(Check):
    name, heading, weight = "noindex", "Noindex pages", "note"
    remedy = "If search engines should list the page, remove its robots meta tag or X-Robots-Tag header."

    def query(self, tables: Tables) -> str:
        return "SELECT url, status, 'marked noindex' AS detail FROM nodes WHERE is_page AND noindex AND NOT is_stub"


class MissingCanonical(HtmlCheck):
    name, heading, weight = "missing_canonical", "Missing canonical links", "note"
    remedy = 'Name the page\'s own address in <link rel="canonical">, so that its copies count for it.'
    faulty, detail = "canonical = '' AND is_indexable AND NOT says_not_found", "'no canonical link'"

    def query(self, tables: Tables) -> str:
        if tables.has("is_page AND canonical <> ''"):
            return super().query(tables)
        return "SELECT url, status, 'no page of the site has one' AS detail FROM html_pages ORDER BY standing LIMIT 1"


class ConflictingCanonicals(FlawCheck):
    name, heading, among = "conflicting_canonicals", "Pages with conflicting canonical links", ALL_PAGES
    remedy = "Keep one, in <head> or in the Link header: search engines ignore them all."


class BlockedByRobots(Check):
    name, heading, weight, source = "blocked_by_robots", "URLs blocked by robots.txt", "note", "Linked from"
    remedy = "Allow it in robots.txt if search engines should list the page, or need the file to draw pages."

    def query(self, tables: Tables) -> str:
        return r"""
            SELECT other.url, other.status, min(page.url) AS "from",
                if(bool_or(kind = 'asset'), 'a script or stylesheet', 'a linked page') || ' is barred' AS detail
            FROM edges JOIN nodes AS page ON page.id = source JOIN nodes AS other ON other.id = target
            WHERE other.is_barred AND other.internal AND NOT page.is_barred AND NOT edges.nofollow
                AND if(kind = 'asset', regexp_matches(other.url, '\b(style|script|css|m?js)s?\b([^.]*$|\?)'),
                    kind = 'link')
            GROUP BY other.url, other.status
        """
