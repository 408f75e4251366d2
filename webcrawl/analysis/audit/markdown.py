"""The audit as Markdown, for a CI job's summary. What a site wrote is escaped, so it stays text."""

import re
from collections.abc import Iterator
from itertools import islice

from webcrawl.analysis.audit.findings import MOST_REFERRERS, Findings, Target
from webcrawl.analysis.wording import counted
from webcrawl.extract.text import one_line

_MOST_URLS = 50  # of each kind; GitHub refuses a summary of over 1 MiB
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_MARKUP = re.compile(r"[\\`*_\[\]|~#@!$&<>]|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def markdown(findings: Findings) -> Iterator[str]:
    verdict = "failed" if findings.has_failed else "passed" if findings.is_complete else "incomplete"
    yield from (f"## Audit: {verdict}", "", _text(findings.totals()), "")
    for tally in findings.tallies:
        kind = tally.kind
        weight = ", which fail the audit" if kind.weight == "failure" else ""
        yield from (f"### {_text(kind.heading)} ({tally.urls:,}){weight}", "", _text(kind.remedy), "")
        for target in islice(findings.targets(tally), _MOST_URLS):
            yield f"- {_code(target.url)}: {_text(target.details)}"
            if kind.of_links:
                yield from _referrers(target, 1 if findings.is_site_wide(target) else MOST_REFERRERS)
        if tally.urls > _MOST_URLS:
            yield f"- and {tally.urls - _MOST_URLS:,} more, which .csv and .xlsx list"
        yield ""
    yield from ("### What was checked", "")
    yield from (f"{'  ' * line.startswith(' ')}- {_text(line)}" for line in findings.coverage.lines())


def _referrers(target: Target, most: int) -> Iterator[str]:
    for page, text in target.referrers[:most]:
        where = f"on {_code(page)}" if page else "a start URL"
        yield f"  - {where}" + (f' "{_text(text)}"' if text else "")
    if target.rows > most:
        yield f"  - and {counted(target.rows - most, 'more page')}"


def _text(text: str) -> str:
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), one_line(text))


def _code(url: str) -> str:
    """Only a URL that cannot end its code span goes into one."""
    return f"`{url}`" if re.fullmatch(r"https?://[^`<>\s]+", url) and "##" not in url else _text(url)
