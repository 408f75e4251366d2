"""Module-wide servers and folders. A launch costs a second, so tests share a crawl where they can."""

import pytest

from tests.support.cli import Cli
from tests.support.site import Site


@pytest.fixture(scope="module")
def serve_shared():
    sites = []

    def start(routes, **options):
        sites.append(Site(routes, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


@pytest.fixture(scope="module")
def new_cli(tmp_path_factory):
    clis = []

    def make():
        clis.append(Cli(tmp_path_factory.mktemp("shared") / "work"))
        return clis[-1]

    yield make
    for cli in clis:
        cli.stop_all()
