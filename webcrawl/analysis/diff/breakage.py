"""The links that broke between two runs, and those that were mended."""

from collections.abc import Iterator

from webcrawl.analysis.audit.kinds import FAILING
from webcrawl.analysis.audit.problems import record_problems
from webcrawl.analysis.diff.pair import Pair, was_read_as
from webcrawl.analysis.diff.rows import Change
from webcrawl.analysis.tables.session import Tables
from webcrawl.store.runs import Runs
from webcrawl.store.verdicts import Verdicts

_KEY = """md5_number(concat(url, ' ', "from"))"""  # millions of whole URLs would not fit in memory


def breakage(pair: Pair) -> Iterator[Change]:
    """Yield the newly broken and the fixed links. This needs the table `added`, and replaces both `found`."""
    old, new = pair.old, pair.new
    fragments = all(tables.run.options.get("fragments") for tables in (old, new))
    # The first reader read fragments differently, so what only one of the runs finds may be no change.
    fragments &= (old.run.reader == 1) == (new.run.reader == 1)
    for tables in (old, new):
        record_problems(
            tables,
            [(check(), check.weight) for check in FAILING if fragments or check.name != "broken_fragment"],
        )
    new.keep_texts("worked_earlier", _worked_earlier(old, new))
    for url, source, text, detail in new.rows(_newly_broken(old, new)):
        yield Change("newly_broken", url, source, text, detail)
    if not old.has("true", "found"):  # DuckDB would go through all the links to find nothing
        return
    # A link that its page no longer has is mended too, if the newer run would have seen it.
    is_dropped = f"""EXISTS (
        FROM nodes AS old JOIN {new.schema}.nodes AS new USING (url)
        WHERE old.url = link."from" AND old.version <> new.version AND old.reading = new.reading
            AND {was_read_as("old", "new")}
    ) AND NOT EXISTS (
        FROM {new.schema}.mentions JOIN {new.schema}.nodes AS page ON page.id = source
        JOIN {new.schema}.nodes AS other ON other.id = mentions.target
        WHERE page.url = link."from" AND other.url = link.target
    )"""
    fixed = f"""
        SELECT url, "from", coalesce(text, ''), detail FROM (
            FROM found ANTI JOIN (SELECT {_KEY} AS key FROM {new.schema}.found) ON key = {_KEY}
        ) AS link WHERE {_works_in(new)} OR ({is_dropped})
    """
    for url, source, text, detail in old.rows(fixed):
        yield Change("fixed", url, source, text, f"was: {detail}")


def _worked_earlier(old: Tables, new: Tables) -> Iterator[str]:
    """Yield the broken URLs that the old run did not get to, and that worked in a run before it."""
    untried = new.rows(f"""
        SELECT url FROM nodes WHERE is_broken
        EXCEPT SELECT url FROM {old.schema}.nodes WHERE verdict IN ('works', 'broken')
    """)
    verdicts = Verdicts(old.db, old.run, Runs(old.db).scope(old.run).covers)
    return verdicts.worked_before([url for (url,) in untried])


def _works_in(tables: Tables) -> str:
    """Return the condition that this run, in which `link` is no failure, did try it."""
    return f"""(
        link.target IN (SELECT url FROM {tables.schema}.answers WHERE final_verdict = 'works')
        AND (link.problem <> 'broken_fragment' OR link."from" IN (SELECT url FROM {tables.schema}.nodes WHERE was_read))
    )"""


def _newly_broken(old: Tables, new: Tables) -> str:
    """The link worked in the old run or in the last that knew, or its page did not have it yet."""
    had_assets, has_assets = (bool(tables.run.options.get("assets")) for tables in (old, new))
    # The first reader found fewer assets and no malformed links, and a run without assets=yes found no assets.
    would_have_seen = f"""CASE
        WHEN link.kind = 'alternate' THEN {bool(old.run.options.get("alternates"))}
        WHEN link.kind IN ('link', 'frame', 'refresh', 'redirect') THEN true
        ELSE old.has_facts AND ({had_assets} OR NOT ({has_assets} OR link.kind IS NOT DISTINCT FROM 'asset'))
    END"""
    # Each edit of a wiki adds a hidden page with the site's footer, whose dead links are no news.
    return f"""
        WITH fresh AS MATERIALIZED (
            FROM found ANTI JOIN (SELECT {_KEY} AS key FROM {old.schema}.found) ON key = {_KEY}
        )
        SELECT link.url, link."from", coalesce(link.text, ''), link.detail FROM fresh AS link
        LEFT JOIN added ON added.url = link."from"
        LEFT JOIN nodes AS new ON new.url = link."from"
        LEFT JOIN {old.schema}.nodes AS old ON old.url = link."from"
        LEFT JOIN {old.schema}.nodes AS old_target ON old_target.url = link.target
        WHERE CASE
            WHEN added.is_hidden THEN link.url NOT IN (SELECT DISTINCT url FROM {old.schema}.found)
            WHEN added.url IS NOT NULL OR {_works_in(old)} THEN true
            WHEN link.target IN (SELECT url FROM answers WHERE final_url IN (FROM worked_earlier)) THEN true
            ELSE {was_read_as("new", "old")} AND {would_have_seen} AND NOT EXISTS (
                FROM {old.schema}.mentions WHERE mentions.source = old.id AND mentions.target = old_target.id
            )
        END
    """
