import pytest

from tests.support.crawled import Crawled, assert_says
from tests.support.network import StubNetwork, by_host, requested
from tests.support.site import Reply, page, redirect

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


def test_a_late_redirect_that_widens_the_scope_mends_what_was_written(cli, serve):
    third = serve({"/": page(), "/a": page()})
    first, second = (
        serve({"/": page(third.url + "a")}),
        serve({"/": Reply(status=301, headers={"Location": third.url}, delay=1)}),
    )
    (cli.folder / "starts.txt").write_text(f"{first.url}\n{second.url}\n")
    cli.crawl(None, "-O", "edges.csv", "-O", "edges.jsonl", start_file="starts.txt")
    for name in ("edges.jsonl", cli.crawl_folder / "links.jsonl"):
        assert [row["internal"] for row in cli.rows(name)] == [True, True]
    assert (cli.folder / "edges.csv").read_text().count(",True,") == 2


def test_the_scope_follows_an_instant_refresh_and_covers_the_folder_that_it_leads_into(cli, serve):
    stub = page(head='<meta http-equiv="refresh" content="0; url=http://new.test/en/docs/intro">')
    docs = {"/en/docs/intro": page("setup", "/en/pricing"), "/en/docs/setup": page()}
    StubNetwork(cli, site := serve(by_host({"old.test": {"/docs/": stub}, "new.test": docs})))
    done = cli.crawl("http://old.test/docs/", scope="path", DOWNLOAD_DELAY=0)
    assert requested(site) == ["new.test/en/docs/intro", "new.test/en/docs/setup", "old.test/docs/"]
    assert_says(done, "another host", "http://new.test/en/docs/intro")


def test_a_start_that_leads_to_another_hosts_sign_in_form_fails(cli, serve):
    sso = serve({"/login?service=site": page("/help", text="<form><input type=password name=p></form>")})
    done = cli.crawl(serve({"/": redirect(sso.url + "login?service=site")}).url, status=1)
    assert_says(done, "sign-in form", "docs/map.md")
    assert sso.targets == ["/login?service=site"]
