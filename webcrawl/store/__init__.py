"""All SQL and the schema. The store is the truth: the frontier, the graph and the history."""

from typing import TYPE_CHECKING

from webcrawl.errors import UsageError

if TYPE_CHECKING:
    from webcrawl.store.postgres import PostgreSQL


def connect_shared(url: str) -> "PostgreSQL":
    if not url.startswith(("postgresql://", "postgres://")):
        raise UsageError("store: type postgresql://USER@HOST/DATABASE, or leave it out for SQLite.")
    try:
        from webcrawl.store.postgres import PostgreSQL
    except ImportError:
        raise UsageError(
            'a shared store needs the postgresql extra, webcrawl[postgresql]. Run: pip install "psycopg[binary]"'
        ) from None
    return PostgreSQL(url)
