import pytest

from tests.support.crawled import Crawled
from tests.support.network import StubNetwork, by_host, requested
from tests.support.site import page, redirect

START = "shop.co.uk/docs/start.html"
IN_PATH = [START, "shop.co.uk/docs/deep/page"]
IN_HOST = [*IN_PATH, "shop.co.uk/docs-old/", "shop.co.uk/", "www.shop.co.uk/www"]
IN_DOMAIN = [*IN_HOST, "blog.shop.co.uk/", "a.b.shop.co.uk/"]
ANYWHERE = [*IN_DOMAIN, "rival.co.uk/", "myshop.co.uk/", "shop.co.uk.rival.test/"]


def crawl_web(cli, serve, routes, start, **options):
    site = serve(routes)
    network = StubNetwork(cli, site)
    return Crawled(cli, site, start=start, DOWNLOAD_DELAY=0, **options), network


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"scope": "path"}, IN_PATH),
        ({}, IN_HOST),
        ({"scope": "domain"}, IN_DOMAIN),
        ({"scope": "any"}, ANYWHERE),
    ],
    ids=["path", "host by default", "domain", "any"],
)
def test_only_hosts_and_pages_in_scope_are_contacted(cli, serve, options, expected):
    # A cookie is what makes stock Scrapy download the public suffix list.
    everything = page(*(f"http://{url}" for url in ANYWHERE))
    everything.headers["Set-Cookie"] = "visitor=1; Domain=shop.co.uk"
    crawled, network = crawl_web(cli, serve, lambda hit: everything, f"http://{START}", **options)

    assert requested(crawled.site) == sorted(expected)
    assert network.lookups == {url.partition("/")[0] for url in expected}
    assert crawled.targets_of(f"http://{START}") == {f"http://{url}" for url in ANYWHERE}


def test_the_host_scope_covers_https_and_where_the_start_lands_but_not_other_ports(cli, serve):
    hrefs = ["/next", "http://old.test/still", "https://new.test/", "http://new.test:8080/", "/out"]
    hosts = {
        "old.test": {"/": redirect("http://new.test/home"), "/still": page()},
        "new.test": {"/home": page(*hrefs), "/next": page(), "/out": redirect("http://third.test/")},
    }
    crawled, network = crawl_web(cli, serve, by_host(hosts), "http://old.test/", RETRY_TIMES=0)

    assert sorted(set(requested(crawled.site))) == [  # https fails, so a good page is asked for again
        *("new.test/home", "new.test/next", "new.test/out", "old.test/", "old.test/still")
    ]
    assert {port for _, port in network.connections} == {80, 443}
    assert crawled.outcome("http://new.test:8080/") == crawled.outcome("http://third.test/") == "off_site"
    assert crawled.links["http://new.test/home", "http://new.test/next"]["internal"]


def test_allow_and_deny_narrow_the_scope_and_their_links_stay_edges(cli, serve):
    outside = serve({})
    hrefs = ["/docs/a", "/docs/drafts/b", "/blog/c", outside.origin + "/docs/d"]
    site = serve(lambda hit: page(*hrefs))
    crawled = Crawled(cli, site, allow="/docs/", deny="drafts")

    assert site.targets == ["/", "/docs/a"]
    assert not outside.log
    assert list(map(crawled.outcome, hrefs)) == ["ok", "excluded", "excluded", "off_site"]
    assert crawled.targets_of("/") == set(hrefs)


def test_every_url_of_a_start_file_is_at_depth_0_and_a_dead_one_stops_no_other(cli, serve):
    second = serve({"/in": page("/more"), "/more": page()})
    first = serve({"/": page(second.origin + "/in")})
    starts = [first.url, second.origin + "/in", first.origin + "/missing", first.url + "#again"]
    crawled = Crawled(cli, None, start=starts)

    assert (sorted(first.targets), second.targets) == (["/", "/missing"], ["/in", "/more"])
    assert [crawled.pages[url]["depth"] for url in starts[:3]] == [0, 0, 0]
