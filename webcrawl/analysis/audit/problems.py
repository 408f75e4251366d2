"""Finds the problems of one run, into the table `found`. Each is tied to the page that has to be edited."""

import re
from collections.abc import Iterable, Sequence

import msgspec

from webcrawl.analysis.audit.check import Check
from webcrawl.analysis.tables.session import Tables
from webcrawl.output.duck import literal
from webcrawl.output.table import Table

ORDER = 'turn, url, "from" NULLS FIRST, detail, text'
_COLUMNS = "problem, url, \"from\", coalesce(text, '') AS text, status, detail, final_url"
# `turn` is the check's place among the checks. A link's `target` and `kind` are for the diff.
_FOUND = f"""
    CREATE OR REPLACE TABLE found (
        turn SMALLINT, problem VARCHAR, url VARCHAR, "from" VARCHAR, text VARCHAR, status BIGINT, detail VARCHAR,
        final_url VARCHAR, target VARCHAR, kind VARCHAR
    );
    CREATE OR REPLACE VIEW problems AS SELECT {_COLUMNS} FROM found
"""
_HOME = """
    SELECT origin_of(url) FROM nodes
    WHERE start IS NOT NULL OR id IN (SELECT unnest(chain) FROM nodes WHERE start IS NOT NULL)
"""
_IS_AT_HOME = f'origin_of(coalesce("from", url)) IN ({_HOME})'
_WITHOUT_SITE = """md5_number(regexp_replace(
    concat_ws(chr(1), problem, url, "from", coalesce(text, ''), status, detail, final_url),
    'https?://(www\\.)?', '', 'g'
))"""


class _Url(msgspec.Struct, gc=False):
    url: str


def record_problems(tables: Tables, checks: Iterable[Check]) -> None:
    tables.execute(_FOUND)
    for turn, check in enumerate(checks):
        query = check.query(tables)
        name = literal(check.name)
        tables.execute(
            f"INSERT INTO found BY NAME SELECT {turn} AS turn, {name} AS problem, * FROM ({query})"
        )


def find_problems(tables: Tables, checks: Iterable[Check], ignore: Sequence[re.Pattern[str]] = ()) -> int:
    """Record them as an audit reports them. Return how many rows were ignored."""
    record_problems(tables, checks)
    ignored = _ignore(tables, ignore) if ignore else 0
    _drop_those_of_aliases(tables)
    return ignored


def sorted_problems(tables: Tables) -> Table:
    """In the order of the checks."""
    return tables.table(f"SELECT {_COLUMNS} FROM found ORDER BY {ORDER}")


def _ignore(tables: Tables, patterns: Sequence[re.Pattern[str]]) -> int:
    urls = tables.rows("SELECT url FROM found UNION SELECT final_url FROM found WHERE final_url IS NOT NULL")
    matching = (_Url(url) for (url,) in urls if any(pattern.search(url) for pattern in patterns))
    tables.keep("ignored", Table.of(tables.duck, _Url, matching))
    return int(tables.value("DELETE FROM found WHERE url IN (FROM ignored) OR final_url IN (FROM ignored)"))


def _drop_those_of_aliases(tables: Tables) -> None:
    """One link to a site's www or http alias leads through all its pages again, and to each of their faults."""
    if tables.has(
        f"NOT {_IS_AT_HOME}", '(SELECT DISTINCT coalesce("from", url) AS url, NULL AS "from" FROM found)'
    ):
        known = f"SELECT {_WITHOUT_SITE} FROM found WHERE {_IS_AT_HOME}"
        tables.execute(f"DELETE FROM found WHERE NOT {_IS_AT_HOME} AND {_WITHOUT_SITE} IN ({known})")
