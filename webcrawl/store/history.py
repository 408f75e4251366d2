"""Each URL's last answer and its record of changes, across runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from webcrawl.entries import START
from webcrawl.items import Page
from webcrawl.policies.revisit import History
from webcrawl.store.database import Database, Row


@dataclass(slots=True, kw_only=True)
class Observation:
    id: int
    page: Page
    version: int
    etag: str
    last_modified: str
    checked: float
    interval: float | None
    changed: bool


class ChangeHistory:
    def __init__(self, db: Database, run: int) -> None:
        self._db = db
        self._run = run

    def observe(self, observations: Sequence[Observation]) -> None:
        # A passing failure says nothing about change, and is nothing to stand in for the page next time.
        lost = [(o.id,) for o in observations if _is_passing(o.page)]
        self._db.many("UPDATE history SET version = NULL WHERE url = ?", lost)
        self._db.many(
            "INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0) ON CONFLICT (url) DO UPDATE"
            " SET version = excluded.version, reading = excluded.reading, etag = excluded.etag,"
            " last_modified = excluded.last_modified, failed = excluded.failed, links = excluded.links,"
            " checked = excluded.checked, run = excluded.run,"
            " intervals = history.intervals + excluded.intervals, changes = history.changes + excluded.changes,"
            " changed_time = history.changed_time + excluded.changed_time,"
            " steady_time = history.steady_time + excluded.steady_time",
            [self._row(o) for o in observations if not _is_passing(o.page)],
        )

    def _row(self, o: Observation) -> Row:
        page, interval = o.page, max(o.interval or 0.0, 0.0)
        validators = (o.etag, o.last_modified) if page.outcome == "ok" else ("", "")
        return (
            *(o.id, o.version, page.reading, *validators),
            *(int(page.outcome not in ("ok", "redirect")), len(page.links), o.checked, self._run),
            *(int(o.interval is not None), int(o.changed)),
            *((interval, 0.0) if o.changed else (0.0, interval)),
        )

    def candidates(self, since: int) -> list[History]:
        """The pages that a revisit could be spent on: those that run `since` or a later one had."""
        rows = self._db.query(
            "SELECT h.url, h.checked, h.run, h.intervals, h.changes, h.changed_time, h.steady_time, h.links,"
            " min(v.reach) FROM visits v JOIN history h ON h.url = v.url"
            " WHERE v.run >= ? AND v.version IS NOT NULL AND h.version IS NOT NULL GROUP BY h.url ORDER BY h.url",
            since,
        )
        return [
            History(
                id=id_,
                checked=checked,
                run=run,
                intervals=intervals,
                changes=changes,
                changed_time=changed_time,
                steady_time=steady_time,
                links=links,
                is_start=reach == START,
            )
            for id_, checked, run, intervals, changes, changed_time, steady_time, links, reach in rows
        ]

    def plan(self, pages: Iterable[History]) -> None:
        self._db.many("UPDATE history SET planned_for = ? WHERE url = ?", [(self._run, p.id) for p in pages])


def _is_passing(page: Page) -> bool:
    return page.outcome == "network_error" or page.status is None or page.status >= 500 or page.status == 429
