"""The checks of what a site tells search engines: sitemaps, canonical links and hreflang."""

from collections.abc import Iterator

from webcrawl.analysis.audit.check import Check, Problem, as_query
from webcrawl.analysis.tables.session import Tables
from webcrawl.store.entries import Via
from webcrawl.store.runs import Runs
from webcrawl.urls.hosts import host_of

_ISO_639_1 = """
aa ab ae af ak am an ar as av ay az ba be bg bh bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz ee el en eo
es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik io is it iu iw ja jv ka
kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl
nn no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw
ta te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu
"""
# A language, then perhaps a script and a region (RFC 5646). The United Kingdom is GB.
_IS_LANGUAGE_CODE = f"""(
    regexp_full_match(lower(code), '({"|".join(_ISO_639_1.split())})(-[a-z]{{4}})?(-[a-z]{{2}}|-[0-9]{{3}})?')
    AND NOT regexp_matches(lower(code), '-(uk|eu|un)$')
)"""

# Error pages, and files that prove to a search engine who owns the site.
_NEVER_LINKED = (
    r"/(?:404|500|50x|google[\da-f]{16}|yandex_[\da-f]{16}|baidu_verify_[\w-]+)(?:/|(?:/index)?\.html)?$"
)


def can_tell_orphans(tables: Tables) -> bool:
    """A page that was not fetched may hold the link that is missing."""
    return not tables.has("outcome IN ('too_deep', 'pending')")


class Orphan(Check):
    name, heading, source, needs = "orphan", "Orphans", "Listed in", "sitemap=auto"
    remedy = "Link to the page from a related one, or take it out of the sitemap or the build."

    def can_tell(self, tables: Tables) -> bool:
        return can_tell_orphans(tables)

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
            WHERE {tables.has(is_suspect) and self.can_tell(tables)} AND {is_suspect}
                AND alias_key(url) NOT IN ({reached})
            QUALIFY row_number() OVER (PARTITION BY alias_key(url) ORDER BY sitemap IS NULL, length(url), id) = 1
        """


class BadCanonical(Check):
    name, heading, needs = "bad_canonical", "Bad canonical links", "alternates=yes"
    remedy = "Name the page's own address, or that of the indexable page that it is a copy of."

    def query(self, tables: Tables) -> str:
        return as_query(tables, self._judge(tables))

    def _judge(self, tables: Tables) -> Iterator[Problem]:
        for url, status, canonical, fault in tables.rows("""
            SELECT page.url, page.status, page.canonical, coalesce(
                named.why_no_page,
                CASE WHEN named.noindex AND alias_key(named.url) <> alias_key(page.url) THEN 'is noindex' END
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
        # x-default may rightly be an address that sends each visitor to a version.
        return f"""
            FROM (SELECT page.url, page.status, code AS text, CASE
                WHEN lower(code) <> 'x-default' AND NOT {_IS_LANGUAGE_CODE}
                    THEN if(code = '', 'an empty hreflang', code) || ' is not a language code'
                WHEN lower(code) = 'x-default' AND named.forward IS NOT NULL AND named.why_broken IS NULL THEN NULL
                ELSE 'its ' || code || ' version, ' || named.url || ', ' || coalesce(named.why_no_page, CASE
                    WHEN named.has_html AND named.has_facts AND page.why_hidden = ''
                        AND NOT list_contains([alias_key(back[2]) FOR back IN coalesce(named.hreflangs, [])], page.key)
                    THEN 'does not link back'
                END)
            END AS detail
            FROM (
                SELECT url, status, why_hidden, alias_key(url) AS key, pair[1] AS code, pair[2] AS other
                FROM (SELECT url, status, why_hidden, unnest(hreflangs) AS pair FROM nodes WHERE is_page)
            ) AS page LEFT JOIN answers AS named ON named.url = other) WHERE detail IS NOT NULL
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
