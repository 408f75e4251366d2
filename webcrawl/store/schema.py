"""The tables and their migrations. docs/architecture.md explains them."""

from webcrawl.errors import StoreError
from webcrawl.store.database import Database

# The step at index N takes a store from format N + 1 to the next. A released step never changes.
_MIGRATIONS = (
    """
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
    """,
)
FORMAT = len(_MIGRATIONS) + 1

_TABLES = """
CREATE TABLE runs (
    id {key}, state TEXT NOT NULL, reason TEXT NOT NULL, options TEXT NOT NULL,
    started {real} NOT NULL, updated {real} NOT NULL, elapsed {real} NOT NULL,
    settled BIGINT NOT NULL, pages BIGINT NOT NULL, links BIGINT NOT NULL,
    documents BIGINT NOT NULL, waiting BIGINT NOT NULL
);
CREATE TABLE urls (id {key}, url TEXT NOT NULL);
CREATE INDEX urls_by_text ON urls {url_index} (url);
CREATE TABLE visits (
    run INTEGER NOT NULL, url BIGINT NOT NULL, depth INTEGER NOT NULL, outcome TEXT NOT NULL,
    detail TEXT NOT NULL, host TEXT, score {real} NOT NULL, original TEXT NOT NULL,
    rule INTEGER NOT NULL, hops INTEGER NOT NULL, suspicion TEXT NOT NULL, streak INTEGER NOT NULL,
    version BIGINT, position BIGINT, checked BIGINT, worker TEXT, verdict TEXT, likeness TEXT,
    via INTEGER NOT NULL, failures INTEGER NOT NULL, request {blob}, items {blob}, milliseconds INTEGER,
    PRIMARY KEY (run, url)
) {clustered};
CREATE INDEX frontier ON visits (run, host, score DESC, via, depth, url) WHERE host IS NOT NULL;
CREATE TABLE versions (
    id {key}, digest {blob} NOT NULL, facts {blob} NOT NULL, links {blob} NOT NULL, content {blob}
);
CREATE TABLE history (
    url {key}, version BIGINT, reading TEXT NOT NULL, etag TEXT NOT NULL, last_modified TEXT NOT NULL,
    failed INTEGER NOT NULL, links INTEGER NOT NULL, checked {real} NOT NULL, run INTEGER NOT NULL,
    intervals INTEGER NOT NULL, changes INTEGER NOT NULL,
    changed_time {real} NOT NULL, steady_time {real} NOT NULL, planned_for INTEGER NOT NULL,
    reader INTEGER NOT NULL
);
CREATE TABLE captures (
    key TEXT PRIMARY KEY, file TEXT NOT NULL, record TEXT NOT NULL, target TEXT NOT NULL,
    date TEXT NOT NULL, digest TEXT NOT NULL, etag TEXT NOT NULL, last_modified TEXT NOT NULL
);
CREATE TABLE notes (
    run INTEGER NOT NULL, topic TEXT NOT NULL, name TEXT NOT NULL, value {blob} NOT NULL,
    noted {real} NOT NULL, PRIMARY KEY (run, topic, name)
);
CREATE TABLE fingerprints (
    run INTEGER NOT NULL, key BIGINT NOT NULL, sketch BIGINT NOT NULL, PRIMARY KEY (run, key)
) {clustered};
CREATE TABLE sketches (id {key}, run INTEGER NOT NULL, value {blob} NOT NULL);
CREATE TABLE hosts (
    run INTEGER NOT NULL, host TEXT NOT NULL, worker TEXT, down INTEGER NOT NULL, PRIMARY KEY (run, host)
);
CREATE TABLE mail (run INTEGER NOT NULL, host TEXT NOT NULL, entries {blob} NOT NULL);
CREATE INDEX mail_by_host ON mail (run, host);
CREATE TABLE workers (run INTEGER NOT NULL, name TEXT NOT NULL, seen {real} NOT NULL, PRIMARY KEY (run, name))
"""


def statements(**dialect: str) -> list[str]:
    return _TABLES.format(**dialect).split(";")


def migrate(db: Database) -> None:
    """Bring an older store up to date, a format to a transaction."""
    while db.format() < FORMAT:
        with db.writing():
            if (found := db.format()) < FORMAT:  # another worker may have been first
                if db.shared and db.query("SELECT 1 FROM workers WHERE seen > ?", db.now() - 60):
                    raise StoreError(f"workers of an older webcrawl are using {db.name}. Stop them first.")
                for statement in (
                    _MIGRATIONS[found - 1].format(blob="BYTEA" if db.shared else "BLOB").split(";")
                ):
                    db.query(statement)
                db.set_format(found + 1)


def check_format(found: int, name: str) -> None:
    if found > FORMAT:
        raise StoreError(f"{name} was written by a newer webcrawl (format {found}). Upgrade webcrawl.")
    if found < 1:
        raise damaged(name, "not a webcrawl store")


def damaged(name: str, cause: object) -> StoreError:
    return StoreError(f"{name} is damaged ({cause}). Restore a backup, or move it away to start anew.")
