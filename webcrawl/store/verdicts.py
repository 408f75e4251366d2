"""The verdicts of one run. Some take more than the URL's own answer: earlier runs, or how other sites fared."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import takewhile

from webcrawl.items import Page
from webcrawl.policies.verdicts import UNREACHABLE, Verdict, verdict_on, why
from webcrawl.store.database import Database
from webcrawl.store.entries import Via
from webcrawl.store.runs import Run, Runs
from webcrawl.store.versions import pages_where
from webcrawl.urls.hosts import host_of

_LASTING_RUNS = 3
_LASTING = 47 * 3600  # two days, of a nightly job that starts a little early
_ALL_AT_ONCE = 5  # other sites; if so many were asked and none answered, the trouble is likelier ours


class Verdicts:
    def __init__(self, db: Database, run: Run, is_internal: Callable[[str], bool]) -> None:
        self._db, self._run, self._is_internal = db, run, is_internal

    def of(self, id_: int, page: Page) -> Verdict:
        """`id_` is the URL's in the store."""
        if (verdict := self._alone(page, self._run)) is Verdict.WORKS:
            return verdict
        if (
            page.outcome == "network_error"
            and not self._is_internal(page.url)
            and self._no_other_site_answered
        ):
            return Verdict.FAILING
        if verdict is Verdict.FAILING and _has_lasted([(self._run, verdict, ""), *self._earlier(id_)]):
            return Verdict.BROKEN
        return verdict

    def last_known(self, id_: int, page: Page) -> str | None:
        """For a URL that is unreachable in this run: why it was broken in the last run that knew, or else None."""
        earlier = list(self._earlier(id_))
        for place, (_, verdict, reason) in enumerate(earlier):
            if verdict not in UNREACHABLE or _has_lasted(earlier[place:]):
                return None if verdict is Verdict.WORKS else reason
        return None

    def worked_before(self, urls: list[str]) -> Iterator[str]:
        """Yield those of these URLs that worked in the last run before this one that knew."""
        unknown = set(urls)
        for run in takewhile(lambda _: unknown, self._earlier_runs):
            for _, page in pages_where(self._db, run.id, "u.url IN LIST", list(unknown)):
                if (verdict := self._alone(page, run)) in (Verdict.WORKS, Verdict.BROKEN):
                    unknown.remove(page.url)
                if verdict is Verdict.WORKS:
                    yield page.url

    def _alone(self, page: Page, run: Run) -> Verdict:
        has_credentials = bool(run.options.get("logged_in"))
        return verdict_on(page, is_internal=self._is_internal(page.url), has_credentials=has_credentials)

    def _earlier(self, id_: int) -> Iterator[tuple[Run, Verdict, str]]:
        """Yield the earlier runs that tried the URL, newest first, up to the first that knew."""
        for run in self._earlier_runs:
            for _, page in pages_where(self._db, run.id, "v.url = ?", id_):
                if (verdict := self._alone(page, run)) not in (Verdict.UNASKED, Verdict.UNREAD):
                    yield run, verdict, why(page)
                    if verdict not in UNREACHABLE:
                        return

    @cached_property
    def _earlier_runs(self) -> list[Run]:
        return [run for run in reversed(Runs(self._db).all()) if run.id < self._run.id]

    @cached_property
    def _no_other_site_answered(self) -> bool:
        rows = self._db.query(
            "SELECT u.url, v.outcome FROM visits v JOIN urls u ON u.id = v.url WHERE v.run = ? AND v.via = ?"
            " AND v.outcome IN ('ok', 'redirect', 'http_error', 'robots', 'network_error')",
            *(self._run.id, Via.CHECK),
        )
        others = [(url, outcome) for url, outcome in rows if not self._is_internal(url)]
        hosts = {host_of(url) for url, _ in others}
        return len(hosts) >= _ALL_AT_ONCE and all(outcome == "network_error" for _, outcome in others)


def _has_lasted(history: list[tuple[Run, Verdict, str]]) -> bool:
    """Return whether it has been failing for long enough to count as broken. The newest run is first."""
    failing = [run for run, _, _ in takewhile(lambda one: one[1] is Verdict.FAILING, history)]
    return len(failing) >= _LASTING_RUNS and failing[0].started - failing[-1].started >= _LASTING
