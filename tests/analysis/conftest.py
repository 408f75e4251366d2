"""Crawls that several tests read. Each is made once, by the real command."""

import pytest

from tests.analysis.finished import Finished
from tests.analysis.sites import faulty_site, other_site, shop
from tests.support.cli import Cli
from tests.support.site import Site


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
