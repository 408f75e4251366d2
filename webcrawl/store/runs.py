"""Runs, their running totals, and the notes kept with them."""

from collections.abc import Callable
from typing import Any, Literal

import msgspec

from webcrawl.extract.reading import READER
from webcrawl.policies.robots import RobotsFile
from webcrawl.store.database import Database, Row
from webcrawl.urls.hosts import origin_of
from webcrawl.urls.scope import Scope

_KEEPS_TEXT = 3  # the first reader that did

RunState = Literal["unfinished", "finished", "failed"]


class Tally(msgspec.Struct):
    settled: int = 0  # pages stored; a page's position is its number in this count, as its worker knew it
    pages: int = 0  # of those, the ones that max_pages counts
    links: int = 0
    documents: int = 0
    waiting: int = 0
    items: int = 0  # that a user's code has yielded


class Run(msgspec.Struct):
    id: int
    state: RunState
    reason: str
    options: dict[str, Any]  # whatever decides what is crawled
    started: float
    updated: float
    elapsed: float
    tally: Tally
    reader: int = READER  # the oldest that read any of its pages; an older one kept less of each

    @property
    def has_flaws(self) -> bool:
        """Whether its pages were read for their flaws and their scripts' hosts."""
        return self.reader >= _KEEPS_TEXT

    @property
    def has_text(self) -> bool:
        wanted = self.options.get("text")
        return self.reader >= _KEEPS_TEXT and (
            not self.options.get("logged_in") if wanted is None else wanted
        )


class Runs:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[Run]:
        return [_run(row) for row in self._db.query("SELECT * FROM runs ORDER BY id")]

    def newest(self) -> Run | None:
        rows = self._db.query("SELECT * FROM runs ORDER BY id DESC LIMIT 1")
        return _run(rows[0]) if rows else None

    def start(self, options: dict[str, Any]) -> Run:
        now = self._db.now()
        row = (
            (self._db.value("SELECT max(id) FROM runs") or 0) + 1,
            "unfinished",
            "",
            msgspec.json.encode(options).decode(),
            now,
            now,
        )
        self._db.query("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, 0, 0, 0, 0, 0, 0, 0, ?)", *row, READER)
        return Run(row[0], "unfinished", "", options, now, now, 0.0, Tally())

    def set_options(self, run: int, options: dict[str, Any]) -> None:
        self._db.change(
            "UPDATE runs SET options = ? WHERE id = ?", msgspec.json.encode(options).decode(), run
        )

    def progress(self, run: int) -> Callable[[], Run]:
        """The run as it will stand when the statements before this one have been sent. Without its options."""
        columns = f"id, state, reason, '{{}}', started, updated, elapsed, {', '.join(Tally.__struct_fields__)}, reader"
        rows = self._db.later(f"SELECT {columns} FROM runs WHERE id = ?", run)
        return lambda: _run(rows()[0])

    def count(self, run: int, added: Tally, elapsed: float) -> None:
        """Call it last in a commit: the workers take turns on this one row until they have committed."""
        self._db.change(
            "UPDATE runs SET settled = settled + ?, pages = pages + ?, links = links + ?, documents = documents + ?,"
            " waiting = waiting + ?, items = items + ?, updated = ?,"
            " elapsed = CASE WHEN elapsed > ? THEN elapsed ELSE ? END WHERE id = ?",
            *(*msgspec.structs.astuple(added), self._db.now(), elapsed, elapsed, run),
        )

    def mark(self, run: int, state: RunState, reason: str) -> None:
        self._db.query("UPDATE runs SET state = ?, reason = ? WHERE id = ?", state, reason, run)
        if state != "unfinished":  # only a run that goes on needs the other notes
            origins = sorted(set(map(origin_of, self.start_pages(run)()))) or [""]
            is_kept = "topic IN ('start_page', 'build') OR (topic = 'robots' AND name IN LIST)"
            self._db.query(f"DELETE FROM notes WHERE run = ? AND NOT ({is_kept})", run, origins)

    def start_pages(self, run: int) -> Callable[[], list[str]]:
        """The start pages: where the start URLs ended up, after any redirects."""
        rows = self._db.later("SELECT name, value FROM notes WHERE run = ? AND topic = 'start_page'", run)
        return lambda: sorted(url.decode() or name for name, url in rows())

    def robots_files(self, run: int) -> dict[str, bytes]:
        """Return what each start page's origin had in its robots.txt. An older run did not keep that."""
        origins = set(map(origin_of, self.start_pages(run)()))
        rows = self._db.query("SELECT name, value FROM notes WHERE run = ? AND topic = 'robots'", run)
        files = {
            name: msgspec.msgpack.decode(value, type=RobotsFile) for name, value in rows if name in origins
        }
        return {origin: file.body for origin, file in files.items() if not file.refusal}

    def scope(self, run: Run) -> Scope:
        return Scope(run.options["scope"], run.options["start_urls"], self.start_pages(run.id)())

    def drop(self, runs: list[int]) -> None:
        """Each page's change history stays, with the version that it last had."""
        for table in ("visits", "notes", "fingerprints", "sketches", "hosts", "workers", "mail"):
            self._db.query(f"DELETE FROM {table} WHERE run IN LIST", runs)
        self._db.query("DELETE FROM runs WHERE id IN LIST", runs)
        self._db.query(
            "DELETE FROM versions WHERE id IN (SELECT id FROM versions"
            " EXCEPT SELECT version FROM visits EXCEPT SELECT version FROM history)"
        )
        self._db.query(
            "DELETE FROM urls WHERE id IN (SELECT id FROM urls"
            " EXCEPT SELECT url FROM visits EXCEPT SELECT url FROM history)"
        )


def _run(row: Row) -> Run:
    id_, state, reason, options, started, updated, elapsed, *tally, reader = row
    return Run(
        id_, state, reason, msgspec.json.decode(options), started, updated, elapsed, Tally(*tally), reader
    )
