"""Stores as a released version wrote them: run 1 has finished, and run 2 was stopped.

To write them again: python -m tests.support.released FORMAT CHECKOUT_OF_THAT_VERSION
"""

import re
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.cli import Cli, crawl_args
from tests.support.gate import Gate
from tests.support.network import StubNetwork
from tests.support.postgres import binaries, postgres
from tests.support.prose import article, prose
from tests.support.site import Reply, Site, plain, redirect, with_etags

FOLDERS = {number: Path(__file__).with_name(f"format_{number}") for number in (1, 2)}
START = "http://old.test/"
OPTIONS = {"corpus": "yes", "assets": "yes", "sitemap": "auto", "DEPTH_LIMIT": 2, "DOWNLOAD_DELAY": 0}
OPTIONS |= {"CONCURRENT_REQUESTS_PER_DOMAIN": 1}
ROUTES = {
    "/robots.txt": plain("User-agent: *\nDisallow: /private"),
    "/sitemap.xml": plain(f"{START}listed"),
    "/": article(
        prose(1) + "<img src=/logo.png>", "/a", "/old", "/bad", "/b?y=1&x=2", "/private", "//else.test/"
    ),
    "/listed": article(prose(2)),
    "/a": article(prose(3, 600), "/copy", "/gone"),
    "/old": redirect("/a"),
    "/bad": Reply(status=500),
    "/b?y=1&x=2": article(prose(4)),
    "/copy": article(prose(3, 600) + " Copied.", "/too-deep"),
    "/logo.png": Reply(b"PNG", headers={"Content-Type": "image/png"}),
}


def write(folder, checkout, store):
    """Returns the crawl's folder."""
    cli = Cli(Path(tempfile.mkdtemp()) / "work")
    cli.env["PYTHONPATH"] = checkout
    gate = Gate(ROUTES)
    network_site = Site(lambda hit: with_etags({hit.target: gate(hit)})(hit))
    StubNetwork(cli, network_site)
    options = OPTIONS | ({"store": store} if store else {})
    cli.crawl(START, **options)
    for what in () if store else ("links", "pages", "corpus"):
        cli("export", what, folder / f"{what}.jsonl")
    gate.reopen(7)
    gate.wait(process := cli.start(*crawl_args(START, **options)))
    process.terminate()
    cli.finish(process, status=3)
    return cli.crawl_folder


if __name__ == "__main__":
    number, checkout = int(sys.argv[1]), sys.argv[2]
    (folder := FOLDERS[number]).mkdir(exist_ok=True)
    db = sqlite3.connect(write(folder, checkout, None) / "crawl.sqlite")
    (folder / "sqlite.sql").write_text("\n".join([*db.iterdump(), f"PRAGMA user_version = {number};", ""]))
    with postgres() as cluster:
        write(folder, checkout, cluster.url())
        dump = [binaries() / "pg_dump", "--no-owner", "--inserts", cluster.url()]
        lines = subprocess.check_output(dump, text=True)
        lines = re.sub(r"'[^']*/worker-1'", "'a worker'", lines).splitlines(keepends=True)
        (folder / "postgresql.sql").write_text("".join(x for x in lines if x.strip() and x[0] not in "-\\"))
