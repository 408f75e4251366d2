"""Which URLs are one page, as the server and the output see it."""

import pytest

from tests.support.crawled import Crawled
from tests.support.site import page, redirect

pytestmark = pytest.mark.xdist_group("canonical")

# The canonical form, and its spellings in the order of the page.
SAME = {
    "/fragment": ["/fragment#one", "/fragment#two"],
    "/empty": ["/empty?", "/empty"],
    "/~user/A": ["/%7euser/%41", "/~user/A"],
    "/caf%C3%A9": ["/caf%c3%a9", "/café"],
    "/sorted?a=1&b=2": ["/sorted?b=2&a=1", "/sorted?a=1&b=2"],
    "/tracked?id=7": ["/tracked?id=7", "/tracked?utm_source=mail&id=7", "/tracked?id=7&gclid=x&fbclid=y"],
}
APART = ["/a", "/a/", "/A", "/a%2Fb", "/a/b", "/q?x=1&x=2", "/q?x=2&x=1", "/q?s=a+b", "/q?s=a%20b"]
APART += ["/q?id=1", "/q?page=2", "/q?ref=main", "/q?sid=4", "/q"]


def site_of(serve, *hrefs):
    return serve(lambda hit: page(*hrefs) if hit.target == "/" else page())


@pytest.fixture(scope="module")
def crawled(new_cli, serve_shared):
    hrefs = [*(href for spellings in SAME.values() for href in spellings), *APART]
    return Crawled(new_cli(), site_of(serve_shared, *hrefs))


def test_the_output_shows_each_page_once_in_canonical_form(crawled):
    assert crawled.targets_of("/") == {*SAME, *APART}
    assert len(crawled.site.targets) == 1 + len(SAME) + len(APART)


def test_a_page_is_requested_as_it_was_first_spelt(crawled):
    assert {"/%7euser/%41", "/caf%c3%a9", "/sorted?b=2&a=1", *APART} <= set(crawled.site.targets)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"drop_params": "sort,view", "keep_params": "utm_source"}, {"/l?id=1", "/l?id=2&utm_source=x"}),
        ({"drop_params": "*"}, {"/l"}),
    ],
)
def test_options_adjust_which_parameters_count(cli, serve, options, expected):
    site = site_of(serve, "/l?id=1&sort=up", "/l?view=grid&id=1", "/l?id=2&utm_source=x")
    assert Crawled(cli, site, **options).targets_of("/") == expected
    assert len(site.targets) == 1 + len(expected)


def test_an_empty_query_is_requested_as_a_browser_does(cli, serve):
    site = serve({"/": page("/only?", "/a"), "/only?": page(), "/a": redirect("/a?"), "/a?": page()})
    cli.crawl(site.url)
    assert sorted(site.targets) == ["/", "/a", "/a?", "/only?"]
    assert cli.outcomes(site) == dict.fromkeys(("/", "/a", "/only"), "ok")
