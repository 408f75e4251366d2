"""Compares two runs. A change is reported only if both runs saw enough to be sure of it."""

from collections.abc import Iterator

from webcrawl.analysis.diff.breakage import breakage
from webcrawl.analysis.diff.edits import edits, links_of
from webcrawl.analysis.diff.noise import Noise
from webcrawl.analysis.diff.pair import Pair, was_read_as
from webcrawl.analysis.diff.passages import with_ages_of
from webcrawl.analysis.diff.rows import NAMES, Change
from webcrawl.analysis.diff.site import site_changes
from webcrawl.analysis.diff.web import web_changes
from webcrawl.analysis.tables.session import Tables
from webcrawl.output.duck import batched
from webcrawl.policies.verdicts import GONE
from webcrawl.store.runs import Runs
from webcrawl.store.versions import Versions


def find_changes(pair: Pair, *, with_noise: bool = False) -> list[Change]:
    noise = Noise(pair, is_wanted=with_noise)
    _find_comings_and_goings(pair, noise)
    changes = [
        *_moved(pair),
        *_added(pair),
        *_removed(pair),
        *_visibility(pair),
        *_edits(pair, noise),
        *breakage(pair),
        *site_changes(pair),
        *web_changes(pair),
    ]
    return sorted(changes, key=lambda c: (NAMES.index(c.change), c.url, c.source or ""))


def _unknown_to(other: Tables) -> str:
    """Return a query for the ids of the pages that the other run never met, though it read all that leads to them."""
    # Whatever lies behind a page that the other run could not read may be there still, but not behind a 404.
    return f"""
        WITH RECURSIVE unmet AS MATERIALIZED (
            SELECT id, start, is_sitemap, is_page, outcome
            FROM nodes ANTI JOIN {other.schema}.nodes AS other USING (url)
        ), steps AS MATERIALIZED (
            SELECT source, target FROM mentions SEMI JOIN unmet ON id = target
        ), blind AS (
            (
                SELECT node.id FROM nodes AS node JOIN {other.schema}.nodes AS other USING (url)
                WHERE NOT {was_read_as("node", "other")}
                    AND (node.is_sitemap OR coalesce(other.status, 0) NOT IN {GONE})
                UNION SELECT id FROM unmet
                WHERE start IS NOT NULL
                    OR (is_sitemap AND id NOT IN (SELECT target FROM listed WHERE target IS NOT NULL))
            ) UNION SELECT target FROM steps JOIN blind ON id = source
        )
        SELECT id FROM unmet ANTI JOIN blind USING (id) WHERE is_page AND outcome = 'ok'
    """


def _find_comings_and_goings(pair: Pair, noise: Noise) -> None:
    """Leave the tables `added`, `removed` and `moves`. The first has hidden pages too, for the search for breakage."""
    old, new = pair.old, pair.new
    columns = f"id, url, version, seconds, title, content_sum, words, {noise.is_hidden('node')} AS is_hidden"
    is_added = "false" if pair.other_reading else f"id IN ({_unknown_to(old)})"
    new.execute(f"CREATE OR REPLACE TABLE added AS SELECT {columns} FROM nodes AS node WHERE {is_added}")
    # A page that lost its links may have moved to one that was not fetched, as posts do in a blog's archive.
    is_unlinked = "false" if pair.other_reading or pair.new_stopped_short else f"id IN ({_unknown_to(new)})"
    has_left = f"SELECT url FROM {new.schema}.nodes WHERE status IN {GONE} OR outcome = 'redirect' OR is_stub"
    old.execute(f"""
        CREATE OR REPLACE TABLE removed AS SELECT {columns} FROM nodes AS node
        WHERE is_page AND outcome = 'ok' AND NOT is_stub AND url IN ({has_left}) OR {is_unlinked}
    """)
    # Pages with the same text are paired in the order of their URLs.
    numbered = "*, row_number() OVER (PARTITION BY content_sum, words ORDER BY url) AS turn"
    new.execute(f"""
        CREATE OR REPLACE TABLE moves AS SELECT old.url AS old, new.url AS new, new.title
        FROM (SELECT {numbered} FROM {old.schema}.removed) AS old JOIN (SELECT {numbered} FROM added) AS new
        USING (content_sum, turn) WHERE content_sum <> 0 AND NOT (old.is_hidden OR new.is_hidden)
    """)


def _moved(pair: Pair) -> Iterator[Change]:
    moves = """
        SELECT old, new, moves.title, CASE
            WHEN url IS NULL THEN 'the old address was not asked for'
            WHEN new IN (final_url, forwards_to) THEN 'the old address redirects there'
            WHEN final <> id THEN 'the old address redirects to ' || final_url || ' instead'
            ELSE 'the old address does not redirect: ' || coalesce(nullif(why, ''), 'it answers ' || status)
        END FROM moves LEFT JOIN answers ON url = old
    """
    for old, new, title, detail in pair.new.rows(moves):
        yield Change("page_moved", new, old, title, detail, old, new)


def _added(pair: Pair) -> Iterator[Change]:
    for _, page in pair.new.pages(
        "NOT is_hidden AND url NOT IN (SELECT new FROM moves)", "added", with_text=False
    ):
        yield Change("page_added", page.url, None, page.title)
        yield from (Change("link_added", url, page.url, link.text) for url, link in links_of(page).items())


def _removed(pair: Pair) -> Iterator[Change]:
    """A page that now forwards is one that changed."""
    new = pair.new.schema
    gone = pair.old.pairs(f"SELECT url, status FROM {new}.nodes SEMI JOIN removed USING (url)")
    kept = f"SELECT old FROM {new}.moves UNION ALL SELECT url FROM {new}.nodes WHERE is_live"
    for _, page in pair.old.pages(f"NOT is_hidden AND url NOT IN ({kept})", "removed", with_text=False):
        if page.url in gone:
            status = str(gone[page.url])
            yield Change(
                "page_removed", page.url, None, page.title, f"now {status}", str(page.status), status
            )
        else:
            yield Change("page_removed", page.url, None, page.title, "no longer linked")
        yield from (Change("link_removed", url, page.url, link.text) for url, link in links_of(page).items())


def _visibility(pair: Pair) -> Iterator[Change]:
    def hidden_since(shown: str, hidden: str, run: Tables) -> str:
        """Only if the run in which it was shown would have noticed. The first reader did not read canonical links."""
        knows_robots = bool(Runs(run.db).robots_files(run.run.id)) or (
            run.run.options.get("ROBOTSTXT_OBEY", True) and f"{hidden}.outcome = 'robots'"
        )
        return f"""
            SELECT new.url, {shown}.title, {hidden}.why_hidden,
                if(differs, old.canonical, NULL), if(differs, new.canonical, NULL)
            FROM {pair.both}, (SELECT old.canonical <> new.canonical AS differs)
            WHERE (old.is_page OR new.is_page) AND {shown}.is_indexable AND {hidden}.why_hidden <> ''
                AND if({hidden}.is_barred, {knows_robots}, {hidden}.noindex OR {shown}.has_facts)
        """

    for url, title, reason, *canonicals in pair.new.rows(hidden_since("old", "new", pair.old)):
        yield Change("page_hidden", url, None, title, reason, *canonicals)
    for url, title, reason, *canonicals in pair.new.rows(hidden_since("new", "old", pair.new)):
        yield Change("page_shown", url, None, title, f"was: {reason}", *canonicals)


def _edits(pair: Pair, noise: Noise) -> Iterator[Change]:
    # A field whose selector was changed says nothing of the page.
    old_fields, new_fields = (tables.run.options.get("fields") or () for tables in (pair.old, pair.new))
    fields = [field[0] for field in new_fields if field in old_fields]
    edited = pair.new.rows(f"""
        SELECT new.url, old.version, new.version, coalesce(new.checked - old.checked, 0),
            {was_read_as("old", "new")} AND {was_read_as("new", "old")}
        FROM {pair.both}
        WHERE new.is_page AND NOT old.is_sitemap AND old.version <> new.version AND old.is_live AND new.is_live
            AND NOT {noise.is_all_that_changed()} AND new.url NOT IN (SELECT old FROM moves)
    """)
    versions, has_text = Versions(pair.new.db), pair.old.run.has_text and pair.new.run.has_text
    for batch in batched(edited):
        olds = versions.several([(url, old) for url, old, *_ in batch], with_links=True, with_text=has_text)
        news = versions.several(
            [(url, new) for url, _, new, *_ in batch], with_links=True, with_text=has_text
        )
        for before, after, (*_, elapsed, compares_links) in zip(olds, news, batch, strict=True):
            after.content = with_ages_of(before.content, after.content, elapsed)
            yield from edits(before, after, fields, compares_links=compares_links, has_text=has_text)
