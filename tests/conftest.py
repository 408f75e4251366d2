import os

import pytest
from hypothesis import settings

from tests.support.cli import Cli
from tests.support.site import Site

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("seeded")


def sites():
    started = []

    def start(routes, **options):
        started.append(Site(routes, **options))
        return started[-1]

    yield start
    for site in started:
        site.stop()


serve = pytest.fixture(sites, name="serve")
serve_shared = pytest.fixture(sites, name="serve_shared", scope="module")


@pytest.fixture
def cli(tmp_path):
    cli = Cli(tmp_path / "work")
    yield cli
    cli.stop_all()


@pytest.fixture
def other_cli(tmp_path):
    """A second folder, for a crawl to compare with."""
    cli = Cli(tmp_path / "other")
    yield cli
    cli.stop_all()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"CI may skip nothing: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def cluster():
    from tests.support.postgres import binaries, postgres  # which Windows cannot import

    pytest.importorskip("psycopg", reason="install the postgresql extra")
    if not binaries():
        pytest.skip("install Debian's postgresql")
    with postgres() as cluster:
        yield cluster


def pytest_collection_modifyitems(items):
    """The long tests go first, or one worker would still be at them when the others are done."""
    items.sort(key=lambda item: not item.get_closest_marker("long"))
