"""Runs a user's SQL on a run's tables."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise

import duckdb

from webcrawl.analysis.tables.public import PARTS_OF_PAGES, add_view
from webcrawl.analysis.tables.session import Tables
from webcrawl.errors import UsageError
from webcrawl.output.table import Table

NAMES = ("pages", "links", "occurrences", "problems", "documents", "items", "sites", "site_links", "runs")
# Ways in which a query takes columns without naming them.
_TAKES_ALL = re.compile(
    r"(?<!count\()\*|\b(?:columns|natural|pivot|unpivot|unnest|\w*to_json)\b|^(?!\s*(?:select|with)\b)",
    re.IGNORECASE,
)
_ALIAS = re.compile(r"\bpages\s+(?:as\s+)?(?!where|join|left|group|order|on\b)(\w+)\b")
_NO_CODE = (duckdb.token_type.string_const, duckdb.token_type.comment)
_OF_THE_CATALOG = re.compile(r"\b(?:show|information_schema|duckdb_\w+)\b", re.IGNORECASE)


def add_tables(tables: Tables, query: str, add_problems: Callable[[Tables], object]) -> None:
    """Load the tables that the query may name."""
    words = _words(code := _code(query))
    for name in NAMES:
        if name == "problems" and name in words:
            add_problems(tables)
        elif name in words:
            add_view(tables, name, [part for part in PARTS_OF_PAGES if _may_read(code, part)])


def needs_text(query: str) -> bool:
    return "pages" in _words(code := _code(query)) and _may_read(code, "texts")


def _code(query: str) -> str:
    """Return the query in lower case, without its strings and comments."""
    data = query.encode()  # the tokens' offsets are in bytes
    tokens = pairwise([*duckdb.tokenize(query), (len(data), None)])
    kept = [b" " if kind in _NO_CODE else data[start:end] for (start, kind), (end, _) in tokens]
    return b"".join(kept).decode().lower()


def _words(code: str) -> set[str]:
    return set(re.findall(r"\w+", code)) | set(NAMES if _OF_THE_CATALOG.search(code) else ())


def _may_read(code: str, part: str) -> bool:
    # After `FROM pages p`, another `p` that no dot follows is the whole row.
    takes_a_row = any(len(re.findall(rf"\b{alias}\b(?!\.)", code)) > 1 for alias in _ALIAS.findall(code))
    return takes_a_row or bool(_TAKES_ALL.search(code)) or not _words(code).isdisjoint(PARTS_OF_PAGES[part])


def run_query(tables: Tables, query: str, *values: object) -> Table:
    """Return the rows of the last statement. Read them inside `blamed`, as some errors come only then."""
    cursor = tables.cursor()
    statements = cursor.extract_statements(query)
    if any(statement.type == duckdb.StatementType.LOAD for statement in statements):
        raise UsageError(
            "a query cannot install or load an extension. Use `export database` and DuckDB itself."
        )
    result = cursor.sql(query, params=values or None) if statements else None
    if result is None:
        raise UsageError("the query gives no table. End it with a SELECT.")
    name = f"result_{tables.duck.new_path().name}"
    if [statement.type for statement in statements] == [duckdb.StatementType.SELECT]:
        result.create_view(name)
    else:  # DuckDB has run it already
        result.create(name)
    return tables.table(f"FROM {name}")


def confine(tables: Tables, query: str) -> None:
    """From here on, nothing in this database can touch a file. The query must be one that only reads."""
    kinds = [statement.type for statement in tables.cursor().extract_statements(query)]
    if kinds != [duckdb.StatementType.SELECT]:
        raise duckdb.PermissionException("write one SELECT and nothing else")
    tables.execute("SET enable_external_access = false; SET lock_configuration = true")


@contextmanager
def blamed(what: str = "") -> Iterator[None]:
    """An error of DuckDB's is then the query's, and so a wrong usage."""
    try:
        yield
    except duckdb.InterruptException:
        raise
    except duckdb.Error as error:
        # DuckDB would suggest one of its own tables, or of those that are ours alone.
        if found := re.search(r"Table with name (.*) does not exist!", str(error)):
            raise UsageError(f"{what}there is no table {found[1]}. Choose from {', '.join(NAMES)}.") from None
        raise UsageError(f"{what}{error}") from None
