"""Finds the pages whose text holds some words."""

import re

from webcrawl.analysis.tables.queries import blamed
from webcrawl.analysis.tables.session import Tables
from webcrawl.errors import UsageError
from webcrawl.output.table import Table

_AROUND = 60  # characters on each side of a match

# A page is listed once, with the first match in its content, or else in its surroundings.
_MATCHES = f"""
    CREATE TABLE matches AS
    SELECT url, if(is_in_content, 'content', 'surroundings') AS part, match, right(lead, {_AROUND + 1}) AS before,
        substr(searched, length(lead) + length(match) + 1, {_AROUND + 1}) AS after
    FROM (
        SELECT id, regexp_matches(nfc_normalize(text), $1) AS is_in_content,
            nfc_normalize(if(is_in_content, text, surroundings)) AS searched,
            regexp_extract(searched, $2, 1) AS lead, regexp_extract(searched, $1) AS match
        FROM texts WHERE regexp_matches(nfc_normalize(text), $1) OR regexp_matches(nfc_normalize(surroundings), $1)
    ) JOIN nodes USING (id)
"""
# Where the text goes on, a word that was cut gives way to an ellipsis.
_EXCERPTS = f"""
    SELECT url, part, match,
        if(length(before) > {_AROUND}, regexp_replace(before, '^(\\S{{0,20}} |.)', '…'), before) || match
        || if(length(after) > {_AROUND}, regexp_replace(after, '( \\S{{0,20}}|.)$', '…'), after) AS excerpt
    FROM matches ORDER BY part, url
"""


def search(tables: Tables, typed: str, *, is_regex: bool) -> tuple[int, Table]:
    """Return how many pages there are, and a row for each. Letter case never matters."""
    if not typed.strip():
        raise UsageError('say what to look for: search "old name".')
    words = tables.value("SELECT nfc_normalize(?)", typed if is_regex else " ".join(typed.split()))
    pattern = (
        words
        if is_regex
        else re.sub("['’]", "['’]", tables.value("SELECT regexp_escape(?)", words).replace("\\'", "'"))
    )
    with blamed("--regex: "):
        tables.execute("SELECT regexp_matches('', ?)", pattern)
        tables.execute("SELECT regexp_matches('', ?)", f"({pattern})")
    tables.need("texts")
    count = tables.value(_MATCHES, f"(?i)(?:{pattern})", f"(?i)^(.*?)(?:{pattern})")
    return count, tables.table(_EXCERPTS)
