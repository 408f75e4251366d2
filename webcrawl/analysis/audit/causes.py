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
    # The signs of one cause, from the surest: a phrase, and the fewest targets and pages that must share it.
    signs = (
        ("'written at ' || written_at", 2, 2),
        ("'written as ' || href", _MANY, _MANY),
        (
            """'with the text "' || nullif(text, '') || '" in the ' || nullif(position, 'content')""",
            _MANY,
            _MANY,
        ),
        ("""'with the text "' || nullif(text, '') || '"' || left(href, 0)""", _MANY, site_wide),
        (f"'ending in ' || {_TAIL} || left(href, 0)", _MANY, _MANY),
        (
            f"if(status = 404 AND href <> '' AND {_FOLDER} NOT IN ({_LIVE_FOLDERS}), 'under ' || {_FOLDER}, NULL)",
            _MANY,
            1,
        ),
        (
            f"if(list_contains({[-1, *of_pages]}, turn) AND weight <> 'failure', 'most of the site', NULL)",
            site_wide,
            0,
        ),
    )
    tables.execute("ALTER TABLE found ADD COLUMN IF NOT EXISTS cause VARCHAR")
    for sign, targets, pages in signs:
        if tables.value("SELECT count(DISTINCT url) FROM found WHERE cause IS NULL") >= targets:
            tables.execute(f"""
                UPDATE found SET cause = {sign} WHERE cause IS NULL AND hash(turn, {sign}) IN (
                    SELECT hash(turn, {sign}) FROM found WHERE cause IS NULL AND {sign} IS NOT NULL
                    GROUP BY 1 HAVING count(DISTINCT hash(url)) >= {targets} AND count(DISTINCT hash("from")) >= {pages}
                )
            """)
