"""The audit's problems and the diff's changes, in the one shape that the report's tables draw."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import msgspec

from webcrawl.analysis.audit.check import Problem
from webcrawl.analysis.diff.digest import MENU
from webcrawl.analysis.diff.passages import Mark, marked
from webcrawl.analysis.diff.rows import Change
from webcrawl.analysis.wording import counted


class Finding(msgspec.Struct, array_like=True, gc=False):
    """What is said of one URL. site.js unpacks these fields in this order."""

    name: str  # of the problem or the change
    url: str
    detail: str
    # Each page that it was found on, as a place in `Report.urls` or else a URL, with the link's text.
    sources: list[tuple[int | str | None, str]]
    words: list[list[tuple[Mark, str]]] = []  # of a change: each line, with its old and new words marked


def of_problems(problems: list[Problem], place: dict[str, int]) -> list[Finding]:
    return [
        Finding(*key, [_source(problem, place) for problem in group])
        for key, group in groupby(problems, key=lambda p: (p.problem, p.url, p.detail))
    ]


def of_changes(digested: list[Change], place: dict[str, int]) -> Iterator[Finding]:
    """A row for each change, but one for a link that broke or was mended in a menu."""
    for key, group in groupby(digested, key=lambda c: (c.change, c.url, c.detail)):
        changes = list(group)
        sources = [_source(change, place) for change in changes]
        if len(sources) >= MENU:
            yield Finding(*key, sources)
        elif key[0] in ("page_changed", "site_changed"):
            yield Finding(*key, sources, list(marked(changes[0].before or "", changes[0].after or "")))
        else:
            yield from (Finding(*key, [source]) for source in sources)


def totals(changes: list[Change]) -> str:
    """Such as "2 newly broken, 3 pages added". It counts every change, though the table folds some."""
    parts = []
    for name, count in Counter(change.change for change in changes).items():
        first, *rest = name.split("_")
        is_noun = first in ("page", "link") or name in ("site_added", "site_lost")
        parts.append(" ".join([counted(count, first) if is_noun else f"{count:,} {first}", *rest]))
    return ", ".join(parts)


def _source(row: Problem | Change, place: dict[str, int]) -> tuple[int | str | None, str]:
    return row.source and place.get(row.source, row.source), row.text
