"""The tables that users query and export. docs/formats.md lists their columns."""

from collections.abc import Collection
from dataclasses import replace

from webcrawl.analysis.runs import RunRow
from webcrawl.analysis.tables.session import Tables
from webcrawl.analysis.tables.sites import Sites
from webcrawl.output.duck import literal, quoted
from webcrawl.output.rows import link_line
from webcrawl.output.table import Table

_PAGES = {
    "url": "node.url",
    "outcome": "node.outcome",
    "status": "node.status",
    "detail": "if(node.final IS NULL AND node.detail = '', 'redirect loop', node.detail)",
    "depth": "node.depth",
    "parent": "parent.url",
    "final_url": "node.final_url",
    "title": "node.title",
    "content_type": "node.content_type",
    "internal": "node.internal",
    "noindex": "node.noindex",
    "inlinks": "node.inlinks",
    "outlinks": "node.outlinks",
    "pagerank": "ranks.pagerank",
    "content_pagerank": "ranks.content_pagerank",
    "checked": "strftime(epoch_ms(1000 * nullif(node.checked, 0)), '%Y-%m-%dT%H:%M:%SZ')",
    "corpus": "node.corpus",
    "description": "node.description",
    "h1": "node.h1",
    "canonical": "node.canonical",
    "indexable": "node.is_indexable",
    "lang": "node.lang",
    "bytes": "node.size",
    "seconds": "node.seconds",
    "words": "node.words",
    "why_not_indexable": """CASE
        WHEN node.is_indexable OR NOT node.internal THEN NULL
        WHEN node.why_hidden <> '' THEN node.why_hidden
        WHEN node.why_no_page IS NOT NULL THEN 'it ' || node.why_no_page
        WHEN node.outcome <> 'ok' THEN 'it was not read: ' || if(node.why = '', node.outcome, node.why)
        ELSE if(node.has_html, 'it answers ' || node.status, 'it is no HTML page')
    END""",
    "in_sitemap": """if(
        EXISTS (FROM listed), node.id IN (SELECT target FROM listed WHERE kind = 'listed' AND target IS NOT NULL), NULL
    )""",
}
_ONLY_IN_QUERIES = {
    "host": "split_part(node.url, '/', 3)",
    "text": "texts.text",
    "surroundings": "texts.surroundings",
}
PARTS_OF_PAGES = {"ranks": ("pagerank", "content_pagerank"), "texts": ("text", "surroundings")}

_LINKS = f"""
    SELECT page.url AS "from", other.url AS "to", kind, text, other.internal, edges.nofollow,
        format({literal(link_line("{}", "{}"))}, page.url, other.url) AS link,
        other.status AS to_status, page.depth, if(page.has_facts, position, NULL) AS position
    FROM edges JOIN nodes AS page ON page.id = source JOIN nodes AS other ON other.id = target
"""
_OCCURRENCES = """
    SELECT url AS "from", "to", href, text, fragment, rel, position, line FROM occurrence_rows JOIN nodes ON id = source
"""


def pages_query(tables: Tables, parts: Collection[str], *, is_export: bool = False) -> str:
    """Return the query for `pages`, with only these PARTS_OF_PAGES, as each takes time to load."""
    tables.need(*parts)
    lacking = {name for part, names in PARTS_OF_PAGES.items() if part not in parts for name in names}
    fields = {name: f"node.fields[{literal(name)}]" for name, _ in tables.run.options.get("fields") or ()}
    ours = _PAGES if is_export else _PAGES | _ONLY_IN_QUERIES
    columns = {
        name: value for name, value in ours.items() if name not in lacking and name not in fields
    } | fields
    return (
        f"SELECT {', '.join(f'{value} AS {quoted(name)}' for name, value in columns.items())}"
        " FROM answers AS node LEFT JOIN nodes AS parent ON parent.id = node.parent"
        + "".join(f" LEFT JOIN {part} ON {part}.id = node.id" for part in parts)
    )


def sorted_pages(tables: Tables) -> Table:
    """A user's field keeps its name, though it may differ from one of ours only in case."""
    table = tables.table(f"{pages_query(tables, ['ranks'], is_export=True)} ORDER BY node.id")
    fields = [name for name, _ in tables.run.options.get("fields") or ()]
    return replace(table, header=[*table.header[: len(table.header) - len(fields)], *fields])


def sorted_links(tables: Tables, columns: str = "*") -> Table:
    pieces = (f"{_LINKS} WHERE {sources} ORDER BY source, target" for sources in tables.source_ranges())
    return tables.table(*(f"SELECT {columns} FROM ({piece})" for piece in pieces))


def add_view(tables: Tables, name: str, parts: Collection[str] = tuple(PARTS_OF_PAGES)) -> None:
    """Make one of the tables known to queries. `parts` is for `pages`. The audit makes `problems`."""
    if name == "pages":
        tables.execute(f"CREATE OR REPLACE VIEW pages AS {pages_query(tables, parts)}")
    elif name == "links":
        tables.execute(f"CREATE OR REPLACE VIEW links AS {_LINKS}")
    elif name == "occurrences":
        tables.need("occurrence_rows")
        tables.execute(f"CREATE OR REPLACE VIEW occurrences AS {_OCCURRENCES}")
    elif name == "sites":
        tables.execute(f"CREATE OR REPLACE VIEW sites AS FROM {Sites(tables).ranked}")
    elif name == "site_links":
        tables.execute(f"CREATE OR REPLACE VIEW site_links AS FROM {Sites(tables).links}")
    elif name == "runs":
        tables.keep("runs", RunRow, map(RunRow.of, tables.crawl.runs))
    else:
        tables.need(name)
