"""Runs, their running totals, and the notes kept with them."""

from typing import Any, Literal

import msgspec

from webcrawl.store.database import Database, Row

State = Literal["unfinished", "finished", "failed"]


class Tally(msgspec.Struct):
    settled: int = 0  # pages stored; each one's position is its number in this count
    pages: int = 0  # of those, the ones that max_pages counts
    links: int = 0
    documents: int = 0
    waiting: int = 0


class Run(msgspec.Struct):
    id: int
    state: State
    reason: str
    options: dict[str, Any]  # whatever decides what is crawled
    started: float
    updated: float
    elapsed: float
    tally: Tally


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
        row = (self._db.next_id("runs"), "unfinished", "", msgspec.json.encode(options).decode(), now, now)
        self._db.query("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, 0, 0, 0, 0, 0, 0)", *row)
        return _run((*row, 0.0))

    def set_options(self, run: int, options: dict[str, Any]) -> None:
        self._db.query("UPDATE runs SET options = ? WHERE id = ?", msgspec.json.encode(options).decode(), run)

    def progress(self, run: int) -> tuple[State, str, Tally]:
        state, reason, *tally = self._db.query(
            "SELECT state, reason, settled, pages, links, documents, waiting FROM runs WHERE id = ?", run
        )[0]
        return state, reason, Tally(*tally)

    def save(self, run: int, tally: Tally, elapsed: float) -> None:
        self._db.query(
            "UPDATE runs SET settled = ?, pages = ?, links = ?, documents = ?, waiting = ?, updated = ?,"
            " elapsed = CASE WHEN elapsed > ? THEN elapsed ELSE ? END WHERE id = ?",
            *(*msgspec.structs.astuple(tally), self._db.now(), elapsed, elapsed, run),
        )

    def mark(self, run: int, state: State, reason: str) -> None:
        self._db.query("UPDATE runs SET state = ?, reason = ? WHERE id = ?", state, reason, run)
        if state != "unfinished":  # only a run that goes on needs them
            self._db.query("DELETE FROM notes WHERE run = ? AND topic <> 'start_page'", run)

    def start_pages(self, run: int) -> list[str]:
        """The start pages: where the start URLs ended up, after any redirects."""
        rows = self._db.query("SELECT name, value FROM notes WHERE run = ? AND topic = 'start_page'", run)
        return sorted(url.decode() or name for name, url in rows)

    def drop(self, runs: list[int]) -> None:
        """Each page's change history stays, with the version that it last had."""
        for table in ("visits", "notes", "fingerprints", "sketches", "hosts", "workers"):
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
    id_, state, reason, options, started, updated, elapsed, *tally = row
    return Run(id_, state, reason, msgspec.json.decode(options), started, updated, elapsed, Tally(*tally))
