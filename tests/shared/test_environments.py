"""The store works where users are."""

import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.cli import ROOT, wait_until
from tests.support.ports import free_port, is_listening
from tests.support.postgres import USER
from tests.support.site import page

LONG = "/" + "".join(
    f"{n * 7919 % 10007:x}" for n in range(900)
)  # PostgreSQL would compress a repeated letter
PGBOUNCER = shutil.which("pgbouncer", path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"]))


def crawl_and_read(cli, serve, store):
    site = serve({LONG: page("/ü", f"http://{LONG[1:]}.test/", title="Grüße"), "/%C3%BC": page()})
    cli.crawl(site.origin + LONG, store=store, external="yes")
    pages = cli.pages(site, "--store", store)
    assert (pages[LONG]["title"], sorted(row["outcome"] for row in pages.values())) == (
        "Grüße",
        ["network_error", "ok", "ok"],
    )


def read_ahead_of_a_commit(store):
    """As in a second run, whose queries for the last run's pages may still wait when a commit begins."""
    from webcrawl.store.postgres import PostgreSQL

    with closing(PostgreSQL(store)) as db:
        db.enter(db.crawls()[0], write=True)
        rows = db.later("SELECT count(*) FROM versions")
        with db.writing():
            return rows()


def test_a_sql_ascii_database_takes_long_urls_and_hosts(cli, serve, cluster):
    with pytest.importorskip("psycopg").connect(cluster.url(), autocommit=True) as connection:
        connection.execute("CREATE DATABASE ascii TEMPLATE template0 ENCODING SQL_ASCII")
    crawl_and_read(cli, serve, cluster.url("ascii"))


@pytest.mark.skipif(not PGBOUNCER, reason="install Debian's pgbouncer")
def test_pgbouncer_in_transaction_mode(cli, serve, cluster):
    port, database = free_port(), cluster.new_database().rpartition("/")[2]
    (config := cli.folder / "pgbouncer.ini").write_text(
        f"[databases]\n{database} = host=127.0.0.1 port={cluster.port} user={USER} password={cluster.password}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\nserver_reset_query_always = 1\n"  # so that nothing survives in a session
    )
    with subprocess.Popen([PGBOUNCER, "-q", *["-u", "postgres"] * (os.geteuid() == 0), config]) as bouncer:
        try:
            wait_until(lambda: is_listening(port))
            crawl_and_read(cli, serve, store := f"postgresql://{USER}@127.0.0.1:{port}/{database}")
            assert read_ahead_of_a_commit(store) == [(2,)]
        finally:
            bouncer.terminate()


def test_a_finished_crawl_is_read_from_a_read_only_mount(cli, serve):
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("it needs a mount namespace")
    cli.crawl(serve({"/": page("/a")}).url)
    script = f"mount --bind -o ro crawls crawls && {sys.executable} -m webcrawl export links -"
    output = subprocess.check_output(["unshare", "-rm", "sh", "-c", script], cwd=cli.folder, env=cli.env)
    assert len(output.splitlines()) == 1


def test_no_statement_needs_a_newer_sqlite_than_3_34():
    files = (path for path in (ROOT / "webcrawl/store").glob("*.py") if path.stem != "leases")  # PostgreSQL's
    source = "".join(path.read_text() for path in files)
    assert [
        word for word in ("RETURNING", "DROP COLUMN", "MATERIALIZED", "STRICT", "->>") if word in source
    ] == []


def test_a_crawl_looks_up_its_urls_and_does_not_read_all_the_others(cli, serve, cluster):
    site, url = serve({"/": page(*(f"/{n}" for n in range(30)))}), cluster.new_database()
    cli.crawl(site.url, store=url)
    with pytest.importorskip("psycopg").connect(url, autocommit=True) as connection:
        (table,) = connection.execute(
            "SELECT relid::regclass FROM pg_stat_user_tables WHERE relname = 'urls'"
        ).fetchone()
        connection.execute(
            f"INSERT INTO {table} SELECT -n, 'http://other.test/' || n FROM generate_series(1, 50000) n"
        )
        cli.crawl(site.url, store=url)
        others = "SELECT count(*) FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND datname = current_database()"
        wait_until(lambda: connection.execute(others).fetchone() == (0,))  # a backend reports as it ends
        read = (
            f"SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relid = '{table}'::regclass"
        )
        assert 30 < connection.execute(read).fetchone()[0] < 5000
