"""Each URL's last answer and its record of changes, across runs."""

from collections.abc import Iterable

from webcrawl.extract.reading import READER
from webcrawl.items import Page
from webcrawl.policies.politeness import RATE_LIMITS
from webcrawl.policies.revisit import History
from webcrawl.store.database import Database, Row
from webcrawl.store.entries import Via

_REPLACED = ("version", "reading", "etag", "last_modified", "failed", "links", "checked", "run", "reader")
_ADDED_UP = ("intervals", "changes", "changed_time", "steady_time")
_OBSERVE = (
    f"INSERT INTO history (url, {', '.join(_REPLACED + _ADDED_UP)}, planned_for) VALUES ({'?, ' * 14}0)"
    f" ON CONFLICT (url) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in _REPLACED)},"
    f" {', '.join(f'{name} = history.{name} + excluded.{name}' for name in _ADDED_UP)}"
)


class ChangeHistory:
    def __init__(self, db: Database, run: int) -> None:
        self._db = db
        self._run = run
        self._observed: list[Row] = []
        self._lost: list[Row] = []

    def observe(
        self,
        id_: int,
        page: Page,
        version: int,
        *,
        links: int,
        checked: float,
        last: float | None,
        changed: bool,
    ) -> None:
        # A passing failure says nothing about change, and is nothing to stand in for the page next time.
        if (
            page.outcome == "network_error"
            or page.status is None
            or page.status >= 500
            or page.status in RATE_LIMITS
        ):
            self._lost.append((id_,))
            return
        interval = 0.0 if last is None else max(checked - last, 0.0)
        self._observed.append(
            (
                *(id_, version, page.reading, page.etag, page.last_modified),
                *(int(page.outcome not in ("ok", "redirect")), links, checked, self._run, READER),
                *(
                    int(last is not None),
                    int(changed),
                    interval if changed else 0.0,
                    0.0 if changed else interval,
                ),
            )
        )

    def save(self) -> None:
        self._db.many("UPDATE history SET version = NULL WHERE url = ?", self._lost)
        self._db.many(_OBSERVE, sorted(self._observed))

    def distrust(self, *, since: int) -> None:
        """Let no answer of run `since` or a later one stand in for its page again, as after a 304."""
        self._db.query("UPDATE history SET version = NULL WHERE run >= ?", since)

    def candidates(self, since: int) -> list[History]:
        """The pages that a revisit could be spent on: those that run `since` or a later one had."""
        names = ("checked", "run", "links", *_ADDED_UP)
        rows = self._db.query(
            f"SELECT h.url, min(v.via), h.{', h.'.join(names)} FROM visits v JOIN history h ON h.url = v.url"
            " WHERE v.run >= ? AND v.version IS NOT NULL AND h.version IS NOT NULL GROUP BY h.url ORDER BY h.url",
            since,
        )
        return [
            History(id=id_, is_start=via == Via.START, **dict(zip(names, values, strict=True)))
            for id_, via, *values in rows
        ]

    def plan(self, pages: Iterable[History]) -> None:
        self._db.many("UPDATE history SET planned_for = ? WHERE url = ?", [(self._run, p.id) for p in pages])
