"""The audit for a person: each bad URL once, with the pages that link to it below."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from webcrawl.analysis.audit.kinds import KINDS
from webcrawl.analysis.audit.problems import Problem
from webcrawl.analysis.wording import columns, counted
from webcrawl.extract.text import without_controls


def table(problems: list[Problem]) -> Iterator[str]:
    for name, group in groupby(problems, key=lambda problem: problem.problem):
        rows = list(group)
        yield f"{KINDS[name].heading} ({len(rows):,})"
        if name == "orphan":
            yield from (f"  {row.url}" for row in rows)
        elif name == "duplicate":
            yield from columns([(f"  {row.url}", f"same text as {row.source}") for row in rows])
        else:
            yield from _with_referrers(rows)
        yield ""


def totals(problems: list[Problem], ignored: int) -> str:
    counts = Counter(problem.problem for problem in problems)
    found = ", ".join(counted(count, name.replace("_", " ")) for name, count in counts.items())
    return f"Found {found or 'no problems'}" + (f"; {ignored:,} ignored." if ignored else ".")


def _with_referrers(problems: list[Problem]) -> Iterator[str]:
    for url, group in groupby(problems, key=lambda problem: problem.url):
        rows = list(group)
        yield without_controls(f"  {url}  {rows[0].detail.removeprefix(f'{url} ')}")
        yield from columns(
            [
                (
                    f"      on {row.source}" if row.source else "      a start URL",
                    row.text and f'"{row.text}"',
                )
                for row in rows
            ]
        )
