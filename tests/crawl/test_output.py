"""What a crawl with no options writes: the edge rows, standard output, the summary and the exports."""

import csv
import json
import re

import pytest

from tests.support.crawled import Crawled
from tests.support.site import Reply, page, plain, redirect

pytestmark = pytest.mark.xdist_group("output")

HOME = """
<a href="/about">  About
   us </a>
<map><area href="/mapped" alt="A map"></map>
<iframe src="/framed"></iframe>
<a href="/twice" rel="nofollow">First</a> <a href="/twice#again">Second</a>
<a href="/flagged" rel="nofollow">One</a> <a href="/flagged" rel="noopener NoFollow">Two</a>
<a href="http://elsewhere.invalid/x">Away</a> <a href="/paper.pdf">Paper</a> <a href="/gone">Gone</a>
<a href="/moved">Moved</a> <a href="/secret">Secret</a> <a href="/zebra">Zebra</a> <img src="/logo.png">
<a href="mailto:a@mail.invalid">x</a> <a href="javascript:go()">x</a> <a href="ftp://files.invalid/">x</a>
<a href="">x</a> <a href="#part">x</a> <a name="no-href">x</a>
"""
ROUTES = {
    "/robots.txt": plain("User-agent: *\nDisallow: /secret\n"),
    "/": page(text=HOME, title="Home"),
    "/about": page("/shared", "/", title="About", delay=0.1),
    "/zebra": page("/shared"),
    "/shared": page("/three"),
    "/three": page("/four", "/four-too"),
    "/mapped": page(head='<meta http-equiv="refresh" content="5; url=/refreshed">'),
    "/framed": page(),
    "/refreshed": page(),
    "/twice": page(),
    "/flagged": page(),
    "/moved": redirect("/moved-again", 301),
    "/moved-again": redirect("/landed"),
    "/landed": page(),
    "/paper.pdf": Reply(b"%PDF-1.7", headers={"Content-Type": "application/pdf"}),
}


@pytest.fixture(scope="module")
def crawled(new_cli, serve_shared):
    return Crawled(new_cli(), serve_shared(ROUTES))


def test_an_edge_row_has_exactly_the_documented_fields(crawled):
    home, about = crawled.site.url, crawled.site.origin + "/about"
    assert list(crawled.links["/", "/about"].items()) == [
        ("from", home),
        ("to", about),
        ("kind", "link"),
        ("text", "About us"),
        ("internal", True),
        ("nofollow", False),
        ("link", f"LINK: {home} ==> {about}"),
    ]


def test_web_links_are_edges_wherever_they_lead_and_nothing_else_is(crawled):
    assert crawled.targets_of("/") == {
        *("/about", "/mapped", "/framed", "/twice", "/flagged", "/paper.pdf", "/gone", "/moved"),
        *("/secret", "/zebra", "http://elsewhere.invalid/x"),
    }
    assert crawled.targets_of("/three") == {"/four", "/four-too"}
    assert crawled.links["/", "http://elsewhere.invalid/x"]["internal"] is False


def test_each_edge_has_its_kind(crawled):
    pairs = [("/", "/mapped"), ("/", "/framed"), ("/mapped", "/refreshed"), ("/moved", "/moved-again")]
    assert [crawled.links[pair]["kind"] for pair in pairs] == ["link", "frame", "refresh", "redirect"]


def test_frames_and_refreshes_cost_a_click_and_redirects_none(crawled):
    assert [crawled.pages[path]["depth"] for path in ("/framed", "/refreshed", "/landed")] == [1, 2, 1]


def test_a_repeated_target_keeps_its_first_text_and_is_nofollow_only_if_it_always_is(crawled):
    rows = [crawled.links["/", path] for path in ("/twice", "/flagged")]
    assert [(row["text"], row["nofollow"]) for row in rows] == [("First", False), ("One", True)]


def test_nothing_is_requested_twice_or_guessed_and_nofollow_links_are_followed(crawled):
    assert sorted(hit.target for hit in crawled.site.log) == sorted([*ROUTES, "/gone"])


def test_standard_output_holds_the_link_lines_and_nothing_else(crawled):
    assert sorted(crawled.done.stdout.splitlines()) == sorted(row["link"] for row in crawled.links.values())


def test_the_summary_gives_counts_what_was_left_out_and_where_the_files_are(crawled):
    summary = crawled.done.stderr
    assert re.search(r"\b\d+ pages", summary)
    assert f"{len(crawled.links)} links" in summary
    assert "1 broken" in summary
    assert "2 URLs lie beyond depth 3: -s DEPTH_LIMIT=4" in summary
    assert f"crawls/{crawled.cli.crawl_folder.name}" in summary
    assert "\x1b" not in summary
    assert len(summary.splitlines()) <= 12


def test_export_pages_has_a_row_for_every_url_met(crawled):
    assert set(crawled.pages) == {url for pair in crawled.links for url in pair}
    urls = ["/", "/moved", "/gone", "/secret", "/four", "http://elsewhere.invalid/x"]
    assert [(crawled.outcome(url), crawled.pages[url]["status"]) for url in urls] == [
        ("ok", 200),
        ("redirect", 301),
        ("http_error", 404),
        ("robots", None),
        ("too_deep", None),
        ("off_site", None),
    ]


def test_a_page_row_describes_the_page(crawled):
    about = crawled.pages["/about"]
    assert (about["title"], about["inlinks"], about["outlinks"]) == ("About", 1, 2)
    assert crawled.pages["/paper.pdf"]["content_type"] == "application/pdf"
    assert crawled.pages["/moved"]["final_url"] == crawled.site.origin + "/landed"
    assert sum(row["pagerank"] or 0 for row in crawled.pages.values()) > 0


def test_the_parent_is_the_smallest_of_the_shallowest_though_it_answered_last(crawled):
    assert crawled.pages["/shared"]["parent"] == crawled.site.origin + "/about"
    assert not crawled.pages["/"]["parent"]


def test_export_links_adds_the_targets_status_and_can_resolve_redirects(crawled):
    crawled.cli("export", "links", "links.csv", "--resolve-redirects")
    with (crawled.cli.folder / "links.csv").open(newline="", encoding="utf-8-sig") as file:
        rows = {row["text"]: row for row in csv.DictReader(file)}
    assert (rows["Moved"]["to"], rows["Moved"]["to_status"]) == (crawled.site.origin + "/landed", "200")
    assert rows["Gone"]["to_status"] == "404"
    assert rows["Gone"]["depth"].isdecimal()


def test_export_links_to_txt_gives_the_sorted_link_lines(crawled):
    crawled.cli("export", "links", "links.txt")
    rows = sorted(crawled.links.values(), key=lambda row: (row["from"], row["to"]))
    assert (crawled.cli.folder / "links.txt").read_text().splitlines() == [row["link"] for row in rows]


def test_two_crawls_export_the_same_bytes_whatever_order_pages_came_in(cli, serve):
    paths = [f"/p{number}" for number in range(8)]
    site = serve({"/": page(*paths)})
    for order in (paths, paths[::-1]):
        site.routes |= {path: page(f"/to{path}", "/", delay=0.02 * i) for i, path in enumerate(order)}
        cli.crawl(site.url)
    first, second = (cli("export", "links", "-", "--run", run).stdout for run in (1, 2))
    assert first == second
    assert len([json.loads(line) for line in first.splitlines()]) == 24


def test_a_link_beats_an_asset_with_the_same_target(cli, serve):
    site = serve(
        {"/": page(text='<img src="/both.png"><a href="/both.png">Full size</a><img src="/one.png">')}
    )
    links = Crawled(cli, site, assets="yes").links
    assert {pair: row["kind"] for pair, row in links.items()} == {
        ("/", "/both.png"): "link",
        ("/", "/one.png"): "asset",
    }
