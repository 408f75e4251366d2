-- What every question sees of a run's graph. session.py fills in the file that graph.py has loaded,
-- the statuses that count as working, and whether an unreachable URL counts as it was last known.

-- Equal for http and https, with and without www, and for a folder and its index file.
CREATE MACRO alias_key(url) AS regexp_replace(
    regexp_replace(url, '^[a-z]*://(www\.)?', ''), '/(?:index|default)\.(?:html?|php|aspx?)(\?|$)', '/\1', 'g'
);
CREATE MACRO names_login(url) AS regexp_matches(
    url, '(?i)^[^?]*/(?:wp-)?(?:log[-_]?[io]n|sign[-_]?in)(?:\.\w+|/)?(?:\?|$)'
);
CREATE MACRO origin_of(url) AS regexp_extract(url, '^[a-z]*://[^/]*');

CREATE VIEW edges AS SELECT *, rowid AS place FROM {graph}.edges;
CREATE VIEW listed AS SELECT *, rowid AS place FROM {graph}.listed;

CREATE VIEW accepted AS SELECT * REPLACE (
    CASE
        WHEN list_contains({accepted}, status) THEN 'works'
        WHEN {as_last_known} AND verdict IN ('refused', 'failing') THEN if(was_broken IS NULL, 'works', 'broken')
        ELSE verdict
    END AS verdict,
    if({as_last_known}, coalesce(was_broken, why), why) AS why
) FROM {graph}.nodes;

CREATE VIEW nodes AS SELECT *,
    size IS NOT NULL AS has_facts,  -- not if its body was not read, or only by the first reader
    canonical NOT IN ('', url) AS names_another,
    outcome IN ('ok', 'redirect') AS is_live,
    is_live AND (has_facts OR location <> '' OR reading <> '') AS was_read,
    verdict = 'broken' AS is_broken,
    outcome IN ('too_deep', 'pending') OR reason = 'host_budget' AS is_cut_off,  -- a longer crawl would fetch it
    internal AND has_html AND status = 200 AND why_hidden = '' AND NOT is_stub AS is_indexable,
    depth IS NOT NULL OR is_page OR is_sitemap OR NOT has_html OR file <> '' AS is_source  -- its links are judged
FROM accepted;

-- Each node with where its redirects end.
CREATE VIEW answers AS SELECT node.*,
    final.url AS final_url,
    final.outcome AS final_outcome,
    if(final.id IS NULL, node.status, final.status) AS final_status,
    final.says_not_found AS ends_not_found,
    coalesce(
        node.outcome = 'redirect' AND NOT names_login(node.url) AND (
            final.is_sign_in OR names_login(final.url) AND coalesce(final.words, 0) < 100
                AND NOT regexp_matches(final.url, '/(help|docs?|support|faq|kb)/')  -- an article about signing in
        ), false
    ) AND NOT final.is_broken AND alias_key(rtrim(node.url, '/')) <> alias_key(rtrim(final.url, '/')) AS needs_login,
    if(needs_login, 'refused', final.verdict) AS final_verdict,
    CASE
        WHEN needs_login THEN 'it needs a login'
        ELSE final.why || if(node.outcome = 'redirect', ', after a redirect to ' || final.url, '')
    END AS final_why,
    CASE WHEN final.is_broken THEN final_why END AS why_broken,
    -- Why a sitemap or a canonical link must not name it.
    CASE
        WHEN why_broken IS NOT NULL THEN 'is broken: ' || why_broken
        WHEN node.outcome = 'redirect' THEN coalesce('redirects to ' || final.url, 'redirects in a loop')
        WHEN node.is_stub AND node.forwards_to <> '' THEN 'forwards to ' || node.forwards_to
    END AS why_no_page
FROM nodes AS node LEFT JOIN nodes AS final ON final.id = node.final;

-- Each URL of each redirect's chain, from step 1, which is the redirect itself.
CREATE VIEW hops AS
SELECT id, unnest(chain) AS hop, generate_subscripts(chain, 1) AS step, len(chain) AS steps FROM nodes;

-- All that a page or a sitemap points at.
CREATE VIEW mentions AS
SELECT source, target, text, kind, purpose FROM edges
UNION ALL SELECT source, target, '', kind, '' FROM listed WHERE target IS NOT NULL;

-- The first sitemap that lists each URL.
CREATE VIEW listings AS
SELECT target AS id, min(nodes.url) AS sitemap FROM listed JOIN nodes ON id = source WHERE kind = 'listed' GROUP BY 1;

-- The site's pages that stand for themselves: one of each set of aliases. A page whose canonical the run did not
-- get is one, as a preview's pages all name the production host. The smallest `standing` is the shallowest.
CREATE MACRO standing_of(depth, url, id) AS (coalesce(depth, 1 << 30), length(url), id);
CREATE TABLE original_ids AS SELECT id FROM nodes  -- a table, as nearly every check asks for them
WHERE is_page AND outcome = 'ok' AND NOT noindex AND NOT is_stub
    AND NOT (names_another AND canonical IN (SELECT url FROM nodes WHERE is_page AND outcome = 'ok'))
QUALIFY row_number() OVER (PARTITION BY alias_key(url) ORDER BY standing_of(depth, url, id)) = 1;
CREATE VIEW originals AS SELECT *, standing_of(depth, url, id) AS standing FROM nodes SEMI JOIN original_ids USING (id);

-- The originals whose titles, headings and other facts were read.
CREATE VIEW html_pages AS FROM originals WHERE has_html AND has_facts;

-- What the reader found wrong with each page, by the name of the check.
CREATE VIEW flaws AS
SELECT id, flaw[1] AS name, flaw[2] AS detail, try_cast(flaw[3] AS BIGINT) AS line, nullif(flaw[4], '') AS href
FROM (SELECT id, unnest(flaws) AS flaw FROM nodes);
