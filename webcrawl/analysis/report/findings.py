"""The audit's problems and the diff's changes, in the one shape that the report's tables draw."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import msgspec

from webcrawl.analysis.audit.check import Problem
from webcrawl.analysis.diff.digest import MENU
from webcrawl.analysis.diff.rows import Change


class Finding(msgspec.Struct, array_like=True, gc=False):
    """What is said of one URL. site.js unpacks these fields in this order."""

    name: str  # of the problem or the change
    url: str
    detail: str
    # Each page that it was found on, as a place in `Report.urls` or else a URL, with the link's text.
    sources: list[tuple[int | str | None, str]]


def of_problems(problems: list[Problem], place: dict[str, int]) -> list[Finding]:
    return [
        Finding(*key, [_source(problem, place) for problem in group])
        for key, group in groupby(problems, key=lambda p: (p.problem, p.url, p.detail))
    ]


def of_changes(digested: list[Change], place: dict[str, int]) -> Iterator[Finding]:
    """A row for each change, but one for a link that broke or was mended in a menu."""
    for key, group in groupby(digested, key=lambda c: (c.change, c.url, c.detail)):
        sources = [_source(change, place) for change in group]
        if len(sources) >= MENU:
            yield Finding(*key, sources)
        else:
            yield from (Finding(*key, [source]) for source in sources)


def totals(findings: list[Finding]) -> str:
    """Counts the very rows that the table shows: "2 newly broken, 3 pages added"."""
    parts = []
    for name, count in Counter(finding.name for finding in findings).items():
        first, *rest = name.split("_")
        plural = "s" * (count != 1 and first in ("page", "link"))
        parts.append(" ".join([f"{count:,}", first + plural, *rest]))
    return ", ".join(parts)


def _source(row: Problem | Change, place: dict[str, int]) -> tuple[int | str | None, str]:
    return row.source and place.get(row.source, row.source), row.text
