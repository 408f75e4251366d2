"""What each released version stored opens, whole, on both engines."""

import json
import sqlite3

import pytest

from tests.support import released
from tests.support.network import StubNetwork
from tests.support.site import with_etags
from webcrawl.store import migrations, schema
from webcrawl.store.sqlite import SQLite


@pytest.fixture(params=released.FOLDERS)
def folder(request):
    return released.FOLDERS[request.param]


def restore_sqlite(cli, folder):
    path = cli.folder / "crawls" / "old.test" / "crawl.sqlite"
    path.parent.mkdir(parents=True)
    db = sqlite3.connect(path)
    db.executescript((folder / "sqlite.sql").read_text() + "PRAGMA journal_mode = WAL;")
    db.close()
    return path


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, cli, folder):
    """The options that name the restored store."""
    if request.param == "sqlite":
        restore_sqlite(cli, folder)
        return {}
    url = request.getfixturevalue("cluster").new_database()
    with pytest.importorskip("psycopg").connect(url) as connection:
        connection.execute((folder / "postgresql.sql").read_text())
    return {"store": url}


def assert_exports_as_released(cli, folder, store, run):
    for what in ("links", "pages", "corpus"):
        expected = list(map(json.loads, (folder / f"{what}.jsonl").read_text().splitlines()))
        names = expected[0].keys() - {"checked", "fetched_at", "seconds", "pagerank", "content_pagerank"}
        found = cli.export(what, "--run", run, *(f"--store={url}" for url in store.values()))
        assert [{n: row[n] for n in names} for row in found] == [
            {n: row[n] for n in names} for row in expected
        ]


def test_a_finished_run_is_read_and_an_unfinished_one_continues(cli, serve, folder, store):
    assert_exports_as_released(cli, folder, store, 1)
    site = serve(with_etags(released.ROUTES))
    StubNetwork(cli, site)
    assert "Continuing run 2" in cli.crawl(released.START, resume="yes", **released.OPTIONS, **store).stderr
    assert not {"/", "/a", "/old"} & set(site.targets)
    assert {hit.status for hit in site.log if hit.target == "/copy"} == {
        200
    }  # no 304 for an older reader's page
    assert_exports_as_released(cli, folder, store, 2)  # so /copy is still known as a near duplicate of /a


def test_reading_leaves_an_older_store_as_it_is(cli, folder):
    before = (path := restore_sqlite(cli, folder)).read_bytes()
    cli("runs")
    assert path.read_bytes() == before


def test_a_migrated_store_has_the_tables_of_a_new_one(cli, folder):
    def columns(db):
        names = "SELECT m.name, c.name FROM sqlite_master m, pragma_{}_info(m.name) c"
        return sorted(db.query(names.format("table")) + db.query(names.format("index")))

    assert columns(SQLite(restore_sqlite(cli, folder), write=True)) == columns(
        SQLite(cli.folder / "new", write=True)
    )


def test_a_migration_that_fails_changes_nothing(cli, monkeypatch):
    folder = released.FOLDERS[1]
    path = restore_sqlite(cli, folder)
    before = list(sqlite3.connect(path).iterdump())
    monkeypatch.setattr(migrations, "_TO_FORMAT_2", migrations._TO_FORMAT_2 + "; SELECT nonsense")
    with pytest.raises(schema.StoreError):
        SQLite(path, write=True)
    assert list(sqlite3.connect(path).iterdump()) == before


def test_reading_leaves_an_older_shared_store_as_it_is_and_says_what_it_lacks(cli, cluster, folder):
    with pytest.importorskip("psycopg").connect(url := cluster.new_database(), autocommit=True) as connection:
        connection.execute((folder / "postgresql.sql").read_text())
        version = 'SELECT version FROM "webcrawl:old.test".format'
        before = connection.execute(version).fetchone()
        done = cli(
            "sql", "SELECT count(href), count(*) FROM occurrences", "--run=1", f"--store={url}", "-O", "-:txt"
        )
        assert connection.execute(version).fetchone() == before < (schema.FORMAT,)
    assert done.stdout.split() == ["0", str(len((folder / "links.jsonl").read_text().splitlines()))]
    assert done.stderr.count("older webcrawl") == 1
    assert ("headings" in done.stderr) == (folder == released.FOLDERS[1])
