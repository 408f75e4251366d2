"""A site that also answers under its www or http name."""

from tests.support.site import page


def crawl(cli, serve, answer, *args):
    proxy = serve(answer)
    cli(
        "audit",
        "http://a.test/",
        "--delay",
        0,
        "--sitemap",
        "no",
        *args,
        env={"http_proxy": proxy.origin},
        status=None,
    )
    return sorted(hit.host + hit.target for hit in proxy.log if hit.target != "/robots.txt")


def test_a_link_to_the_alias_is_checked_and_the_crawl_goes_on_under_the_sites_own_name(cli, serve):
    routes = {
        "/": page("/a", "http://www.a.test/b"),
        "/a": page("/"),
        "/b": page("/", "/a", "/c", "/gone"),
        "/c": page(),
    }
    asked = crawl(cli, serve, lambda hit: routes.get(hit.target))
    assert asked == ["a.test/", "a.test/a", "a.test/c", "a.test/gone", "www.a.test/b", "www.a.test/gone"]
    assert cli.pages()["http://a.test/c"]["depth"] == 2
    assert "on http://www.a.test/b" in cli("audit", status=4).stdout


def test_no_page_is_lost_if_the_alias_is_a_site_of_its_own(cli, serve):
    routes = {"a.test/": page("http://www.a.test/"), "www.a.test/": page("/b"), "www.a.test/b": page("/c")}
    routes["www.a.test/c"] = page(text="last")
    assert set(crawl(cli, serve, lambda hit: routes.get(hit.host + hit.target))) >= set(routes)
    cli("audit")
