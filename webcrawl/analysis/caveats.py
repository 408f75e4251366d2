"""What a run did not check and a diff could not compare, so that a limit never passes for a clean site.

`audit`, `diff` and the report all take these sentences from here.
"""

from collections import Counter

from webcrawl.analysis.audit.check import Check
from webcrawl.analysis.audit.indexing import can_tell_orphans
from webcrawl.analysis.audit.kinds import Selection
from webcrawl.analysis.diff.pair import Pair
from webcrawl.analysis.diff.rows import Change
from webcrawl.analysis.tables.queries import needs_text
from webcrawl.analysis.tables.session import Tables
from webcrawl.analysis.wording import counted, how_served
from webcrawl.items import Reason
from webcrawl.options.spelling import respelt
from webcrawl.store.entries import Via
from webcrawl.store.runs import Run

_REASONS = {
    "too_deep": "beyond the depth limit (too_deep): crawl with -s DEPTH_LIMIT=0",
    "pending": "still waiting when the run stopped (pending)",
    "off_site": "on other sites (off_site): crawl with -a external=yes",
    "robots": "forbidden by robots.txt (robots)",
    "excluded": "left out, as by a rule, nofollow or a proxy (excluded): export pages says why",
    Reason.CATCH_ALL: "that only a catch-all rewrite answers: --fail-on soft_404 fails them",
    "trap": "cut off as endless (trap): crawl with -a traps=no",
    "too_large": "over a limit (too_large)",
    "refused": "that turn crawlers away (could not check)",
    "failing": "on other sites that fail for now (could not check)",
    "not_due": "not asked for again, so an earlier run's answer stands (revisit)",
}
_WITH_EXTERNAL = {"off_site": "on other sites, named only by a sitemap or a page not followed (off_site)"}
_MOST_NAMED = 3
# By the oldest reader that read any of a run's pages.
_LACKS = {
    1: "text, words, occurrences of links, positions, descriptions, headings, canonical links, sizes or times",
    2: "text, words or occurrences of links",
}
# Why a node is no page, in a few words.
_CAUSE = """CASE
    WHEN outcome = 'ok' THEN if(reading = 'sitemap', 'it lists no URL', 'it was fetched as a page')
    ELSE trim(concat(nullif(status, 200), ' ', if(detail = '', outcome, detail)))
END"""


class Account:
    """How much was looked at, how much was not and why, and what else the reader should know."""

    headline: str
    left_out: list[tuple[int, str]]
    caveats: list[str]

    def counts(self) -> list[str]:
        reasons = [f"  {count:,} {text}" for count, text in self.left_out]
        return [self.headline + (":" if reasons else "."), *reasons]

    def lines(self) -> list[str]:
        return [*self.counts(), *self.caveats]


class Coverage(Account):
    """What one run did not check."""

    def __init__(self, tables: Tables, selection: Selection) -> None:
        self._tables, run = tables, tables.run
        reason = f"""CASE
            WHEN verdict IN ('refused', 'failing') THEN verdict
            WHEN reason = '{Reason.CATCH_ALL}' THEN reason
            WHEN verdict IN ('unread', 'unasked') THEN outcome
            WHEN {_was_not_due("nodes", run)} THEN 'not_due'
        END"""
        counts = f"NOT is_sitemap AND reason <> '{Reason.ALIAS}'"
        if run.options.get("moves"):  # what the moved pages link to was never meant to be checked
            counts += f" AND via = {Via.START}"
        reasons = Counter(tables.pairs(f"SELECT {reason}, count(*) FROM nodes WHERE {counts} GROUP BY 1"))
        checked = reasons.pop(None, 0)
        texts = _REASONS | (_WITH_EXTERNAL if run.options.get("external") else {})
        self.left_out = [(reasons[name], respelt(text)) for name, text in texts.items() if reasons[name]]
        self.headline = (
            f"{counted(checked, 'URL')} checked; {counted(reasons.total(), 'linked URL')} not checked"
        )
        # Alerts are the caveats that put the whole result in doubt.
        self.alerts = [*state_of(run), *(() if run.options.get("moves") else _lost_starts(tables))]
        if stale := reasons["not_due"]:
            self.alerts.append(f"What is said of {counted(stale, 'URL')} is from an earlier run.")
        checks = selection.checks_for(run)
        self.caveats = [*self.alerts, *self._checks_off(checks), *self._sitemaps()]
        self.caveats += how_served(tables.build) if tables.build else []
        self._looked_for = {one.name for one in checks if self._has_option_for(one) and one.can_tell(tables)}
        if blind := [one.name for one in checks if self._has_option_for(one) and not self.looked_for(one)]:
            self.caveats.append(f"Not checked, as this run lacks what they need: {', '.join(blind)}.")
        if run.reader == 1 or any(check.may_read_text for check in checks):
            self.caveats += lack_of_text(run)
        self.caveats = list(map(respelt, self.caveats))

    def looked_for(self, check: Check) -> bool:
        """Whether finding none of this kind means anything."""
        return check.name in self._looked_for

    def _has_option_for(self, check: Check) -> bool:
        return not check.needs or self._is_on(check.needs)

    def _is_on(self, typed: str) -> bool:
        return bool(self._tables.run.options.get(typed.partition("=")[0]))

    def _checks_off(self, checks: list[Check]) -> list[str]:
        needed = dict.fromkeys(["assets=yes", *(check.needs for check in checks if check.needs)])
        off = [f"-a {typed}" for typed in needed if not self._is_on(typed)]
        return [f"A crawl would check more with {' '.join(off)}."] if off and not self._is_on("moves") else []

    def _sitemaps(self) -> list[str]:
        sitemaps = f"""
            SELECT url, {_CAUSE} FROM nodes WHERE via = {Via.SITEMAP} AND outcome <> 'redirect'
            AND NOT (outcome = 'ok' AND reading = 'sitemap' AND id IN (SELECT source FROM listed)) ORDER BY id
        """
        unread = list(self._tables.rows(sitemaps))
        notes = [f"The sitemap {url} was not read: {cause}." for url, cause in unread[:_MOST_NAMED]]
        if more := unread[_MOST_NAMED:]:
            notes.append(f"{counted(len(more), 'more sitemap')} could not be read.")
        if self._is_on("sitemap") and not can_tell_orphans(self._tables):
            notes.append("Pages that no click reaches cannot be told while any URL is too_deep or pending.")
        return notes


class Comparison(Account):
    """What two runs could not be compared in. `changes` must be all that were found between them."""

    def __init__(self, pair: Pair, changes: list[Change]) -> None:
        old, new = pair.old, pair.new
        judged = [
            change for change in changes if change.change in ("page_added", "page_removed", "page_moved")
        ]
        new.keep("judged", Change, judged)
        counts = f"""
            SELECT CASE
                WHEN new.status IS NULL THEN 'that run {new.run.id} did not reach'
                WHEN old.status IS NULL THEN 'that run {old.run.id} did not reach'
                WHEN {_was_not_read("new", "old")} THEN 'that run {new.run.id} could not read'
                WHEN {_was_not_read("old", "new")} THEN 'that run {old.run.id} could not read'
                WHEN {_was_not_due("new", new.run)} THEN 'that run {new.run.id} did not ask for again (revisit)'
                ELSE ''
            END, count(*)
            FROM {old.schema}.nodes AS old FULL JOIN nodes AS new USING (url)
            WHERE (old.is_page AND old.outcome = 'ok' OR new.is_page AND new.outcome = 'ok')
                AND url NOT IN (SELECT url FROM judged UNION ALL SELECT coalesce("from", url) FROM judged)
            GROUP BY 1 ORDER BY min(url)
        """
        reasons = Counter(new.pairs(counts))
        self._compared = reasons.pop("", 0) + len(judged)
        self.left_out = [(count, text) for text, count in reasons.most_common()]
        self.headline = f"{counted(self._compared, 'page')} compared; {reasons.total():,} not compared"
        self.caveats = [*state_of(old.run), *state_of(new.run)]
        if len({run.options.get("source") for run in (old.run, new.run)}) > 1:
            sources = (
                f"run {g.run.id} read {g.run.options.get('source') or 'the site itself'}" for g in (old, new)
            )
            self.caveats.append(f"The runs have different sources: {', and '.join(sources)}.")
        if differing := pair.other_reading:
            self.caveats.append(
                f"The runs differ in {', '.join(differing)}, which may account for some changes."
                " No page is called added or removed on the evidence of links."
            )
        elif pair.new_stopped_short:
            self.caveats.append(
                f"Removals could not be judged: run {new.run.id} left URLs too_deep or pending, so a page"
                " counts as removed only if it answers 404 or 410."
            )

    @property
    def no_changes(self) -> str:
        """What may be claimed if none were found."""
        if not self._compared:
            return "no page could be compared"
        if self.left_out:
            return f"no changes in the {counted(self._compared, 'page')} that could be compared"
        return "no changes"


def passed_over(newest: Run, chosen: Run) -> list[str]:
    line = f"Run {newest.id} is newer, but {newest.state}. --run {newest.id} reads it all the same."
    return [] if newest.id == chosen.id else [line]


def state_of(run: Run) -> list[str]:
    if run.state == "failed":
        return [f"Run {run.id} failed: {run.reason.rstrip('.')}."]
    if run.state == "unfinished":
        return [f"Run {run.id} is unfinished: the same crawl command continues it."]
    return []


def lack_of_text(run: Run) -> list[str]:
    if run.reader in _LACKS:
        return [
            f"Run {run.id} was made by an older webcrawl, which kept no {_LACKS[run.reader]}. Crawl again for those."
        ]
    why = "was made with -a text=no" if run.options.get("text") is False else "used credentials"
    return [] if run.has_text else [f"Run {run.id} kept no text, as it {why}. Crawl again with -a text=yes."]


def of_query(run: Run, query: str) -> list[str]:
    return [*state_of(run), *(lack_of_text(run) if run.reader in _LACKS or needs_text(query) else ())]


def _lost_starts(tables: Tables) -> list[str]:
    lost = tables.rows(f"""
        SELECT answers.url, if(answers.final IS NULL, 'a redirect loop', cause)
        FROM answers LEFT JOIN (SELECT id, {_CAUSE} AS cause FROM nodes) AS causes ON causes.id = answers.final
        WHERE start IS NOT NULL AND coalesce(final_outcome, '') NOT IN ('ok', 'pending') ORDER BY start
    """)
    notes = [f"The start URL {url} led to no page: {cause}." for url, cause in lost]
    if more := notes[_MOST_NAMED:]:
        notes[_MOST_NAMED:] = [f"{counted(len(more), 'more start URL')} led to no page."]
    return notes


def _was_not_read(node: str, other: str) -> str:
    """Only a part may have come of a file that the other run read."""
    is_cut = f"{node}.outcome = 'ok' AND {node}.is_page AND {node}.reading = '' AND {other}.reading <> ''"
    return f"(NOT ({node}.is_live OR {node}.is_broken) OR {is_cut})"


def _was_not_due(node: str, run: Run) -> str:
    """A page that the revisit policy passed over keeps the time of its last answer, in whole seconds."""
    return f"{node}.checked < {int(run.started)}"
