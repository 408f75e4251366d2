"""Brings an older store up to date, a format to a transaction. The step to a released format never changes."""

from collections.abc import Iterator

import msgspec

from webcrawl.errors import StoreError
from webcrawl.items import Link, Reason
from webcrawl.store.database import Database, Row
from webcrawl.store.packing import compressed, decode_fields, encode, expanded
from webcrawl.store.schema import FORMAT

_TO_FORMAT_2 = """
    DROP INDEX frontier;
    ALTER TABLE visits RENAME COLUMN reach TO depth;
    ALTER TABLE visits RENAME COLUMN spelling TO original;
    ALTER TABLE visits ADD COLUMN via INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE visits ADD COLUMN failures INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE visits ADD COLUMN request {blob};
    ALTER TABLE visits ADD COLUMN items {blob};
    ALTER TABLE visits ADD COLUMN milliseconds INTEGER;
    UPDATE visits SET
        via = CASE WHEN depth < 0 THEN depth + 2 WHEN depth < 1000000 THEN 2 ELSE depth - 999997 END,
        depth = CASE WHEN depth BETWEEN 0 AND 999999 THEN depth ELSE 0 END;
    UPDATE visits SET detail = '',
        failures = CASE WHEN substr(detail, 1, 8) = 'failures' THEN CAST(substr(detail, 18) AS INTEGER) ELSE 1 END
        WHERE outcome = 'pending' AND detail <> '';
    CREATE INDEX frontier ON visits (run, host, score DESC, via, depth, url) WHERE host IS NOT NULL;
    ALTER TABLE history ADD COLUMN reader INTEGER NOT NULL DEFAULT 1;
    UPDATE notes SET topic = 'start_page' WHERE topic = 'landing';
    CREATE TABLE captures (
        key TEXT PRIMARY KEY, file TEXT NOT NULL, record TEXT NOT NULL, target TEXT NOT NULL,
        date TEXT NOT NULL, digest TEXT NOT NULL, etag TEXT NOT NULL, last_modified TEXT NOT NULL
    );
    CREATE TABLE mail (run INTEGER NOT NULL, host TEXT NOT NULL, entries {blob} NOT NULL);
    CREATE INDEX mail_by_host ON mail (run, host);
    DELETE FROM fingerprints;
    DELETE FROM sketches
"""
_TO_FORMAT_3 = """
    ALTER TABLE visits ADD COLUMN reason TEXT NOT NULL DEFAULT '';
    ALTER TABLE visits ADD COLUMN alias TEXT NOT NULL DEFAULT '';
    ALTER TABLE visits ADD COLUMN distance INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE runs ADD COLUMN items BIGINT NOT NULL DEFAULT 0;
    ALTER TABLE runs ADD COLUMN reader INTEGER NOT NULL DEFAULT 2;
    DELETE FROM fingerprints;
    DELETE FROM sketches
"""
# How the details of formats 1 and 2 begin. They had no reason beside them.
_REASONS = {
    "deny": Reason.DENY,
    "allow": Reason.ALLOW,
    "URLLENGTH_LIMIT": Reason.URL_LENGTH,
    "it acts: ": Reason.ACTS,
    "looks like ": Reason.HAZARD,
    "linked only from a nofollow page": Reason.NOFOLLOW_PAGE,
    "rel=nofollow, with a query": Reason.NOFOLLOW_QUERY,
    "linked only from another host's": Reason.SIGN_IN_ELSEWHERE,
    "redirect_chain": Reason.REDIRECT_CHAIN,
    "forbidden by robots.txt": Reason.FORBIDDEN,
    "robots.txt": Reason.NO_ROBOTS,
    "private address": Reason.PRIVATE_ADDRESS,
    "host not found": Reason.NO_SUCH_HOST,
    "connection refused": Reason.REFUSED,
    "certificate not valid: an intermediate": Reason.INCOMPLETE_CHAIN,
    "certificate not valid": Reason.CERTIFICATE,
    "no answer in": Reason.TIMEOUT,
    "a bot challenge": Reason.BOT_WALL,
    "its callback raised": Reason.CALLBACK_RAISED,
}


class _LinkOfFormat1(Link, array_like=True, gc=False):
    """A row of all its fields. A store of format 2 may still hold these."""


def migrate(db: Database) -> None:
    while db.format() < FORMAT:
        with db.writing():
            if (found := db.format()) < FORMAT:  # another worker may have been first
                if db.shared and db.query("SELECT 1 FROM workers WHERE seen > ?", db.now() - 60):
                    raise StoreError(f"workers of an older webcrawl are using {db.name}. Stop them first.")
                _STEPS[found](db)
                db.set_format(found + 1)


def _run(db: Database, script: str) -> None:
    for statement in script.format(blob="BYTEA" if db.shared else "BLOB").split(";"):
        db.query(statement)


def _to_format_3(db: Database) -> None:
    _run(db, _TO_FORMAT_3)
    for (detail,) in db.query("SELECT DISTINCT detail FROM visits"):
        if reason := _reason_for(detail):
            db.change("UPDATE visits SET reason = ? WHERE detail = ?", reason, detail)
    for run, url in db.query("SELECT run, url FROM visits WHERE items IS NOT NULL"):
        items = msgspec.msgpack.decode(
            db.value("SELECT items FROM visits WHERE run = ? AND url = ?", run, url)
        )
        db.change("UPDATE runs SET items = items + ? WHERE id = ?", len(items), run)
    of_first_reader = set()
    for id_, facts, links in _versions(db):
        fields = decode_fields(expanded(facts))
        if ":" in fields.get("reading", "") and "size" not in fields:
            of_first_reader.add(id_)
        if reason := _reason_for(fields.get("detail", "")):
            db.change("UPDATE versions SET facts = ? WHERE id = ?", encode(fields | {"reason": reason}), id_)
        if repacked := _repacked(expanded(links)):
            db.change("UPDATE versions SET links = ? WHERE id = ?", compressed(repacked), id_)
    for (run,) in db.query("SELECT id FROM runs"):
        if any(
            id_ in of_first_reader for (id_,) in db.query("SELECT version FROM visits WHERE run = ?", run)
        ):
            db.change("UPDATE runs SET reader = 1 WHERE id = ?", run)


def _reason_for(detail: str) -> str:
    return next((str(reason) for start, reason in _REASONS.items() if detail.startswith(start)), "")


def _versions(db: Database) -> Iterator[Row]:
    after = 0
    while rows := db.query("SELECT id, facts, links FROM versions WHERE id > ? ORDER BY id LIMIT 500", after):
        yield from rows
        after = rows[-1][0]


def _repacked(links: bytes) -> bytes | None:
    """Return None unless they are packed as in format 1."""
    try:
        rows = msgspec.msgpack.decode(links, type=list[_LinkOfFormat1])
    except msgspec.ValidationError:
        return None
    return encode([Link(*msgspec.structs.astuple(row)) for row in rows]) if rows else None


_STEPS = {1: lambda db: _run(db, _TO_FORMAT_2), 2: _to_format_3}  # by the format that each starts from
