"""The default store: one file in the crawl's folder."""

import os
import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from webcrawl.errors import StoreError
from webcrawl.store import schema
from webcrawl.store.database import Database, Row
from webcrawl.store.migrations import migrate

if TYPE_CHECKING:
    from webcrawl.store.postgres import PostgreSQL

# The indexes of a copy: those that reading needs, and one that a migration expects.
_KEYS = {
    "of_urls": "urls (id)",
    "of_versions": "versions (id)",
    "of_visits": "visits (run, url)",
    "frontier": "visits (host)",
}
_OPTIONS: Any = {"uri": True, "isolation_level": None, "timeout": 10}
FILE_NAME = "crawl.sqlite"
DIALECT = {
    "key": "INTEGER PRIMARY KEY",
    "real": "REAL",
    "blob": "BLOB",
    "url_index": "",
    "clustered": "WITHOUT ROWID",
}


class SQLite(Database):
    shared = False
    _connection: sqlite3.Connection

    def __init__(self, path: Path, *, write: bool) -> None:
        self.name = str(path)
        self._path = path.absolute()
        if write and not (path.exists() and path.stat().st_size):
            self._create()
        # Look first without writing: a refused store must stay as it is.
        # In a read-only folder SQLite cannot make the files that WAL mode needs, and nobody can be writing.
        is_frozen = not (write or os.access(path.parent, os.W_OK) or Path(f"{path}-wal").exists())
        self._connect("immutable=1" if is_frozen else "mode=ro")
        schema.check_format(self.format(), self.name)
        if write:
            if (verdict := self.value("PRAGMA quick_check(1)")) != "ok":
                raise schema.damaged(self.name, verdict.splitlines()[-1])
            self.close()
            self._connect("mode=rw")
            # In WAL mode NORMAL survives a kill, and a power cut costs only the last commits.
            self.query("PRAGMA synchronous = NORMAL")
            self.query("PRAGMA wal_autocheckpoint = 2000")
        elif self.format() < schema.FORMAT:  # a reader changes nothing, so it migrates a temporary copy
            self._connection.backup(copy := sqlite3.connect("", isolation_level=None))
            self.close()
            self._connection = copy
        migrate(self)
        self.query("PRAGMA cache_size = -8000")

    def _create(self) -> None:
        """Built aside and renamed, so that a kill leaves no half-made store to be refused as damaged."""
        final, self._path = self._path, self._path.with_suffix(".new")
        self._path.unlink(missing_ok=True)
        self._connect("mode=rwc")
        self.query("PRAGMA page_size = 8192")  # rows of a kilobyte or two would leave a quarter of 4096 empty
        self.query("PRAGMA journal_mode = MEMORY")
        with self.writing():
            for statement in schema.statements(**DIALECT):
                self.query(statement)
            self.set_format(schema.FORMAT)
        self.query("PRAGMA journal_mode = WAL")
        self.close()
        self._path = self._path.rename(final)

    def _connect(self, mode: str) -> None:
        try:
            self._connection = sqlite3.connect(f"{self._path.as_uri()}?{mode}", **_OPTIONS)
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def query(self, sql: str, *values: object) -> list[Row]:
        if "IN LIST" in sql or "EACH TEXT" in sql:
            sql = sql.replace("IN LIST", "IN (SELECT value FROM json_each(?))").replace(
                "EACH TEXT", "json_each(?)"
            )
            values = tuple(msgspec.json.encode(v).decode() if isinstance(v, list) else v for v in values)
        try:
            return self._connection.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        try:
            if rows:
                self._connection.executemany(sql, rows)
        except sqlite3.Error as error:
            raise self._failure(error) from None

    def now(self) -> float:
        return time.time()

    def format(self) -> int:
        return int(self.value("PRAGMA user_version"))

    def set_format(self, number: int) -> None:
        self.query(f"PRAGMA user_version = {number}")

    def compact(self) -> None:
        self.query("VACUUM")

    def close(self) -> None:
        self._connection.close()

    def snapshot(self) -> None:
        self.query("BEGIN")

    def _begin(self, *, alone: bool) -> None:
        self.query("BEGIN IMMEDIATE")

    def _end(self, verb: str) -> None:
        self.query(verb)

    def _failure(self, error: sqlite3.Error) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "no such table" in str(error):
            return schema.damaged(self.name, error)
        return StoreError(
            f"cannot use {self.name}: {error}. Check free space and permissions, then run the same command again."
        )


class TemporaryCopy(SQLite):
    """An older shared store, as a command that only reads sees it: copied, and migrated in the copy."""

    def __init__(self, shared: "PostgreSQL") -> None:
        self.name = shared.name
        self._connection = sqlite3.connect("", isolation_level=None)
        shared.snapshot()
        with self.writing():
            for table, columns in shared.tables().items():
                self.query(f"CREATE TABLE {table} ({', '.join(columns)})")
                for rows in shared.all_rows(table):
                    self.many(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)
            for name, key in _KEYS.items():
                self.query(f"CREATE INDEX {name} ON {key}")
            self.set_format(shared.format())
        migrate(self)
