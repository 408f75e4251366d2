"""Sends PostgreSQL as many statements as it can in one round trip."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import psycopg

from webcrawl.store.database import Row

_MOST_QUEUED = 2000


@dataclass(slots=True)
class Statement:
    sql: str  # with its values filled in
    rows: list[Row] | None = None  # until it is answered


class Pipeline:
    """Joins queued statements into one query. With libpq's pipeline mode, a frozen worker would never time out."""

    def __init__(self, connection: psycopg.Connection[Row]) -> None:
        self._cursor = psycopg.ClientCursor(connection)
        self.queued: list[Statement] = []

    @property
    def is_full(self) -> bool:
        return len(self.queued) >= _MOST_QUEUED

    def add(self, sql: str, values: Sequence[object] = ()) -> Statement:
        self.queued.append(Statement(self._cursor.mogrify(_translate(sql), values) if values else sql))
        return self.queued[-1]

    def send(self, first: Sequence[str] = ()) -> None:
        statements, self.queued = [*map(Statement, first), *self.queued], []
        cursor = self._cursor.execute(";".join(statement.sql for statement in statements))
        for statement in statements:
            statement.rows = cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []
            cursor.nextset()


@cache
def _translate(sql: str) -> str:
    return (
        sql.replace("IN LIST", "= ANY(?)")
        .replace("EACH TEXT AS given", "unnest(?::text[]) AS given (value)")
        .replace("?", "%s")
    )
