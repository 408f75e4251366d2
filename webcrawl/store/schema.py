"""The tables. docs/architecture.md explains them."""

from webcrawl.errors import StoreError

FORMAT = 3

_TABLES = """
CREATE TABLE runs (
    id {key}, state TEXT NOT NULL, reason TEXT NOT NULL, options TEXT NOT NULL,
    started {real} NOT NULL, updated {real} NOT NULL, elapsed {real} NOT NULL,
    settled BIGINT NOT NULL, pages BIGINT NOT NULL, links BIGINT NOT NULL,
    documents BIGINT NOT NULL, waiting BIGINT NOT NULL, items BIGINT NOT NULL, reader INTEGER NOT NULL
);
CREATE TABLE urls (id {key}, url TEXT NOT NULL);
CREATE INDEX urls_by_text ON urls {url_index} (url);
CREATE TABLE visits (
    run INTEGER NOT NULL, url BIGINT NOT NULL, depth INTEGER NOT NULL, outcome TEXT NOT NULL,
    detail TEXT NOT NULL, host TEXT, score {real} NOT NULL, original TEXT NOT NULL,
    rule INTEGER NOT NULL, hops INTEGER NOT NULL, suspicion TEXT NOT NULL, streak INTEGER NOT NULL,
    version BIGINT, position BIGINT, checked BIGINT, worker TEXT, verdict TEXT, likeness TEXT,
    via INTEGER NOT NULL, failures INTEGER NOT NULL, request {blob}, items {blob}, milliseconds INTEGER,
    reason TEXT NOT NULL, alias TEXT NOT NULL, distance INTEGER NOT NULL, PRIMARY KEY (run, url)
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


def check_format(found: int, name: str) -> None:
    if found > FORMAT:
        raise StoreError(f"{name} was written by a newer webcrawl (format {found}). Upgrade webcrawl.")
    if found < 1:
        raise damaged(name, "not a webcrawl store")


def damaged(name: str, cause: object) -> StoreError:
    return StoreError(f"{name} is damaged ({cause}). Restore a backup, or move it away to start anew.")
