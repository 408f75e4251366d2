"""Finds the problems of one run, into the table `found`. Each is tied to the place that has to be edited."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from webcrawl.analysis.audit.baseline import apply_baseline
from webcrawl.analysis.audit.check import Check
from webcrawl.analysis.audit.kinds import Selection
from webcrawl.analysis.audit.places import add_places
from webcrawl.analysis.audit.suggestions import add_suggestions
from webcrawl.analysis.tables.session import Tables
from webcrawl.output.duck import literal
from webcrawl.output.table import Table

ORDER = 'turn, url, "from" NULLS FIRST, line, detail, text'
_COLUMNS = """problem, url, "from", coalesce(text, '') AS text, status, detail, final_url,
    href, line, file, written_at, suggestion"""
# `turn` is the check's place among the checks. `target`, `kind` and `position` are those of a link.
_FOUND = f"""
    CREATE OR REPLACE TABLE found (
        turn SMALLINT, problem VARCHAR, weight VARCHAR, url VARCHAR, "from" VARCHAR, text VARCHAR, status BIGINT,
        detail VARCHAR, final_url VARCHAR, target VARCHAR, kind VARCHAR, position VARCHAR,
        href VARCHAR, line BIGINT, file VARCHAR, written_at VARCHAR, suggestion VARCHAR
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
# A link that leads off the site, at once or by a redirect of the site's own.
_EXCUSE_OTHER_SITES = """
    UPDATE found SET weight = 'warning' WHERE weight = 'failure' AND target IN (
        SELECT node.url FROM nodes AS node LEFT JOIN nodes AS final ON final.id = node.final
        WHERE NOT coalesce(final.internal, node.internal)
    )
"""


@dataclass
class Omitted:
    """What is not in `found`, as the user has asked."""

    ignored: int = 0
    foreign: int = 0
    known: int = 0  # from the baseline
    mended: list[str] = field(default_factory=list)  # the baseline's entries that are no problem any more


def record_problems(tables: Tables, checks: Iterable[tuple[Check, str]]) -> None:
    """Each check comes with its weight."""
    tables.execute(_FOUND)
    for turn, (check, weight) in enumerate(checks):
        query, name = check.query(tables), literal(check.name)
        columns = f"{turn} AS turn, {name} AS problem, '{weight}' AS weight"
        tables.execute(f"INSERT INTO found BY NAME SELECT {columns}, * FROM ({query})")


def find_problems(tables: Tables, selection: Selection) -> Omitted:
    """Fill `found` with the problems as an audit reports them, and return what was left out."""
    options, checks, omitted = selection.options, selection.checks_for(tables.run), Omitted()
    record_problems(tables, [(check, selection.kinds[check.name].weight) for check in checks])
    if options.ignore:
        omitted.ignored = _ignore(tables, options.ignore)
    _drop_those_of_aliases(tables)
    if options.only_start_hosts:
        omitted.foreign = _drop_foreign(tables, [check.name for check in checks if check.of_links])
    if options.warns_external:
        tables.execute(_EXCUSE_OTHER_SITES)
    add_places(tables, [check.name for check in checks if check.of_links])
    if options.baseline:
        omitted.known, omitted.mended = apply_baseline(tables, options.baseline)
    add_suggestions(tables)
    if options.built_from:
        from webcrawl.analysis.sources.search import add_source_lines

        add_source_lines(tables, options.built_from)
    return omitted


def sorted_problems(tables: Tables) -> Table:
    """Return the rows of `found`, in the order of the checks."""
    return tables.table(f"SELECT {_COLUMNS} FROM found ORDER BY {ORDER}")


def _ignore(tables: Tables, patterns: Sequence[re.Pattern[str]]) -> int:
    urls = tables.rows("SELECT url FROM found UNION SELECT final_url FROM found WHERE final_url IS NOT NULL")
    matching = (url for (url,) in urls if any(pattern.search(url) for pattern in patterns))
    tables.keep_texts("ignored", matching)
    return int(tables.value("DELETE FROM found WHERE url IN (FROM ignored) OR final_url IN (FROM ignored)"))


def _drop_foreign(tables: Tables, of_links: list[str]) -> int:
    own = "SELECT site FROM nodes WHERE start IS NOT NULL OR id IN (SELECT final FROM nodes WHERE start IS NOT NULL)"
    page = 'if(list_contains(?, problem), coalesce("from", url), url)'
    return int(
        tables.value(
            f"DELETE FROM found WHERE {page} IN (SELECT url FROM nodes WHERE site NOT IN ({own}))", of_links
        )
    )


def _drop_those_of_aliases(tables: Tables) -> None:
    """One link to a site's www or http alias leads through all its pages again, and to each of their faults."""
    if tables.has(
        f"NOT {_IS_AT_HOME}", '(SELECT DISTINCT coalesce("from", url) AS url, NULL AS "from" FROM found)'
    ):
        known = f"SELECT {_WITHOUT_SITE} FROM found WHERE {_IS_AT_HOME}"
        tables.execute(f"DELETE FROM found WHERE NOT {_IS_AT_HOME} AND {_WITHOUT_SITE} IN ({known})")
