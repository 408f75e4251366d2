"""The checks of where links lead."""

from typing import ClassVar

import msgspec

from webcrawl.analysis.audit.check import Check
from webcrawl.analysis.audit.navigation import IS_INSECURE
from webcrawl.analysis.tables.session import Tables
from webcrawl.analysis.wording import shown_path
from webcrawl.items import Reason
from webcrawl.policies.verdicts import GONE, UNREACHABLE

_PERMANENT = (301, 308)
_LEADS_HOME = r"(?i)/(?:home|index|(?:log|sign)[-_]?(?:in|out)|lang(?:uage)?|locale)\b"

_HOPS = """(
    SELECT string_agg(nodes.url, ' -> ' ORDER BY step) FROM hops JOIN nodes ON nodes.id = hop WHERE hops.id = answers.id
)"""
# After a move to another host, the old start URLs lead to that host's front page.
_LEADS_TO_FRONT = """(
    SELECT hops.id FROM hops JOIN nodes AS first ON first.id = hops.id JOIN nodes AS front ON front.id = hop
    WHERE step > 1 AND front.url = origin_of(front.url) || '/' AND (first.depth = 0 OR first.site = front.site)
)"""
_PATH = "regexp_extract(url, '^[a-z]*://[^/]*([^?]*)', 1)"
_WHY_SOFT_404 = f"""CASE
    WHEN final IN (SELECT id FROM nodes WHERE reason = '{Reason.CATCH_ALL}') THEN final_why
    WHEN final_outcome IS DISTINCT FROM 'ok' OR needs_login THEN NULL
    WHEN ends_not_found AND NOT regexp_matches(url, '/search.*\\?') THEN
        if(final = id, 'it', 'it redirects to ' || final_url || ', which')
        || ' answers ' || final_status || ' but says that it is not found'
    WHEN final = id OR sets_cookie THEN NULL
    WHEN contains(trim({_PATH}, '/'), '/') AND NOT regexp_matches({_PATH}, '{_LEADS_HOME}') AND id IN {_LEADS_TO_FRONT}
        THEN 'it redirects to the front page'
END"""


class _TargetCheck(Check):
    """Judges each URL once, and reports it for every page that links to it."""

    of_links = True
    suspect: ClassVar[str] = "outcome = 'redirect'"  # a condition on `answers`
    fault: ClassVar[str]  # over `answers` too; NULL if the URL is sound
    # A form that is sent empty may rightly be refused or redirected.
    counts: ClassVar[str] = "purpose <> 'form'"
    of_start_urls: ClassVar[bool] = True

    def query(self, tables: Tables) -> str:
        tables.execute(f"""
            CREATE OR REPLACE TABLE faulty AS FROM (
                SELECT id, url, site, start, final_status AS status, {self.fault} AS detail, final_url
                FROM answers WHERE {self.suspect}
            ) WHERE detail IS NOT NULL
        """)
        columns = "faulty.url, faulty.status, faulty.detail, faulty.final_url, faulty.url AS target"
        # A redirect is no source: its faults are those of the links to it.
        return f"""
            SELECT {columns}, page.url AS "from", text, kind
            FROM mentions JOIN faulty ON faulty.id = mentions.target JOIN nodes AS page ON page.id = source
            WHERE page.is_source AND kind <> 'redirect' AND ({self.counts})
            UNION ALL BY NAME SELECT {columns} FROM faulty WHERE start IS NOT NULL AND {self.of_start_urls}
        """


class BrokenLink(_TargetCheck):
    name, heading, weight = "broken_link", "Broken links", "failure"
    remedy = "Correct or remove the link, or bring its target back."
    suspect, fault = "outcome <> 'ok'", "why_broken"
    counts = f"purpose <> 'form' OR faulty.status IN {GONE}"

    def query(self, tables: Tables) -> str:
        return f"""
            {super().query(tables)} UNION ALL BY NAME {_of_rules(tables)} UNION ALL BY NAME
            SELECT unnest(map_keys(malformed)) AS url, unnest(map_values(malformed)) AS text, nodes.url AS "from",
                'no browser can open this address' AS detail
            FROM nodes WHERE is_source
        """


class _RuleRow(msgspec.Struct):
    url: str
    file: str
    line: int
    href: str
    text: str


def _of_rules(tables: Tables) -> str:
    """Return the query for a build's redirect rules whose target is in the table `faulty`."""
    rules = tables.build.targets if tables.build else []
    rows = (
        _RuleRow(rule.url, shown_path(rule.place.file), rule.place.line, rule.href, rule.source)
        for rule in rules
    )
    tables.keep("rules", _RuleRow, rows)
    return """
        SELECT rules.*, file AS "from", url AS target, status, detail, final_url FROM rules JOIN faulty USING (url)
    """


class Unreachable(_TargetCheck):
    name, heading = "unreachable", "Unreachable links"
    remedy = "They may well work for a visitor. Open them in a browser, or see what a later run says."
    suspect, fault = f"final_verdict IN {tuple(map(str, UNREACHABLE))}", "final_why"


class RedirectLoop(_TargetCheck):
    name, heading, weight = "redirect_loop", "Redirect loops", "failure"
    remedy = "Change one of the redirects so that it leads to a page."
    suspect, fault = "final IS NULL", _HOPS


class RedirectChain(_TargetCheck):
    name, heading = "redirect_chain", "Redirect chains"
    remedy = "Link straight to the last address of the chain."
    suspect, fault = "final IS NOT NULL AND len(chain) > 2 AND NOT needs_login", _HOPS


class Soft404(_TargetCheck):
    name, heading = "soft_404", "Soft 404s"
    remedy = "Correct or remove the link, and have the server answer 404 for what is gone."
    suspect = f"outcome = 'redirect' OR says_not_found OR reason = '{Reason.CATCH_ALL}'"
    fault = _WHY_SOFT_404


class Redirect(_TargetCheck):
    """A link that another check reports is left to that one."""

    name, heading, of_start_urls = "redirect", "Redirects", False
    remedy = "Link to the address that it redirects to."
    suspect = (
        f"final <> id AND len(chain) = 2 AND (internal OR status IN {_PERMANENT}) AND why_broken IS NULL"
        " AND NOT needs_login"
    )
    fault = f"""CASE WHEN {_WHY_SOFT_404} IS NULL THEN
        answers.status || if(answers.status IN {_PERMANENT}, ': write ', ': for now it leads to ') || final_url
    END"""
    counts = f"""purpose <> 'form' AND kind NOT IN ('listed', 'sitemap', 'alternate')
        AND NOT ({IS_INSECURE.format("faulty")})"""
