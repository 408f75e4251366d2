"""The audit as Markdown, for a CI job's summary. What a site wrote is escaped, so it stays text."""

from collections.abc import Iterator
from itertools import islice

from webcrawl.analysis.audit.findings import MOST_REFERRERS, Findings, Target
from webcrawl.analysis.wording import counted
from webcrawl.output.markdown import bullets, code, escaped

_MOST_URLS = 50  # of each kind; GitHub refuses a summary of over 1 MiB


def markdown(findings: Findings, *, by_page: bool) -> Iterator[str]:
    verdict = "failed" if findings.has_failed else "passed" if findings.is_complete else "incomplete"
    yield from (f"## Audit: {verdict}", "", escaped(findings.totals()), "")
    yield from _by_page(findings) if by_page else _by_kind(findings)
    yield from ("### What was checked", "")
    yield from bullets(findings.notes())


def _by_kind(findings: Findings) -> Iterator[str]:
    for tally in findings.tallies:
        kind, count = tally.kind, findings.count_targets(tally)
        weight = ", which fail the audit" if kind.weight == "failure" else ""
        yield from (f"### {escaped(kind.heading)} ({tally.urls:,}){weight}", "", escaped(kind.remedy), "")
        for target in islice(findings.targets(tally), _MOST_URLS):
            yield f"- {code(target.url)}: {escaped(target.summary)}"
            if kind.of_links:
                yield from _referrers(target, 1 if findings.is_site_wide(target) else MOST_REFERRERS)
        if count > _MOST_URLS:
            yield f"- and {count - _MOST_URLS:,} more, which .csv and .xlsx list"
        yield ""


def _by_page(findings: Findings) -> Iterator[str]:
    pages = findings.by_page()
    for name, edits in islice(pages, 2 * _MOST_URLS):
        yield from (f"### {code(name)}", "")
        for edit in edits[:_MOST_URLS]:
            line = f"line {edit.line}: " if edit.line else ""
            yield f"- {line}{escaped(f'{edit.problem} ({edit.weight}): {edit.message}')}"
        yield f"- and {len(edits) - _MOST_URLS:,} more\n" if edits[_MOST_URLS:] else ""
    if more := sum(1 for _ in pages):
        yield from (f"And {counted(more, 'more page')}, which .csv and .xlsx list.", "")


def _referrers(target: Target, most: int) -> Iterator[str]:
    for page, text, place in target.referrers[:most]:
        where = f"on {code(page)}" if page else "a start URL"
        yield (
            f"  - {where}"
            + (f' "{escaped(text)}"' if text else "")
            + (f", {escaped(place)}" if place else "")
        )
    if target.rows > most:
        yield f"  - and {counted(target.rows - most, 'more link')}"
