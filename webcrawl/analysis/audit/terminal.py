"""The audit for a person: each bad URL once, with the first pages that link to it below."""

from collections.abc import Iterator

from webcrawl.analysis.audit.check import Problem
from webcrawl.analysis.audit.findings import MOST_REFERRERS, Findings, details
from webcrawl.analysis.wording import columns, counted
from webcrawl.extract.text import without_controls

_MOST_URLS = 50  # of a kind that does not fail the audit


def table(findings: Findings) -> Iterator[str]:
    for kind, targets in findings.groups():
        yield f"{kind.heading} ({len(targets):,})" + (f". {kind.remedy}" if kind.remedy else "")
        shown = targets if kind.weight == "failure" else targets[:_MOST_URLS]
        if kind.of_links:
            for rows in shown:
                yield from _with_referrers(rows, is_site_wide=findings.is_site_wide(rows))
        else:
            yield from columns([(f"  {rows[0].url}", details(rows)) for rows in shown])
        if more := len(targets) - len(shown):
            yield f"  and {more:,} more: -O FILE lists them all"
        yield ""


def _with_referrers(rows: list[Problem], *, is_site_wide: bool) -> Iterator[str]:
    line = f"  {rows[0].url}  {details(rows)}"
    if is_site_wide:
        example = " ".join(_referrer(rows[0])).rstrip()
        yield without_controls(f"{line}  (site-wide: {len(rows):,} pages, as {example})")
        return
    yield without_controls(line)
    yield from (f"      {line}" for line in columns([_referrer(row) for row in rows[:MOST_REFERRERS]]))
    if more := rows[MOST_REFERRERS:]:
        yield f"      and {counted(len(more), 'more page')}"


def _referrer(row: Problem) -> tuple[str, str]:
    return f"on {row.source}" if row.source else "a start URL", row.text and f'"{row.text}"'
