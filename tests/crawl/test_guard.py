"""A crawl that starts in public never reaches a private address. The stub keeps all of it on one server."""

import pytest

from tests.support.crawled import Crawled
from tests.support.network import PUBLIC, StubNetwork, by_host, hits_on, requested
from tests.support.site import Reply, page, redirect

pytestmark = pytest.mark.xdist_group("guard")

NAMES = {
    "loopback.test": [["127.0.0.1"]],
    "intranet.test": [["10.20.30.40"]],
    "link-local.test": [["169.254.77.7"]],
    "six.test": [["fd12:3456::7"]],
    "mapped.test": [["::ffff:192.168.77.7"]],
    "behind-redirect.test": [["172.16.77.7"]],
    "behind-robots.test": [["10.20.30.41"]],
    "mixed.test": [["10.20.30.42", PUBLIC]],
    "rebinding.test": [[PUBLIC], ["10.20.30.43"]],
}
LITERAL = [
    "http://127.0.0.1/",
    "http://192.168.77.7/",
    "http://[::1]/",
    "http://localhost/",
    "http://a.localhost/",
]
NAMED = [f"http://{name}.test/" for name in ("loopback", "intranet", "link-local", "six", "mapped")]


@pytest.fixture(scope="module")
def guarded(new_cli, serve_shared):
    tricks = [
        "/leave",
        "http://robots.test/",
        "http://mixed.test/",
        "http://rebinding.test/",
        "http://0x7f.1/hex",
    ]
    hosts = {
        "start.test": {
            "/": page(*LITERAL, *NAMED, *tricks, "http://neighbour.test/"),
            "/leave": redirect("http://behind-redirect.test/"),
        },
        "neighbour.test": {"/": page()},
        "robots.test": {"/robots.txt": redirect("http://behind-robots.test/robots.txt")},
        # It closes its connection, so the page needs a second one.
        "rebinding.test": {"/robots.txt": Reply(iter([b""]), 404)},
    }
    cli, site = new_cli(), serve_shared(by_host(hosts))
    network = StubNetwork(cli, site, NAMES)
    return Crawled(
        cli, site, start="http://start.test/", scope="any", DOWNLOAD_DELAY=0, RETRY_TIMES=0
    ), network


def test_no_link_redirect_or_changing_name_gets_a_connection_to_a_private_address(guarded):
    crawled, network = guarded
    assert network.connections == {(PUBLIC, 80)}
    assert crawled.outcome("http://neighbour.test/") == "ok"


@pytest.mark.parametrize("url", [*LITERAL, *NAMED, "http://behind-redirect.test/", "http://127.0.0.1/hex"])
def test_a_private_target_is_recorded_as_excluded(guarded, url):
    row = guarded[0].pages[url]
    assert (row["outcome"], row["detail"]) == ("excluded", "private address")


def test_a_crawl_that_starts_on_a_private_address_may_stay_there(cli, serve):
    site = serve(lambda hit: page("http://behind-redirect.test/"))
    network = StubNetwork(cli, site, NAMES)
    cli.crawl("http://intranet.test/", scope="any", DOWNLOAD_DELAY=0)
    assert network.connections == {("10.20.30.40", 80), ("172.16.77.7", 80)}


def test_a_proxy_on_loopback_is_used_but_not_asked_for_literal_private_addresses(cli, serve):
    proxy = serve(by_host({"start.test": {"/": page(*LITERAL, "http://neighbour.test/")}}))
    network = StubNetwork(cli, proxy)
    cli.crawl("http://start.test/", scope="any", DOWNLOAD_DELAY=0, env={"http_proxy": proxy.origin})

    assert network.connections == {("127.0.0.1", proxy.port)}
    assert requested(proxy) == ["neighbour.test/", "start.test/"]
    assert len(hits_on(proxy, "start.test")) + len(hits_on(proxy, "neighbour.test")) == len(proxy.log)
