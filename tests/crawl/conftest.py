"""Module-wide folders. A launch costs a second, so tests share a crawl where they can."""

import pytest

from tests.support.cli import Cli


@pytest.fixture(scope="module")
def new_cli(tmp_path_factory):
    clis = []

    def make():
        clis.append(Cli(tmp_path_factory.mktemp("shared") / "work"))
        return clis[-1]

    yield make
    for cli in clis:
        cli.stop_all()
