"""The audit as Markdown, for a CI job's summary. What a site wrote is escaped, so it stays text."""

import re
from collections.abc import Iterator

from webcrawl.analysis.audit.check import Problem
from webcrawl.analysis.audit.findings import MOST_REFERRERS, Findings, details
from webcrawl.analysis.wording import counted
from webcrawl.extract.text import one_line

_MOST_URLS = 50  # of each kind; GitHub refuses a summary of over 1 MiB
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_MARKUP = re.compile(r"[\\`*_\[\]|~#@!$&<>]|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def markdown(findings: Findings) -> Iterator[str]:
    verdict = "failed" if findings.has_failed else "passed" if findings.is_complete else "incomplete"
    yield from (f"## Audit: {verdict}", "", _text(findings.totals()), "")
    for kind, targets in findings.groups():
        weight = ", which fail the audit" * (kind.weight == "failure")
        yield from (f"### {_text(kind.heading)} ({len(targets):,}){weight}", "", _text(kind.remedy), "")
        for rows in targets[:_MOST_URLS]:
            yield f"- {_code(rows[0].url)}: {_text(details(rows))}"
            if kind.of_links:
                yield from _referrers(rows, 1 if findings.is_site_wide(rows) else MOST_REFERRERS)
        if more := targets[_MOST_URLS:]:
            yield f"- and {len(more):,} more, which .csv and .xlsx list"
        yield ""
    yield from ("### What was checked", "")
    yield from (f"{'  ' * line.startswith(' ')}- {_text(line)}" for line in findings.coverage.lines())


def _referrers(rows: list[Problem], most: int) -> Iterator[str]:
    for row in rows[:most]:
        where = f"on {_code(row.source)}" if row.source else "a start URL"
        yield f"  - {where}" + (f' "{_text(row.text)}"' if row.text else "")
    if more := rows[most:]:
        yield f"  - and {counted(len(more), 'more page')}"


def _text(text: str) -> str:
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), one_line(text))


def _code(url: str) -> str:
    """Only a URL that cannot end its code span goes into one."""
    return f"`{url}`" if re.fullmatch(r"https?://[^`<>\s]+", url) else _text(url)
