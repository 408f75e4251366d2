"""What the report's scripts are given."""

from itertools import groupby, islice
from operator import attrgetter
from typing import Self

import msgspec

from webcrawl.analysis.audit.check import Problem
from webcrawl.analysis.audit.findings import Findings, Subtotal
from webcrawl.analysis.audit.kinds import ProblemKind, Selection
from webcrawl.analysis.audit.problems import ORDER
from webcrawl.analysis.caveats import Account, Comparison
from webcrawl.analysis.diff.changes import find_changes
from webcrawl.analysis.diff.digest import digest
from webcrawl.analysis.diff.pair import Pair, share_a_start
from webcrawl.analysis.diff.rows import Change
from webcrawl.analysis.report.findings import Finding, of_changes, of_problems, totals
from webcrawl.analysis.report.sites import Web, gather_web
from webcrawl.analysis.report.urls import SHOWN, Pairs, encoded_urls
from webcrawl.analysis.tables.session import Tables
from webcrawl.analysis.wording import counted, minute, why_stopped

# A browser needs more than a few seconds for a file with more than these.
MOST_LINKS = 1_000_000
MOST_WITH_FACTS = 30_000  # URLs
MOST_ROWS = 20_000  # of each kind of problem or change


class ProblemCount(msgspec.Struct):
    kind: ProblemKind
    count: int | None  # of distinct URLs; None if the run could not look for this kind


class Caveats(msgspec.Struct, rename="camel"):
    headline: str
    left_out: list[tuple[int, str]]
    caveats: list[str]

    @classmethod
    def of(cls, account: Account, *more: str) -> Self:
        return cls(account.headline, account.left_out, [*account.caveats, *more])


class Changes(msgspec.Struct):
    against: int
    totals: str
    rows: list[Finding]
    limits: Caveats


class Report(msgspec.Struct, kw_only=True, rename="camel"):
    run: int
    state: str
    reason: str
    started: str
    start_urls: list[str]
    start_pages: list[str]  # where each start URL ends, after any redirects
    urls: msgspec.Raw  # a list of Url
    labels: list[tuple[str, str]]  # a link's text and kind
    facts: list[tuple[str, str]]  # a label and its value
    checks: list[ProblemCount]
    problems: list[Finding]
    alerts: list[str]
    limits: Caveats
    changes: Changes | None
    web: Web


def gather(tables: Tables, selection: Selection) -> Report:
    selection.options.only_start_hosts = tables.run.options.get("scope") == "any"
    findings, run = Findings(tables, selection), tables.run
    coverage, checks, problems = findings.coverage, [], []
    for check in selection.checks_for(run):
        kind = selection.kinds[check.name]
        tallies = [tally for tally in findings.tallies if tally.kind.name == kind.name]
        if not tallies:
            checks.append(ProblemCount(kind, 0 if coverage.looked_for(check) else None))
        for tally in tallies:  # the faults of other sites may have a weight, and so a table, of their own
            name = kind.name if tally.kind == kind else f"{kind.name}_elsewhere"
            checks.append(ProblemCount(msgspec.structs.replace(tally.kind, name=name), tally.urls))
            problems += _problems(tables, tally, name)
    labels: Pairs = {}
    facts: Pairs = {}
    left_out: list[str] = []
    if not (has_links := tables.value("SELECT count(*) FROM edges") <= MOST_LINKS):
        left_out.append("the lists of each page's links (`export links` has them)")
    if not (has_facts := tables.value(f"SELECT count(*) FROM {SHOWN}") <= MOST_WITH_FACTS):
        left_out.append("facts such as each page's description (`export pages` has them)")
    for tally in findings.tallies:
        if tally.rows > MOST_ROWS:
            left_out.append(
                f"some of the {tally.rows:,} rows of {tally.kind.name} (`audit --checks all -O FILE` has them)"
            )
    too_large = [f"The run is large, so this report leaves out {'; '.join(left_out)}."] if left_out else []
    earlier = tables.crawl.finished_before(run)
    changes = _changes(Pair.of(earlier, tables)) if earlier and share_a_start(earlier, run) else None
    urls = encoded_urls(tables, labels if has_links else None, facts if has_facts else None)
    starts = list(
        tables.rows(
            "SELECT url, coalesce(final_url, url) FROM answers WHERE start IS NOT NULL ORDER BY start"
        )
    )
    return Report(
        run=run.id,
        state=run.state,
        reason=why_stopped(run.reason),
        started=minute(run.started),
        start_urls=[url for url, _ in starts],
        start_pages=[final for _, final in starts],
        urls=urls,
        labels=list(labels),
        facts=list(facts),
        checks=checks,
        problems=problems,
        alerts=[*coverage.alerts, *too_large],
        limits=Caveats.of(coverage, *findings.omissions()),
        changes=changes,
        web=gather_web(tables),
    )


def _problems(tables: Tables, tally: Subtotal, name: str) -> list[Finding]:
    """At most MOST_ROWS. Each URL keeps its first rows, so one that every page links to crowds out no other."""
    tables.execute(f"""
        CREATE OR REPLACE TABLE fewer AS FROM found WHERE {tally.condition}
        ORDER BY row_number() OVER (PARTITION BY url ORDER BY {ORDER}), {ORDER} LIMIT {MOST_ROWS}
    """)
    rows = tables.rows(
        f"""SELECT url, "from", coalesce(text, ''), status, detail FROM fewer ORDER BY {ORDER}"""
    )
    return of_problems([Problem(name, *row) for row in rows], _places(tables, "fewer"))


def _changes(pair: Pair) -> Changes:
    found = find_changes(pair)
    comparison, digested = Comparison(pair, found), digest(found)
    pair.new.keep("digested", Change, digested)
    rows = list(of_changes(digested, _places(pair.new, "digested")))
    in_all, notes = totals(found) or comparison.no_changes, []
    if len(rows) < len(found):
        notes.append(f"What repeats is folded: diff -O FILE lists all {counted(len(found), 'change')}.")
    shown = [row for _, group in groupby(rows, attrgetter("name")) for row in islice(group, MOST_ROWS)]
    if len(shown) < len(rows):
        notes.append(
            f"This report leaves out all but {MOST_ROWS:,} changes of each kind: diff -O FILE has them."
        )
    return Changes(pair.old.run.id, in_all, shown, Caveats.of(comparison, *notes))


def _places(tables: Tables, table: str) -> dict[str, int]:
    """Return the place in `Report.urls` of each page in that table's `from` column."""
    return tables.pairs(f'SELECT url, place FROM {SHOWN} WHERE url IN (SELECT "from" FROM {table})')
