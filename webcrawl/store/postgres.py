"""The shared store: one schema of a PostgreSQL database for each crawl."""

import hashlib
import math
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from webcrawl.errors import ConnectionLostError, StoreError, UsageError
from webcrawl.store import schema
from webcrawl.store.database import Database, Later, Row
from webcrawl.store.leases import NOW, Leases
from webcrawl.store.migrations import migrate
from webcrawl.store.pipeline import Pipeline, Statement

_PREFIX = "webcrawl:"
_ID_BLOCK = 4096  # that a worker reserves at a time

# A vanished server must turn into an error, not a wait without end.
_DEFAULTS: dict[str, Any] = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
    "client_encoding": "utf8",  # or a SQL_ASCII database would give bytes for text
    "fallback_application_name": "webcrawl",
}


class PostgreSQL(Database):
    shared = True

    def __init__(self, url: str) -> None:
        try:
            given: dict[str, Any] = conninfo_to_dict(url)
            if "@" in str(given.get("host", "")) + str(given.get("dbname", "")):
                raise ValueError  # an unescaped password has spilled into what messages show
            self._connection = psycopg.connect(
                url, autocommit=True, prepare_threshold=None, **_DEFAULTS | given
            )
        except (psycopg.ProgrammingError, ValueError):  # libpq's message would quote the URL
            raise UsageError(
                "store: type postgresql://USER@HOST:PORT/DATABASE, with any @ / % in a password percent-encoded."
            ) from None
        except psycopg.Error as error:
            cause = _first_line(error).removeprefix("connection failed: ")
            if password := given.get("password"):
                cause = cause.replace(f'"{password}"', "***")
            raise StoreError(f"cannot connect to the store: {cause}. Check its URL and password.") from None
        info = self._connection.info
        self.name = f"postgresql://{info.host}:{info.port}/{info.dbname}"
        self._pipeline = Pipeline(self._connection)
        self._local_settings: list[str] = []
        self._in_transaction = False  # though its BEGIN may still be queued
        self._alone_since: float | None = None
        self._heartbeat, self._heartbeat_gap, self._heartbeat_at = "", 0.0, math.inf
        self._ids: list[int] = []  # reserved, and not used yet
        backend, clock = self.query(f"SELECT pg_backend_pid(), {NOW}")[0]
        self._clock_offset = float(clock) - time.time()
        # A pooler such as pgbouncer may give each transaction another session, so nothing may be left in one.
        self._is_pooled = backend != info.backend_pid
        # Tables start empty and grow fast: plans made from their statistics would scan them whole.
        self._set(*(f"enable_{plan} = off" for plan in ("seqscan", "bitmapscan", "hashjoin", "mergejoin")))
        self._set("jit = off")

    def _set(self, *settings: str) -> None:
        for setting in settings:
            if self._is_pooled:
                self._local_settings.append(f"SET LOCAL {setting}")
            else:
                self._pipeline.add(f"SET {setting}")

    def _start(self, mode: str = "") -> None:
        if mode and self._pipeline.queued:  # an isolation level must be the first thing that is set
            self._send()
        self._in_transaction = True
        self._pipeline.add(f"BEGIN {mode}")

    def crawls(self) -> list[str]:
        rows = self.query(
            "SELECT obj_description(oid, 'pg_namespace') FROM pg_namespace WHERE starts_with(nspname, ?)",
            _PREFIX,
        )
        return sorted(name for (name,) in rows)

    def enter(self, crawl: str, *, write: bool) -> None:
        """`crawl` is a slug: word characters, dots and hyphens."""
        name = _PREFIX + crawl
        if len(name.encode()) > 63:  # the longest identifier
            name = _PREFIX + hashlib.sha256(crawl.encode()).hexdigest()[:32]
        self._set(f'search_path = "{name}"')
        if write:
            # The server ends the transaction of a frozen worker, which would otherwise block the others.
            self._set("idle_in_transaction_session_timeout = '10s'")
            self._start()
            self.change("SELECT pg_advisory_xact_lock(hashtext(?))", name)
            if crawl not in self.crawls():
                self._create(name, crawl)
            self._end("COMMIT")
        schema.check_format(self.format(), f"{self.name} ({crawl})")
        if write:
            migrate(self)
        if write and not self.value("SELECT to_regclass('ids')"):
            with self.writing():
                first = max(Database.new_ids(self, table, 1)[0] for table in ("urls", "versions", "sketches"))
                self.change(f"CREATE SEQUENCE IF NOT EXISTS ids INCREMENT {_ID_BLOCK} START {first}")

    def _create(self, name: str, crawl: str) -> None:
        self.change(f'CREATE SCHEMA "{name}"')
        self.change(f"COMMENT ON SCHEMA \"{name}\" IS '{crawl}'")
        self.change(f"CREATE TABLE format AS SELECT {schema.FORMAT} AS version")
        # A hash index, as a B-tree refuses keys over 2,700 bytes.
        for statement in schema.statements(
            key="BIGINT PRIMARY KEY", real="FLOAT8", blob="BYTEA", url_index="USING hash", clustered=""
        ):
            self.change(statement)

    def tables(self) -> dict[str, list[str]]:
        """Return the crawl's tables, with their columns."""
        return dict(
            self.query(
                "SELECT table_name::text, array_agg(column_name::text ORDER BY ordinal_position)"
                " FROM information_schema.columns WHERE table_schema = current_schema() GROUP BY 1"
            )
        )

    def all_rows(self, table: str) -> Iterator[list[Row]]:
        """Yield the table's rows in batches. Call it inside a transaction."""
        self.query(f"DECLARE whole CURSOR FOR SELECT * FROM {table}")
        while rows := self.query("FETCH 1000 FROM whole"):
            yield rows
        self.query("CLOSE whole")

    def query(self, sql: str, *values: object) -> list[Row]:
        return self.later(sql, *values)()

    def later(self, sql: str, *values: object) -> Later:
        return partial(self._rows, self._queue(sql, values))

    def many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        for row in rows:
            self._queue(sql, row)

    def _queue(self, sql: str, values: Sequence[object]) -> Statement:
        if self._pipeline.is_full:
            self._send()
        try:
            return self._pipeline.add(sql, values)
        except psycopg.Error as error:
            raise self._failure(error) from None

    def _rows(self, statement: Statement) -> list[Row]:
        if statement.rows is None:
            if not any(queued is statement for queued in reversed(self._pipeline.queued)):
                self._pipeline.queued.append(statement)  # a rollback has dropped it
            self._send()
        return statement.rows or []

    def _send(self) -> None:
        # The statements of one query are one transaction, which a BEGIN among them only prolongs.
        first = list(self._local_settings) if self._is_idle else []
        # A commit renews the lease itself once it has its lock. To do so before the lock could deadlock.
        is_starting = self._in_transaction and self._is_idle
        if time.monotonic() >= self._heartbeat_at and not is_starting:
            self._heartbeat_at = time.monotonic() + self._heartbeat_gap
            first.append(self._heartbeat)
        try:
            self._pipeline.send(first)
        except psycopg.Error as error:
            raise self._failure(error) from None

    @property
    def _is_idle(self) -> bool:
        return self._connection.pgconn.transaction_status == TransactionStatus.IDLE

    def leases(self, run: int, timeout: float) -> Leases:
        return Leases(self, run, timeout)

    def keep_alive(self, sql: str, gap: float) -> None:
        """Send this statement with any other, every `gap` seconds, so that no loop of queries outlasts a lease."""
        self._heartbeat, self._heartbeat_gap, self._heartbeat_at = sql, gap, time.monotonic() + gap

    def new_ids(self, table: str, count: int) -> Sequence[int]:
        if (lacking := count - len(self._ids)) > 0:
            blocks = math.ceil(lacking / _ID_BLOCK)
            for (first,) in self.query("SELECT nextval('ids') FROM generate_series(1, ?)", blocks):
                self._ids += range(first, first + _ID_BLOCK)
        taken, self._ids = self._ids[:count], self._ids[count:]
        return taken

    def now(self) -> float:
        return time.time() + self._clock_offset

    def format(self) -> int:
        return int(self.value("SELECT version FROM format"))

    def set_format(self, number: int) -> None:
        self.query("UPDATE format SET version = ?", number)

    def compact(self) -> None:
        """Autovacuum does it."""

    def close(self) -> None:
        with suppress(psycopg.Error):
            self._connection.close()

    def snapshot(self) -> None:
        self._start("ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def _begin(self, *, alone: bool) -> None:
        self._start()
        self._pipeline.add(f"LOCK format IN {'EXCLUSIVE' if alone else 'ROW SHARE'} MODE")
        self._alone_since = time.monotonic() if alone else None

    def _end(self, verb: str) -> None:
        if verb == "ROLLBACK":
            self._pipeline.queued.clear()
            self._heartbeat_at = math.inf
        elif self._alone_since and (seconds := time.monotonic() - self._alone_since) > 1:
            # The other workers have had to wait, which must not cost them their leases.
            idle = "SELECT name FROM workers FOR UPDATE SKIP LOCKED"
            self.change(f"UPDATE workers SET seen = least(seen + ?, {NOW}) WHERE name IN ({idle})", seconds)
        try:
            self.query(verb)
        finally:
            self._in_transaction, self._alone_since = False, None

    def _failure(self, error: psycopg.Error) -> StoreError:
        if self._connection.broken or self._connection.closed:
            return ConnectionLostError(f"lost the connection to {self.name}. The same command joins again.")
        return StoreError(f"cannot use {self.name}: {_first_line(error)}. Mend that and run it again.")


def _first_line(error: Exception) -> str:
    return re.sub(r"\s+", " ", str(error).strip().partition("\n")[0]).rstrip(".")
