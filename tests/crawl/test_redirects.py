from itertools import count

import pytest

from tests.support.cases import behind_cookie
from tests.support.crawled import Crawled
from tests.support.site import Reply, page, plain, redirect

pytestmark = pytest.mark.xdist_group("redirects")

STATUSES = [301, 302, 303, 307, 308]


@pytest.fixture(scope="module")
def outside(serve_shared):
    return serve_shared({"/": page()})


@pytest.fixture(scope="module")
def crawled(new_cli, serve_shared, outside):
    visitors = count()
    entrances = {f"/{status}": redirect("/common", status) for status in STATUSES} | {
        "/old": redirect("new/place"),
        "/away": redirect(outside.url),
        "/to-private": redirect("/private"),
        "/to-denied": redirect("/denied"),
        "/to-nothing": redirect("/nothing"),
        "/spelt?b=1&a=2": redirect("/spelt?a=2&b=1"),
        "/ping": redirect("/pong"),
        "/self": redirect("/self"),
        "/members": behind_cookie("seen=1", page("/inside"), redirect("/consent")),
        "/never-enough": lambda hit: redirect("/never-enough", Set_Cookie=f"visitor={next(visitors)}"),
        "/raw": redirect("/café au lait"),
        "/no-location": Reply(status=302),
        "/bad-location": redirect("http://[broken"),
        "/to-mail": redirect("mailto:a@mail.invalid"),
    }
    others = {
        "/robots.txt": plain("User-agent: *\nDisallow: /private\n"),
        "/": page(*entrances),
        "/new/place": page("sibling"),
        "/spelt?a=2&b=1": page("/behind-spelling"),
        "/pong": redirect("/ping"),
        "/consent": redirect("/members", Set_Cookie="seen=1; Path=/"),
        "/common": page(),
        "/caf%C3%A9%20au%20lait": page(),
    }
    return Crawled(new_cli(), serve_shared(entrances | others), deny="/denied", DEPTH_LIMIT=1)


def test_every_redirect_status_is_an_edge_and_their_common_target_is_fetched_once(crawled):
    assert [crawled.links[f"/{status}", "/common"]["kind"] for status in STATUSES] == ["redirect"] * 5
    assert [crawled.pages[f"/{status}"]["status"] for status in STATUSES] == STATUSES
    assert crawled.site.targets.count("/common") == 1


def test_a_redirect_at_the_depth_limit_is_still_followed(crawled):
    assert (crawled.outcome("/new/place"), crawled.pages["/new/place"]["depth"]) == ("ok", 1)


def test_links_are_credited_to_the_url_that_served_them(crawled):
    assert crawled.targets_of("/old") == {"/new/place"}
    assert crawled.targets_of("/new/place") == {"/new/sibling"}


def test_a_target_passes_the_same_rules_as_a_link(crawled, outside):
    assert list(map(crawled.outcome, [outside.url, "/private", "/denied"])) == [
        "off_site",
        "robots",
        "excluded",
    ]
    assert not outside.log
    assert not {"/private", "/denied"} & set(crawled.site.targets)


def test_a_redirect_to_a_missing_page_is_not_itself_the_broken_one(crawled):
    assert list(map(crawled.outcome, ["/to-nothing", "/nothing"])) == ["redirect", "http_error"]


def test_a_redirect_to_the_same_canonical_url_is_followed_and_is_no_edge(crawled):
    assert crawled.outcome("/spelt?a=2&b=1") == "ok"
    assert crawled.targets_of("/spelt?a=2&b=1") == {"/behind-spelling"}


def test_the_members_of_a_loop_end_as_redirects_and_are_asked_once(crawled):
    for path in ("/ping", "/pong", "/self"):
        assert (crawled.outcome(path), crawled.site.targets.count(path)) == ("redirect", 1)


def test_a_url_whose_chain_set_a_cookie_is_tried_once_more_and_its_last_answer_counts(crawled):
    assert (crawled.outcome("/members"), crawled.site.targets.count("/members")) == ("ok", 2)
    assert "/inside" in crawled.targets_of("/members")
    assert (crawled.outcome("/never-enough"), crawled.site.targets.count("/never-enough")) == ("redirect", 2)


def test_a_location_in_raw_utf8_is_spelt_as_a_browser_would(crawled):
    assert crawled.outcome("/caf%C3%A9%20au%20lait") == "ok"


@pytest.mark.parametrize("path", ["/no-location", "/bad-location", "/to-mail"])
def test_a_redirect_that_leads_to_no_web_page_is_a_result_without_an_edge(crawled, path):
    assert crawled.pages[path]["status"] == 302
    assert not crawled.targets_of(path)
