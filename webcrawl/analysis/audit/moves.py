"""The check of a migration against its plan."""

import msgspec

from webcrawl.analysis.audit.check import Check
from webcrawl.analysis.tables.session import Tables
from webcrawl.items import Reason

# Search engines take an instant refresh for a permanent redirect, and some hosts offer nothing else.
_FAULT = f"""CASE
    WHEN old.final IS NULL THEN 'it redirects in a loop'
    WHEN old.is_broken OR old.reason = '{Reason.CATCH_ALL}' THEN 'no redirect: ' || old.why
    WHEN NOT old.is_live THEN NULL
    WHEN arrival = old.url AND old.url <> new.url THEN 'no redirect: it answers ' || old.status
    WHEN arrival <> new.url AND next.url IS DISTINCT FROM new.url THEN 'the wrong target: it leads to ' || arrival
    WHEN len(old.chain) > 2 OR new.is_stub OR (old.is_stub AND new.outcome = 'redirect')
        THEN 'a chain: it leads there by ' || coalesce(next.url, new.url) || ', which redirects again'
    WHEN old.outcome = 'redirect' AND old.status NOT IN (301, 308) THEN 'a temporary redirect: ' || old.status
    WHEN new.is_broken THEN 'the target is broken: ' || new.why
    WHEN new.says_not_found OR new.reason = '{Reason.CATCH_ALL}' THEN 'the target is not found, though it answers'
    WHEN new.noindex THEN 'the target is noindex'
    WHEN new.is_barred THEN 'the target is barred by robots.txt'
END"""


class _Move(msgspec.Struct):
    old: str
    new: str
    file: str
    line: int


class BadMove(Check):
    name, heading, weight, source = "bad_move", "Bad moves", "failure", "Should lead to"
    remedy = "Redirect each old address with one 301 or 308 to its new page, which must be indexable."

    def query(self, tables: Tables) -> str:
        tables.keep("moves", _Move, (_Move(*move) for move in tables.run.options["moves"]))
        return f"""
            FROM (
                SELECT old.url, new.url AS "from", old.status, arrival AS final_url, moves.file, line,
                    {_FAULT} || ' (line ' || line || ')' AS detail
                FROM moves
                JOIN (SELECT *, if(is_stub, forwards_to, final_url) AS arrival FROM answers) AS old
                    ON old.url = moves.old
                JOIN nodes AS new ON new.url = moves.new LEFT JOIN nodes AS next ON next.id = old.forward
            ) WHERE detail IS NOT NULL
        """
