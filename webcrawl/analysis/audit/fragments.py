"""The check of the part after a link's #."""

import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

import msgspec

from webcrawl.analysis.audit.check import Check
from webcrawl.analysis.tables.session import Tables

_UNESCAPED = "".join(chr(code) for code in range(0x21, 0x7F) if chr(code) not in '"<>`')
# On another site these are read by a script: a route, a setting, or a code host's line number.
_FOR_A_SCRIPT = re.compile(r"[!/]|.*=|L\d")
_MOST_STUBS = 10

# For each URL, the page in which a browser looks for its fragment, if that page's ids are known.
# RFC 9110, 10.2.2: a fragment carries through a redirect, unless the Location has its own. A refresh drops it,
# unless a script on the stub passes it on.
_LANDINGS = f"""
    CREATE OR REPLACE TABLE landings AS
    WITH RECURSIVE ends AS MATERIALIZED (
        SELECT node.id, node.url, final.id AS page, final.forwards_to,
            final.is_stub AND NOT final.drops_fragment AS is_stub,
            final.has_html AND final.anchors IS NOT NULL AS has_anchors
        FROM answers AS node JOIN nodes AS final ON final.id = node.final
        WHERE NOT node.needs_login AND node.id NOT IN (
            SELECT id FROM hops JOIN edges ON source = hop WHERE step < steps AND fragments IS NOT NULL
        )
    ), walk AS (
        SELECT id, page, is_stub, forwards_to, has_anchors, 1 AS stubs FROM ends
        UNION ALL
        SELECT walk.id, ends.page, ends.is_stub, ends.forwards_to, ends.has_anchors, stubs + 1
        FROM walk JOIN ends ON ends.url = walk.forwards_to WHERE walk.is_stub AND stubs < {_MOST_STUBS}
    )
    SELECT id, page FROM walk WHERE has_anchors AND NOT is_stub
"""
# A page's href="#part" links come before its others.
_WANTED = """
    CREATE OR REPLACE VIEW wanted AS SELECT links.*, page FROM (
        SELECT id AS source, id AS target, unnest(map_keys(own_fragments)) AS fragment,
            unnest(map_values(own_fragments)) AS text, NULL AS kind FROM nodes
        UNION ALL
        SELECT source, target, unnest(map_keys(fragments)), unnest(map_values(fragments)), kind
        FROM edges WHERE fragments IS NOT NULL
    ) AS links JOIN landings ON landings.id = target
"""
# Most fragments are an id letter for letter. Python judges the others.
_IN_DOUBT = """
    SELECT page, internal, anchors, fragments FROM nodes JOIN (
        SELECT page, list(fragment) AS fragments FROM (
            SELECT page, fragment FROM wanted EXCEPT SELECT id, unnest(anchors) FROM nodes
        ) GROUP BY page
    ) ON page = id
"""
# The first reader kept one text for all the links to a target.
_BROKEN = """
    SELECT other.url || '#' || fragment AS url, linking.url AS "from", final.status, final.url AS final_url,
        if(linking.has_facts OR kind IS NULL, text, '') AS text,
        if(final.is_stub, 'the page forwards by a refresh, which drops #', 'the page has no #') || fragment AS detail,
        other.url AS target, kind
    FROM (
        FROM wanted SEMI JOIN missing USING (page, fragment)
        QUALIFY row_number() OVER (PARTITION BY source, target, fragment ORDER BY kind NULLS FIRST) = 1
    )
    JOIN nodes AS linking ON linking.id = source JOIN nodes AS other ON other.id = target
    JOIN nodes AS final ON final.id = page
    WHERE linking.is_source
"""


class _Missing(msgspec.Struct, gc=False):
    page: int
    fragment: str


class BrokenFragment(Check):
    name, heading, weight = "broken_fragment", "Broken fragments", "failure"
    of_links, needs = True, "fragments=yes"
    remedy = "Correct the part after the #, or give the target an element with that id."

    def query(self, tables: Tables) -> str:
        if not tables.run.options.get("fragments"):
            return "SELECT '' AS url WHERE false"
        tables.execute(f"{_LANDINGS}; {_WANTED}")
        tables.keep("missing", _Missing, _missing(tables))
        return _BROKEN


def _missing(tables: Tables) -> Iterator[_Missing]:
    for page, internal, names, fragments in tables.rows(_IN_DOUBT):
        anchors = frozenset(names)
        for fragment in fragments:
            if not _is_found(fragment, anchors) and (internal or not _FOR_A_SCRIPT.match(fragment)):
                yield _Missing(page, fragment)


def _is_found(fragment: str, anchors: frozenset[str]) -> bool:
    """WHATWG HTML, "select the indicated part". What follows :~: is a directive, not a name.

    Code hosts put user-content- before a heading's id, and scroll to it by script.
    """
    name = fragment.partition(":~:")[0]
    if not name or (decoded := unquote(name)) in anchors or decoded.lower() == "top":
        return True
    return not anchors.isdisjoint((name, quote(name, _UNESCAPED), f"user-content-{decoded}"))
