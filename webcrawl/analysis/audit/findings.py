"""An audit's result, grouped as people read it: each bad URL once."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from webcrawl.analysis.audit.check import Problem
from webcrawl.analysis.audit.kinds import Kind, Selection
from webcrawl.analysis.caveats import Coverage

MOST_REFERRERS = 3
_SITE_WIDE = 10  # pages at least, and half of all


@dataclass
class Findings:
    problems: list[Problem]
    selection: Selection
    coverage: Coverage
    ignored: int
    pages: int  # of HTML
    is_complete: bool  # the run is neither unfinished nor failed

    @property
    def has_failed(self) -> bool:
        return any(problem.problem in self.selection.failures for problem in self.problems)

    def groups(self) -> Iterator[tuple[Kind, list[list[Problem]]]]:
        """Each kind that was found, with the rows of each of its URLs."""
        found: defaultdict[str, defaultdict[str, list[Problem]]] = defaultdict(lambda: defaultdict(list))
        for problem in self.problems:
            found[problem.problem][problem.url].append(problem)
        return ((self.selection.kinds[name], list(urls.values())) for name, urls in found.items())

    def is_site_wide(self, rows: list[Problem]) -> bool:
        return len(rows) >= max(_SITE_WIDE, self.pages / 2)

    def totals(self) -> str:
        counts = Counter(name for name, _ in dict.fromkeys((p.problem, p.url) for p in self.problems))
        found = ", ".join(_counted(count, self.selection.kinds[name]) for name, count in counts.items())
        return f"Found {found or 'no problems'}" + (f"; {self.ignored:,} ignored." if self.ignored else ".")


def _counted(count: int, kind: Kind) -> str:
    noun = kind.heading[0].lower() + kind.heading[1:]
    words = noun.split()
    plural = next((index for index, word in enumerate(words) if word.endswith("s")), None)
    if count == 1 and plural is not None:
        words[plural] = words[plural].removesuffix("es" if words[plural].endswith("ches") else "s")
    return f"{count:,} {' '.join(words)}"


def details(rows: list[Problem]) -> str:
    return "; ".join(dict.fromkeys(row.detail.removeprefix(f"{row.url} ") for row in rows))
