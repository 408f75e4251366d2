import pytest

from tests.support.crawled import Crawled
from tests.support.network import StubNetwork, by_host, hits_on
from tests.support.site import HTML, Reply, page, plain, redirect

pytestmark = pytest.mark.xdist_group("robots")

NO_PRIVATE = "User-agent: *\nDisallow: /private\n"
META = '<meta name="ROBOTS" content="noindex, NoFollow">'


def host(robots):
    return {"/robots.txt": robots, "/": page("/open", "/private"), "/open": page(), "/private": page()}


HOSTS = {
    "plain.test": host(plain(NO_PRIVATE)),
    "token.test": host(plain("User-agent: *\nDisallow: /\n\nUser-agent: WebCrawl\nDisallow: /private\n")),
    "longest.test": host(plain("User-agent: *\nDisallow: /\nAllow: /$\nAllow: /o*n\n")),
    "long.test": host(plain("# padding\n" * 49_000 + NO_PRIVATE)),
    "moved.test": host(redirect("http://files.test/rules.txt", 301)),
    "files.test": {"/rules.txt": plain(NO_PRIVATE)},
    "others.test": host(plain("User-agent: Scrapy\nDisallow: /\n\nUser-agent: otherbot\nDisallow: /\n")),
    "404.test": host(plain("User-agent: *\nDisallow: /\n", 404)),
    "403.test": host(plain("Forbidden", 403)),
    "500.test": host(plain("Sorry", 500)),
    "hangs-up.test": host(Reply(raw=b"")),
    "marked.test": {
        "/": page("/meta", "/header"),
        "/meta": page("/behind-meta", head=META),
        "/header": page("/behind-header", headers=HTML | {"X-Robots-Tag": "nofollow"}),
    },
}


@pytest.fixture(scope="module")
def crawled(new_cli, serve_shared):
    names = [*(name for name in HOSTS if name != "files.test"), "unknown.test"]
    cli = new_cli()
    site = serve_shared(by_host(HOSTS | {"hub.test": {"/": page(*(f"http://{name}/" for name in names))}}))
    StubNetwork(cli, site, {"unknown.test": [[]]})
    return Crawled(cli, site, start="http://hub.test/", scope="any", DOWNLOAD_DELAY=0, RETRY_TIMES=0)


def asked(crawled, name):
    return [hit.target for hit in hits_on(crawled.site, name)]


@pytest.mark.parametrize("name", ["plain.test", "token.test", "longest.test", "long.test", "moved.test"])
def test_robots_txt_is_asked_for_first_and_once_and_is_obeyed(crawled, name):
    assert asked(crawled, name) == ["/robots.txt", "/", "/open"]
    assert crawled.outcome(f"http://{name}/private") == "robots"


@pytest.mark.parametrize("name", ["others.test", "404.test", "403.test"])
def test_rules_for_other_crawlers_and_the_body_of_a_4xx_forbid_nothing(crawled, name):
    assert sorted(asked(crawled, name)) == ["/", "/open", "/private", "/robots.txt"]


def test_a_5xx_forbids_everything(crawled):
    assert set(asked(crawled, "500.test")) == {"/robots.txt"}
    assert crawled.outcome("http://500.test/") == "robots"


def test_a_link_to_a_dead_host_is_broken_and_not_forbidden(crawled):
    assert (
        crawled.outcome("http://unknown.test/") == crawled.outcome("http://hangs-up.test/") == "network_error"
    )
    assert set(asked(crawled, "hangs-up.test")) == {"/robots.txt"}


def test_links_on_a_page_marked_nofollow_are_recorded_and_not_followed(crawled):
    assert sorted(asked(crawled, "marked.test")) == ["/", "/header", "/meta", "/robots.txt"]
    for mark in ("meta", "header"):
        assert crawled.targets_of(f"http://marked.test/{mark}") == {f"http://marked.test/behind-{mark}"}


def test_every_request_names_the_crawler(crawled):
    assert {hit.headers["User-Agent"].partition("/")[0] for hit in crawled.site.log} == {"webcrawl"}


def test_with_robotstxt_obey_off_neither_the_file_nor_the_marks_count(cli, serve):
    site = serve({"/robots.txt": plain(NO_PRIVATE), "/": page("/private", head=META)})
    cli.crawl(site.url, ROBOTSTXT_OBEY=False)
    assert [hit.target for hit in site.log] == ["/", "/private"]


def test_the_token_stays_webcrawl_under_another_user_agent(cli, serve):
    site = serve(HOSTS["token.test"])
    cli.crawl(site.url, USER_AGENT="Mozilla/5.0 (otherbot)")
    assert site.targets == ["/", "/open"]
    assert {hit.headers["User-Agent"] for hit in site.log} == {"Mozilla/5.0 (otherbot)"}
