"""An audit's result, grouped as people read it: each bad URL once, and many with one cause as one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from msgspec.structs import replace

from webcrawl.analysis.audit.causes import add_causes
from webcrawl.analysis.audit.kinds import CHECKS, ProblemKind, Selection
from webcrawl.analysis.audit.moves import BadMove
from webcrawl.analysis.audit.problems import find_problems
from webcrawl.analysis.caveats import Coverage
from webcrawl.analysis.tables.session import Tables
from webcrawl.analysis.wording import counted
from webcrawl.urls.hosts import origin_of

MOST_REFERRERS = 3
_SITE_WIDE = 10  # pages at least, and half of all
_MOST_MENDED = 50
_PLACE = "coalesce(written_at, file || coalesce(':' || line, ''), 'line ' || line, '')"


@dataclass(frozen=True)
class Subtotal:
    """The counts of one kind of problem with one weight."""

    kind: ProblemKind
    condition: str  # on `found`
    urls: int
    rows: int


class Referrer(NamedTuple):
    page: str | None
    text: str
    place: str  # the best that is known: a source's line, a built file's, or the page's own


@dataclass(frozen=True)
class Target:
    """The rows of one kind of problem with one URL, or with one cause."""

    url: str  # the first
    details: str
    suggestion: str | None
    cause: str | None
    urls: int
    rows: int
    pages: int
    referrers: list[Referrer]  # the first few

    @property
    def summary(self) -> str:
        """All that is said after the URL."""
        meant = _did_you_mean(self.suggestion, self.url, self.details)
        more = f" (and {self.urls - 1:,} more, {self.cause})" if self.urls > 1 else ""
        return f"{self.details}{meant}{more}"


class Annotation(NamedTuple):
    """One thing to mend, for a tool that shows it on a line."""

    problem: str
    weight: str
    page: str
    file: str | None
    line: int | None
    message: str


class Findings:
    def __init__(self, tables: Tables, selection: Selection) -> None:
        self.tables, self.selection = tables, selection
        self._omitted = find_problems(tables, selection)
        self.coverage = Coverage(tables, selection)
        self.is_complete = tables.run.state == "finished"
        self._site_wide = max(
            _SITE_WIDE, tables.value("SELECT count(*) FROM nodes WHERE is_page AND has_html") / 2
        )
        counts = "SELECT problem, turn, weight, count(DISTINCT url), count(*) FROM found GROUP BY ALL ORDER BY 2, 3"
        self.tallies = []
        for name, turn, weight, urls, rows in tables.rows(counts):
            kind = selection.kinds[name]
            if weight != kind.weight:
                kind = replace(kind, weight=weight, heading=f"{kind.heading} to other sites")
            self.tallies.append(Subtotal(kind, f"turn = {turn} AND weight = '{weight}'", urls, rows))

    @property
    def has_failed(self) -> bool:
        return any(tally.kind.weight == "failure" for tally in self.tallies)

    @cached_property
    def _with_causes(self) -> str:
        checks = enumerate(self.selection.checks_for(self.tables.run))
        add_causes(self.tables, [turn for turn, check in checks if not check.of_links], self._site_wide)
        return "(SELECT *, coalesce(cause, url) AS subject FROM found)"

    def count_targets(self, tally: Subtotal) -> int:
        return int(
            self.tables.value(
                f"SELECT count(DISTINCT subject) FROM {self._with_causes} WHERE {tally.condition}"
            )
        )

    def targets(self, tally: Subtotal, referrers: int = MOST_REFERRERS) -> Iterator[Target]:
        """Yield the targets in order of URL. Only the first rows of each leave the database."""
        rows = self.tables.rows(f"""
            WITH its_rows AS (FROM {self._with_causes} WHERE {tally.condition})
            SELECT first, url, detail, suggestion, cause, urls, rows, pages, "from", coalesce(text, ''), {_PLACE}
            FROM (
                FROM its_rows QUALIFY row_number() OVER (
                    PARTITION BY subject, if(cause IS NULL, detail, '') ORDER BY url, "from" NULLS FIRST, line, text
                ) <= {referrers}
            ) JOIN (
                SELECT subject, (min(url), subject) AS first, count(DISTINCT url) AS urls, count(*) AS rows,
                    count(DISTINCT "from") AS pages
                FROM its_rows GROUP BY subject
            ) USING (subject) ORDER BY first, url, "from" NULLS FIRST, line, detail, text
        """)
        for (url, _), group in groupby(rows, itemgetter(0)):
            shown = list(group)
            details = "; ".join(
                dict.fromkeys(row[2].removeprefix(f"{url} ") for row in shown if row[1] == url)
            )
            suggestion, cause, urls, count, pages = shown[0][3:8]
            first = [Referrer(*row[8:]) for row in shown[:referrers]]
            yield Target(url, details, suggestion, cause, urls, count, pages, first)

    def edits(self, *, on_each_page: bool = False) -> Iterator[Annotation]:
        """In order of file and line. The rows of one line of a source are one, and so are those of a whole site."""
        is_site_wide = f'count(DISTINCT "from") OVER (PARTITION BY turn, url) >= {self._site_wide}'
        is_folded = (
            "false" if on_each_page else f"written_at IS NULL AND (cause IS NOT NULL OR {is_site_wide})"
        )
        of_links = [name for name, kind in self.selection.kinds.items() if kind.of_links]
        rows = self.tables.rows(
            f"""
            SELECT problem, weight, if(list_contains(?, problem), coalesce("from", url), url) AS page,
                coalesce(regexp_extract(written_at, '(.*):', 1), file) AS path,
                coalesce(regexp_extract(written_at, '\\d+$')::BIGINT, line) AS at_line,
                if(page = url, '', coalesce(href, url)), detail, suggestion, count(*) OVER alike
            FROM (SELECT *, {is_folded} AS is_folded FROM {self._with_causes})
            WINDOW alike AS (PARTITION BY turn, subject, if(is_folded, NULL, (coalesce(path, page), at_line, detail)))
            QUALIFY row_number() OVER (alike ORDER BY url, "from") = 1
            ORDER BY coalesce(path, page), at_line, turn, url
            """,
            of_links,
        )
        for problem, weight, page, file, line, address, detail, suggestion, count in rows:
            message = f"{address}: {detail}" if address else detail
            message += _did_you_mean(suggestion, page, detail)
            message += f" (and {count - 1:,} more of the kind)" if count > 1 else ""
            yield Annotation(problem, weight, page, file, line, message)

    def by_page(self) -> Iterator[tuple[str, list[Annotation]]]:
        """Yield each file or page to edit."""
        for name, edits in groupby(self.edits(on_each_page=True), lambda edit: edit.file or edit.page):
            yield name, list(edits)

    def is_site_wide(self, target: Target) -> bool:
        return bool(target.pages >= self._site_wide)

    def totals(self) -> str:
        found = ", ".join(_counted(tally.urls, tally.kind) for tally in self.tallies)
        nothing = "no new problems" if self._omitted.known else "no problems"
        return "; ".join([f"Found {found or nothing}", *self._omitted_counts()]) + "."

    def omissions(self) -> list[str]:
        """Say what was left out, for a reader who is not shown the totals."""
        return [f"Left out: {'; '.join(counts)}."] if (counts := self._omitted_counts()) else []

    def _omitted_counts(self) -> list[str]:
        counts = {
            "ignored": self._omitted.ignored,
            "known from the baseline": self._omitted.known,
            "in the pages of sites that are no start hosts": self._omitted.foreign,
        }
        return [f"{count:,} {why}" for why, count in counts.items() if count]

    def notes(self) -> list[str]:
        """Return all that is said after the totals."""
        if not (mended := self._omitted.mended):
            return self.coverage.lines()
        more = [f"  and {len(mended) - _MOST_MENDED:,} more"] if mended[_MOST_MENDED:] else []
        heading = f"Mended since the baseline: {counted(len(mended), 'line')}, which --update-baseline drops."
        return [*self.coverage.lines(), heading, *(f"  {entry}" for entry in mended[:_MOST_MENDED]), *more]


def _did_you_mean(suggestion: str | None, beside: str, detail: str) -> str:
    """A path is enough on the same site, and a build may have no real host."""
    if not suggestion or suggestion in detail:
        return ""
    is_near = origin_of(suggestion) == origin_of(beside)
    return f"; did you mean {suggestion.removeprefix(origin_of(beside)) if is_near else suggestion}?"


def _counted(count: int, kind: ProblemKind) -> str:
    noun = kind.heading[0].lower() + kind.heading[1:]
    words = (kind.heading if kind.heading[:2].isupper() else noun).split()
    plural = next((index for index, word in enumerate(words) if word.endswith("s")), None)
    if count == 1 and plural is not None and kind.name in (*CHECKS, BadMove.name):  # a user's may be "status"
        words[plural] = words[plural].removesuffix("es" if words[plural].endswith("ches") else "s")
    return f"{count:,} {' '.join(words)}"
