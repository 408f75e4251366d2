"""Changes to the site as a whole: its robots.txt, its sitemaps, and where its scripts come from."""

from collections.abc import Iterator

from webcrawl.analysis.diff.pair import Pair
from webcrawl.analysis.diff.rows import Change
from webcrawl.analysis.wording import counted
from webcrawl.policies.robots import stated_rules
from webcrawl.store.runs import Runs

_LISTED = "SELECT count(DISTINCT url) FROM listed WHERE kind = 'listed'"
_SITEMAPS = "SELECT url FROM nodes WHERE id IN (SELECT source FROM listed) ORDER BY via, length(url), url"
_SCRIPT_HOSTS = """
    SELECT host, arg_min(url, (length(url), url)), count(*)
    FROM (SELECT url, unnest(script_hosts) AS host FROM nodes WHERE is_page) GROUP BY host ORDER BY host
"""


def site_changes(pair: Pair) -> Iterator[Change]:
    yield from _of_robots(pair)
    if pair.old.run.options.get("sitemap") == pair.new.run.options.get("sitemap"):
        yield from _of_sitemaps(pair)
    if pair.old.run.has_flaws and not pair.other_reading:
        yield from _of_scripts(pair)


def _of_robots(pair: Pair) -> Iterator[Change]:
    old, new = (Runs(pair.new.db).robots_files(tables.run.id) for tables in (pair.old, pair.new))
    for origin in sorted(old.keys() & new.keys()):
        was, now = stated_rules(old[origin]), stated_rules(new[origin])
        if was != now:
            before, after = ("\n".join(sorted(rules)) for rules in (was - now, now - was))
            yield Change("site_changed", f"{origin}/robots.txt", None, "", "its rules changed", before, after)


def _of_sitemaps(pair: Pair) -> Iterator[Change]:
    old, new = pair.old, pair.new
    if new.has("is_sitemap AND verdict NOT IN ('works', 'broken')"):
        return
    was, now = old.value(_LISTED), new.value(_LISTED)
    lost = f"""
        SELECT url, coalesce(why_broken, 'it lists no URL') FROM answers
        WHERE url IN (SELECT url FROM {old.schema}.nodes WHERE id IN (SELECT source FROM {old.schema}.listed))
            AND final NOT IN (SELECT source FROM listed) ORDER BY id
    """
    if gone := list(new.rows(lost)):
        yield from (Change("site_changed", url, None, "", f"the sitemap went: {why}") for url, why in gone)
    elif was and 2 * now <= was:
        detail = "the sitemap shrank by half or more" if now else "the sitemap went"
        yield Change(
            "site_changed", old.value(_SITEMAPS), None, "", detail, counted(was, "URL"), counted(now, "URL")
        )


def _of_scripts(pair: Pair) -> Iterator[Change]:
    known = {host for host, _, _ in pair.old.rows(_SCRIPT_HOSTS)}
    # A page that the older run could not read may have had the script all along.
    seen = f"""SELECT unnest(script_hosts) FROM nodes WHERE url IN (
        SELECT url FROM added UNION ALL SELECT url FROM {pair.old.schema}.nodes WHERE has_html AND has_facts
    )"""
    judged = {host for (host,) in pair.new.rows(f"SELECT DISTINCT * FROM ({seen})")}
    for host, url, count in pair.new.rows(_SCRIPT_HOSTS):
        if host in judged - known:
            detail = f"scripts are now loaded from {host}, on {counted(count, 'page')}"
            yield Change("site_changed", url, None, "", detail, "", host)
