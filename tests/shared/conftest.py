import pytest

from tests.support.postgres import binaries, postgres


@pytest.fixture(scope="session")
def cluster():
    pytest.importorskip("psycopg", reason="install the postgresql extra")
    if not binaries():
        pytest.skip("install Debian's postgresql")
    with postgres() as cluster:
        yield cluster
