"""The shared store: one schema of a PostgreSQL database for each crawl."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from webcrawl.errors import ConnectionLostError, StoreError, UsageError
from webcrawl.store import schema
from webcrawl.store.database import Database, Row

_PREFIX = "webcrawl:"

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
            self._connection = psycopg.connect(url, autocommit=True, **_DEFAULTS | given)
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
        self._local_settings: list[str] = []
        # A pooler such as pgbouncer may give each transaction another session, so nothing may be left in one.
        self._is_pooled = self.value("SELECT pg_backend_pid()") != info.backend_pid
        if self._is_pooled:
            self._connection.prepare_threshold = None
        # Tables start empty and grow fast: plans made from their statistics would scan them whole.
        self._set(
            *(f"enable_{plan} = off" for plan in ("seqscan", "bitmapscan", "hashjoin", "mergejoin")),
            "jit = off",
        )

    def _set(self, *settings: str) -> None:
        if self._is_pooled:
            self._local_settings += [f"SET LOCAL {setting}" for setting in settings]
        else:
            self.query(";".join(f"SET {setting}" for setting in settings))

    def _start(self, mode: str = "") -> None:
        self._execute(";".join([f"BEGIN {mode}", *self._local_settings]))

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
            self.query("SELECT pg_advisory_xact_lock(hashtext(?))", name)
            if crawl not in self.crawls():
                self._create(name, crawl)
            self.query("COMMIT")
        schema.check_format(self.format(), f"{self.name} ({crawl})")
        schema.migrate(self)

    def _create(self, name: str, crawl: str) -> None:
        self.query(f'CREATE SCHEMA "{name}"')
        self.query(f"COMMENT ON SCHEMA \"{name}\" IS '{crawl}'")
        self.query(f"CREATE TABLE format AS SELECT {schema.FORMAT} AS version")
        # A hash index, as a B-tree refuses keys over 2,700 bytes.
        for statement in schema.statements(
            key="BIGINT PRIMARY KEY", real="FLOAT8", blob="BYTEA", url_index="USING hash", clustered=""
        ):
            self.query(statement)

    def query(self, sql: str, *values: object) -> list[Row]:
        if not self._local_settings or self._connection.info.transaction_status != TransactionStatus.IDLE:
            return self._execute(sql, *values)
        self._start()
        try:
            return self._execute(sql, *values)
        finally:
            self._execute("COMMIT")

    def _execute(self, sql: str, *values: object) -> list[Row]:
        try:
            cursor = self._connection.execute(_translate(sql), values or None)
            return cursor.fetchall() if cursor.description else []
        except psycopg.Error as error:
            raise self._failure(error) from None

    def many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        # Not executemany: in its pipeline, the server would never see a frozen worker as idle.
        if not rows:
            return
        cursor = psycopg.ClientCursor(self._connection)
        try:
            for start in range(0, len(rows), 1000):
                batch = (cursor.mogrify(_translate(sql), row) for row in rows[start : start + 1000])
                self._connection.execute(";".join(batch), prepare=False)
        except psycopg.Error as error:
            raise self._failure(error) from None

    def now(self) -> float:
        return float(self.value("SELECT extract(epoch FROM clock_timestamp())"))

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

    def _begin(self) -> None:
        self._execute(";".join(["BEGIN", *self._local_settings, "SELECT FROM format FOR UPDATE"]))

    def _failure(self, error: psycopg.Error) -> StoreError:
        if self._connection.broken or self._connection.closed:
            return ConnectionLostError(f"lost the connection to {self.name}. The same command joins again.")
        return StoreError(f"cannot use {self.name}: {_first_line(error)}. Mend that and run it again.")


@cache
def _translate(sql: str) -> str:
    return sql.replace("IN LIST", "= ANY(?)").replace("?", "%s")


def _first_line(error: Exception) -> str:
    return re.sub(r"\s+", " ", str(error).strip().partition("\n")[0]).rstrip(".")
