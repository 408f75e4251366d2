"""Compares two runs. A change is reported only if both runs saw enough to be sure of it."""

from collections.abc import Iterator

from webcrawl.analysis.diff.breakage import breakage
from webcrawl.analysis.diff.edits import edits, links_of
from webcrawl.analysis.diff.noise import Noise
from webcrawl.analysis.diff.pair import Pair, was_read_as
from webcrawl.analysis.diff.rows import NAMES, Change
from webcrawl.analysis.tables.session import Tables
from webcrawl.output.duck import batched
from webcrawl.policies.verdicts import GONE
from webcrawl.store.versions import Versions


def find_changes(pair: Pair, *, with_noise: bool = False) -> list[Change]:
    noise = Noise(pair, is_wanted=with_noise)
    changes = [
        *_added(pair, noise),
        *_removed(pair, noise),
        *_visibility(pair),
        *_edits(pair, noise),
        *breakage(pair),
    ]
    return sorted(changes, key=lambda c: (NAMES.index(c.change), c.url, c.source or ""))


def _unknown_to(other: Tables) -> str:
    """Return a query for the ids of the pages that the other run never met, though it read all that leads to them."""
    # Whatever lies behind a page that the other run could not read may be there still.
    return f"""
        WITH RECURSIVE unmet AS MATERIALIZED (
            SELECT id, start, is_sitemap, is_page, is_live
            FROM nodes ANTI JOIN {other.schema}.nodes AS other USING (url)
        ), steps AS MATERIALIZED (
            SELECT source, target FROM mentions SEMI JOIN unmet ON id = target
        ), blind AS (
            (
                SELECT node.id FROM nodes AS node JOIN {other.schema}.nodes AS other USING (url)
                WHERE NOT {was_read_as("node", "other")}
                UNION SELECT id FROM unmet
                WHERE start IS NOT NULL
                    OR (is_sitemap AND id NOT IN (SELECT target FROM listed WHERE target IS NOT NULL))
            ) UNION SELECT target FROM steps JOIN blind ON id = source
        )
        SELECT id FROM unmet ANTI JOIN blind USING (id) WHERE is_page AND is_live
    """


def _added(pair: Pair, noise: Noise) -> Iterator[Change]:
    """It leaves the table `added`, hidden pages too, for the search for new breakage."""
    new = pair.new
    is_added = "false" if pair.other_reading else f"id IN ({_unknown_to(pair.old)})"
    columns = f"id, url, version, seconds, {noise.is_hidden('node')} AS is_hidden"
    new.execute(f"CREATE OR REPLACE TABLE added AS SELECT {columns} FROM nodes AS node WHERE {is_added}")
    for _, page in new.pages("NOT is_hidden", "added", with_text=False):
        yield Change("page_added", page.url, None, page.title)
        yield from (Change("link_added", url, page.url, link.text) for url, link in links_of(page).items())


def _removed(pair: Pair, noise: Noise) -> Iterator[Change]:
    old = pair.old
    gone = old.pairs(
        f"SELECT old.id, new.status FROM {pair.both} WHERE old.is_page AND old.is_live AND new.status IN {GONE}"
    )
    # A page that lost its links may have moved to one that was not fetched, as posts do in a blog's archive.
    is_unlinked = (
        "false" if pair.other_reading or pair.new_stopped_short else f"id IN ({_unknown_to(pair.new)})"
    )
    is_gone = (
        f"is_page AND is_live AND url IN (SELECT url FROM {pair.new.schema}.nodes WHERE status IN {GONE})"
    )
    is_removed = f"({is_unlinked} OR {is_gone}) AND NOT {noise.is_hidden('node')}"
    for id_, page in old.pages(is_removed, "nodes AS node", with_text=False):
        yield Change(
            "page_removed",
            page.url,
            None,
            page.title,
            f"now {gone[id_]}" if id_ in gone else "no longer linked",
        )
        yield from (Change("link_removed", url, page.url, link.text) for url, link in links_of(page).items())


def _visibility(pair: Pair) -> Iterator[Change]:
    def hidden_since(shown: str, hidden: str, run: Tables) -> str:
        """Only if the run in which it was shown would have noticed. The first reader did not read canonical links."""
        obeys_robots = run.run.options.get("ROBOTSTXT_OBEY", True)
        return f"""
            SELECT new.url, {shown}.title, {hidden}.why_hidden FROM {pair.both}
            WHERE (old.is_page OR new.is_page) AND {shown}.is_indexable AND {hidden}.why_hidden <> ''
                AND if({hidden}.outcome = 'robots', {obeys_robots}, {hidden}.noindex OR {shown}.has_facts)
        """

    for url, title, reason in pair.new.rows(hidden_since("old", "new", pair.old)):
        yield Change("page_hidden", url, None, title, reason)
    for url, title, reason in pair.new.rows(hidden_since("new", "old", pair.new)):
        yield Change("page_shown", url, None, title, f"was: {reason}")


def _edits(pair: Pair, noise: Noise) -> Iterator[Change]:
    # A field whose selector was changed says nothing of the page.
    old_fields, new_fields = (tables.run.options.get("fields") or () for tables in (pair.old, pair.new))
    fields = [field[0] for field in new_fields if field in old_fields]
    edited = pair.new.rows(f"""
        SELECT new.url, old.version, new.version, {was_read_as("old", "new")} AND {was_read_as("new", "old")}
        FROM {pair.both}
        WHERE new.is_page AND NOT old.is_sitemap AND old.version <> new.version AND old.is_live AND new.is_live
            AND NOT {noise.is_all_that_changed()}
    """)
    versions = Versions(pair.new.db)
    for batch in batched(edited):
        olds = versions.several([(url, old) for url, old, _, _ in batch], with_links=True, with_text=False)
        news = versions.several([(url, new) for url, _, new, _ in batch], with_links=True, with_text=False)
        for before, after, (*_, compares_links) in zip(olds, news, batch, strict=True):
            yield from edits(before, after, fields, compares_links=compares_links)
