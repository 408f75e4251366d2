"""Crawls that several tests read. Each is made once, by the real command."""

import signal
import time

import pytest

from tests.analysis.finished import Finished
from tests.analysis.sites import faulty_site, other_site, shop
from tests.support.cli import Cli, crawl_args, wait_until
from tests.support.site import Site, page


@pytest.fixture(scope="session")
def faulty(tmp_path_factory):
    """A site with one of each problem, crawled with every check on. Its servers are gone afterwards."""
    cli, other = Cli(tmp_path_factory.mktemp("faulty") / "work"), Site(other_site())
    site = Site({})
    site.routes = faulty_site(site.origin, other.origin)
    try:
        cli.crawl(site.url, assets="yes", external="yes", fragments="yes", sitemap="auto", DEPTH_LIMIT=0)
    finally:
        site.stop()
        other.stop()
    return Finished(cli, site)


@pytest.fixture(scope="session")
def edited(tmp_path_factory):
    """Four runs of a shop: as it was, after edits, to depth 1 only, and with a new menu entry and an edit."""
    cli, site = Cli(tmp_path_factory.mktemp("edited") / "work"), Site(shop())
    try:
        cli.crawl(site.url)
        site.routes = shop(edited=True)
        cli.crawl(site.url)
        cli.crawl(site.url, DEPTH_LIMIT=1)
        site.routes = shop(edited=True, menu=["/sale"])
        site.routes["/help"].body = site.routes["/help"].body.replace("<body>Help", "<body>Kelp")
        cli.crawl(site.url)
    finally:
        site.stop()
    return Finished(cli, site)


@pytest.fixture(scope="session")
def doubtful(tmp_path_factory):
    """Every page but the first is edited after run 1. Run 2 asks for none, and run 3 gets Ctrl-C before them."""
    paths = ("/a", "/b", "/c")
    cli = Cli(tmp_path_factory.mktemp("doubtful") / "work")
    site = Site({"/": page(*paths)} | {path: page(text=path) for path in paths})
    try:
        cli.crawl(site.url)
        ended = int(time.time())
        wait_until(lambda: int(time.time()) > ended)  # the store keeps times in whole seconds
        site.routes |= {path: page(text=f"{path} edited", delay=60) for path in paths}
        cli.crawl(site.url, revisit="none")
        site.log.clear()
        process = cli.start(*crawl_args(site.url, drop_params="ref"))
        wait_until(lambda: len(site.targets) > 1)
        process.send_signal(signal.SIGINT)
        cli.finish(process, status=None)
    finally:
        site.stop()
        cli.stop_all()
    return Finished(cli, site)
