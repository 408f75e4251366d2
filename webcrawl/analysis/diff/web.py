"""The sites that came into a web between two runs, and those that it lost."""

from collections.abc import Iterator

from webcrawl.analysis.diff.pair import Pair
from webcrawl.analysis.diff.rows import Change
from webcrawl.analysis.tables.session import Tables
from webcrawl.analysis.tables.sites import Sites, is_a_web


def web_changes(pair: Pair) -> Iterator[Change]:
    """Yield the sites that came or went. This needs the tables `added` and `removed`."""
    old, new = pair.old, pair.new
    if not (is_a_web(old) or is_a_web(new)):
        return
    for url, _ in new.rows(_answers_only_in(new, old)):
        yield Change("site_added", url, None, "", "it answers again")
    for url, why in old.rows(_answers_only_in(old, new)):
        yield Change("site_lost", url, None, "", f"it does not answer: {why}")
    for url, source in new.rows(_linked_only_in(new, old, "added", "bool_or")):
        yield Change("site_added", url, source, "", "newly linked")
    if not pair.new_stopped_short:
        for url, source in old.rows(_linked_only_in(old, new, "removed", "bool_and")):
            yield Change("site_lost", url, source, "", "no longer linked")


def _answers_only_in(run: Tables, other: Tables) -> str:
    return f"""
        SELECT arg_min(origin_of(url), length(url)) || '/', min(why) FROM {other.schema}.nodes
        WHERE outcome = 'network_error' AND site IN (
            SELECT site FROM {Sites(run).counts} WHERE answered
            INTERSECT SELECT site FROM {Sites(other).counts} WHERE NOT answered
        ) GROUP BY site
    """


def _linked_only_in(run: Tables, other: Tables, own_pages: str, of_links: str) -> str:
    """The other run knows that a link was not there if it read that page, or if the page is among `own_pages`."""
    return f"""
        SELECT arg_min(origin_of(site.url), length(site.url)) || '/', min(page.url)
        FROM edges JOIN nodes AS page ON page.id = source JOIN nodes AS link ON link.id = target
        JOIN nodes AS site ON site.id = link.final
        WHERE page.site <> site.site AND page.outcome = 'ok'
            AND site.site IN (SELECT site FROM {Sites(run).counts} EXCEPT SELECT site FROM {other.schema}.nodes)
        GROUP BY site.site HAVING {of_links}(
            page.url IN (SELECT url FROM {own_pages} UNION SELECT url FROM {other.schema}.nodes WHERE was_read)
            AND link.url NOT IN (SELECT url FROM {other.schema}.nodes WHERE NOT is_live)
        )
    """
