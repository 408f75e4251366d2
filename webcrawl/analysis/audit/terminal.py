"""The audit for a person: each bad URL once with the first pages that link to it, or each page to edit."""

from collections.abc import Iterator
from itertools import islice

from webcrawl.analysis.audit.findings import Findings, Target
from webcrawl.analysis.wording import columns, counted
from webcrawl.extract.text import without_controls

_MOST_URLS = 50  # of a kind that does not fail the audit


def table(findings: Findings) -> Iterator[str]:
    for tally in findings.tallies:
        kind, count = tally.kind, findings.count_targets(tally)
        yield f"{kind.heading} ({tally.urls:,})" + (f". {kind.remedy}" if kind.remedy else "")
        most = count if kind.weight == "failure" else _MOST_URLS
        shown = islice(findings.targets(tally), most)
        if kind.of_links:
            for target in shown:
                yield from _with_referrers(target, is_site_wide=findings.is_site_wide(target))
        else:
            yield from columns([(f"  {target.url}", target.summary) for target in shown])
        if count > most:
            yield f"  and {count - most:,} more: -O FILE lists them all"
        yield ""


def table_by_page(findings: Findings) -> Iterator[str]:
    for name, edits in findings.by_page():
        yield without_controls(name)
        yield from columns(
            [(f"  {edit.line or ''}", edit.weight, edit.problem, edit.message) for edit in edits]
        )
        yield ""


def _with_referrers(target: Target, *, is_site_wide: bool) -> Iterator[str]:
    line = f"  {target.url}  {target.summary}"
    referrers = [
        (f"on {page}" if page else "a start URL", text and f'"{text}"', place)
        for page, text, place in target.referrers
    ]
    if is_site_wide:
        example = " ".join(filter(None, referrers[0]))
        yield without_controls(f"{line}  (site-wide: {target.pages:,} pages, as {example})")
        return
    yield without_controls(line)
    yield from (f"      {line}" for line in columns(referrers))
    if more := target.rows - len(referrers):
        yield f"      and {counted(more, 'more link')}"
