"""An audit's result, grouped as people read it: each bad URL once."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from webcrawl.analysis.audit.kinds import Kind, Selection
from webcrawl.analysis.caveats import Coverage
from webcrawl.analysis.tables.session import Tables

MOST_REFERRERS = 3
_SITE_WIDE = 10  # pages at least, and half of all


@dataclass(frozen=True)
class Tally:
    """Of one kind of problem."""

    kind: Kind
    turn: int
    urls: int
    rows: int


@dataclass(frozen=True)
class Target:
    """The rows of one kind of problem with one URL."""

    url: str
    details: str
    rows: int
    referrers: list[tuple[str | None, str]]  # the first few pages, each with its link's text


class Findings:
    """Call `find_problems` first."""

    def __init__(self, tables: Tables, selection: Selection, ignored: int = 0) -> None:
        self.tables, self._ignored = tables, ignored
        self.coverage = Coverage(tables, selection)
        self.is_complete = tables.run.state == "finished"
        counts = "SELECT problem, turn, count(DISTINCT url), count(*) FROM found GROUP BY ALL ORDER BY turn"
        self.tallies = [Tally(selection.kinds[name], *numbers) for name, *numbers in tables.rows(counts)]
        self._html_pages = tables.value("SELECT count(*) FROM nodes WHERE is_page AND has_html")

    @property
    def has_failed(self) -> bool:
        return any(tally.kind.weight == "failure" for tally in self.tallies)

    def targets(self, tally: Tally, referrers: int = MOST_REFERRERS) -> Iterator[Target]:
        """In order of URL. Only the first rows of each detail leave the database."""
        rows = self.tables.rows(f"""
            SELECT url, detail, "from", coalesce(text, ''), count(*) OVER alike FROM found WHERE turn = {tally.turn}
            WINDOW alike AS (PARTITION BY url, detail)
            QUALIFY row_number() OVER (alike ORDER BY "from" NULLS FIRST, text) <= {referrers}
            ORDER BY url, "from" NULLS FIRST, detail, text
        """)
        for url, group in groupby(rows, itemgetter(0)):
            first = list(group)
            counts = {detail: count for _, detail, _, _, count in first}
            details = "; ".join(dict.fromkeys(detail.removeprefix(f"{url} ") for detail in counts))
            yield Target(url, details, sum(counts.values()), [row[2:4] for row in first[:referrers]])

    def is_site_wide(self, target: Target) -> bool:
        return bool(target.rows >= max(_SITE_WIDE, self._html_pages / 2))

    def totals(self) -> str:
        found = ", ".join(_counted(tally.urls, tally.kind) for tally in self.tallies)
        return f"Found {found or 'no problems'}" + (f"; {self._ignored:,} ignored." if self._ignored else ".")


def _counted(count: int, kind: Kind) -> str:
    noun = kind.heading[0].lower() + kind.heading[1:]
    words = noun.split()
    plural = next((index for index, word in enumerate(words) if word.endswith("s")), None)
    if count == 1 and plural is not None:
        words[plural] = words[plural].removesuffix("es" if words[plural].endswith("ches") else "s")
    return f"{count:,} {' '.join(words)}"
