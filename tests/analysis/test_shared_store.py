import pytest

from tests.analysis.sites import shop
from tests.support.postgres import binaries, postgres

pytestmark = [
    pytest.mark.xdist_group("analysis"),
    pytest.mark.skipif(not binaries(), reason="install Debian's postgresql"),
]


def test_a_shared_store_reads_the_same_as_a_folder(cli, serve, edited):
    def same(*args, status):
        shared = cli(*args, "--store", store, status=status).stdout
        return shared.replace(site.origin, edited.site.origin) == edited.cli(*args, status=status).stdout

    site = serve(shop())
    with postgres() as cluster:
        store = cluster.new_database()
        cli.crawl(site.url, store=store)
        site.routes = shop(edited=True)
        cli.crawl(site.url, store=store)

        assert same("diff", "--run", "2", status=4)
        assert "Dropped 1 run" in cli("runs", "--keep", "1", "--store", store, "--crawl", site.url).stderr
        assert same("export", "links", "-", "--run", "2", status=0)
