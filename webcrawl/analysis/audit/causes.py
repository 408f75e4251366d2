"""Tells which problems have one cause, such as a line of a template, so that they can be shown as one."""

from collections.abc import Collection

from webcrawl.analysis.tables.session import Tables

_MANY = 5  # targets

_TAIL = "nullif(nullif(regexp_extract(url, '#.*|/[^/#]*/?$'), '/'), '')"
_FOLDER = "nullif(regexp_extract(url, '^([a-z]+://[^/]+/[^?#]+/)[^/]+/?$', 1), '')"
_LIVE_FOLDERS = (
    f"SELECT DISTINCT {_FOLDER} AS folder FROM nodes WHERE verdict = 'works' AND folder IS NOT NULL"
)


def add_causes(tables: Tables, of_pages: Collection[int], site_wide: float) -> None:
    """Give `found` a column `cause`. The turns `of_pages` are the checks that judge pages, and not links."""
    is_link, is_of_page = "href IS NOT NULL", f"list_contains({[-1, *of_pages]}, turn)"
    has_text = """'with the text "' || text || '"'"""
    # The signs of one cause, from the surest: the rows that may have it, a phrase, and the fewest targets and pages.
    signs = (
        ("written_at IS NOT NULL", "'written at ' || written_at", 2, 2),
        (is_link, "'written as ' || href", _MANY, _MANY),
        ("text <> '' AND position <> 'content'", f"{has_text} || ' in the ' || position", _MANY, _MANY),
        (f"{is_link} AND text <> ''", has_text, _MANY, site_wide),
        (is_link, f"'ending in ' || {_TAIL}", _MANY, _MANY),
        (
            f"{is_link} AND status = 404 AND {_FOLDER} NOT IN ({_LIVE_FOLDERS})",
            f"'under ' || {_FOLDER}",
            _MANY,
            1,
        ),
        (f"{is_of_page} AND weight <> 'failure'", "'most of the site'", site_wide, 0),
    )
    tables.execute("ALTER TABLE found ADD COLUMN IF NOT EXISTS cause VARCHAR")
    for rows, sign, targets, pages in signs:
        if tables.value("SELECT count(DISTINCT url) FROM found WHERE cause IS NULL") >= targets:
            is_open = f"cause IS NULL AND {rows} AND {sign} IS NOT NULL"
            tables.execute(f"""
                UPDATE found SET cause = {sign} WHERE {is_open} AND hash(turn, {sign}) IN (
                    SELECT hash(turn, {sign}) FROM found WHERE {is_open} GROUP BY 1
                    HAVING count(DISTINCT hash(url)) >= {targets} AND count(DISTINCT hash("from")) >= {pages}
                )
            """)
