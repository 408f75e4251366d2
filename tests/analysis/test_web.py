"""A web of sites: crawled, folded, compared and drawn."""

import csv
import math
import shutil
from collections import Counter, defaultdict
from itertools import combinations
from urllib.parse import urlsplit
from xml.etree import ElementTree

import networkx as nx
import pytest

import webcrawl
from tests.analysis.browser import chromium, expect, needs_chromium, opened, written
from tests.support.cli import Cli
from tests.support.crawled import assert_says
from tests.support.network import StubNetwork, by_host, requested
from tests.support.site import Site, page, redirect
from tests.support.webs import DEAD, SHORTENER, PlantedWeb

pytestmark = pytest.mark.xdist_group("web")
WEB = PlantedWeb()
AT_ONCE = {"DEPTH_LIMIT": 0, "DOWNLOAD_DELAY": 0}


def site_of(url):
    return urlsplit(url).hostname.removeprefix("www.")


def dots_of(picture):
    """The colour, centre and radius of each."""
    circles = picture.findall("{http://www.w3.org/2000/svg}circle")
    return [(c.get("fill"), (float(c.get("cx")), float(c.get("cy"))), float(c.get("r"))) for c in circles]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    cli, server = Cli(tmp_path_factory.mktemp("web") / "work"), Site(WEB)
    StubNetwork(cli, server, {DEAD: [[]]})
    try:
        cli.crawl(f"http://{WEB.hosts[0]}/", scope="any", **AT_ONCE)
    finally:
        server.stop()
    cli.requested = requested(server)
    return cli


def test_a_host_and_its_www_name_are_one_and_the_shortener_is_none(planted):
    sites = {row["site"]: row for row in planted.export("sites")}
    assert set(sites) == {*WEB.hosts, DEAD}
    assert {sites[host]["pages"] for host in WEB.hosts} == {len(WEB.paths)}
    assert [sites[host]["answered"] for host in (WEB.hosts[0], DEAD)] == [True, False]
    asked = {address for address in planted.requested if SHORTENER not in address}
    assert len({address.removeprefix("www.") for address in asked}) == len(asked)


def test_the_communities_are_the_planted_ones_and_their_hubs_rank_first(planted):
    rows = [row for row in planted.export("sites") if row["site"] != DEAD]
    assert len({(row["community"], WEB.communities[row["site"]]) for row in rows}) == 4
    assert len({row["community"] for row in rows}) == 4
    assert {row["site"] for row in rows[:4]} == set(WEB.hosts[:4])


def test_the_weights_are_the_pages_that_link(planted):
    linking = defaultdict(set)
    for row in planted.export("links", "--resolve-redirects"):
        if row["kind"] == "link" and site_of(row["from"]) != site_of(row["to"]):
            linking[site_of(row["from"]), site_of(row["to"])].add(row["from"])
    counted = {pair: len(pages) for pair, pages in linking.items()}
    planted("export", "graph", "web.csv", "--by", "host")
    rows = csv.DictReader((planted.folder / "web.csv").read_text().splitlines())
    assert {(row["source"], row["target"]): int(row["weight"]) for row in rows} == counted
    run = webcrawl.load(planted.crawl_folder)
    assert {(row["from"], row["to"]): row["weight"] for row in run.sql("FROM site_links")} == counted
    assert list(run.sites()) == run.sql("FROM sites") == planted.export("sites")


@pytest.mark.parametrize(("name", "read"), [("web.graphml", nx.read_graphml), ("web.gexf", nx.read_gexf)])
def test_gephis_formats_load_in_networkx_and_have_its_ranks(planted, name, read):
    planted("export", "graph", name, "--by", "host")
    graph = read(planted.folder / name)
    expected = dict(zip(("hub", "authority"), nx.hits(graph, tol=1e-12, max_iter=9999), strict=True))
    expected["pagerank"] = nx.pagerank(graph, tol=1e-12, max_iter=999)
    expected["hops"] = nx.shortest_path_length(graph, WEB.hosts[0])
    expected["sites_in"] = dict(graph.in_degree)
    for key, scores in expected.items():
        assert dict(graph.nodes(data=key)) == pytest.approx(scores, abs=1e-6)


def test_two_exports_are_equal(planted):
    def export():
        shutil.rmtree(planted.crawl_folder / "tables", ignore_errors=True)
        return [planted("export", "graph", f"-:{kind}", "--by", "host").stdout for kind in ("gexf", "dot")]

    first = export()
    assert first == export()
    assert "viz:position" in first[0]
    assert 'pos="' in first[1]


def test_each_site_has_its_own_menu(planted):
    in_menus = [
        row for url, row in planted.pages().items() if url.endswith("/post/1") and row["status"] == 200
    ]
    assert sum(row["content_pagerank"] for row in in_menus) < 0.8 * sum(row["pagerank"] for row in in_menus)


def test_the_picture_keeps_communities_and_sites_apart(planted):
    dots = dots_of(ElementTree.fromstring(planted("export", "picture", "-").stdout))
    assert sorted(Counter(colour for colour, _, _ in dots).values()) == [50] * 4
    assert all(math.dist(one[1], other[1]) > one[2] + other[2] for one, other in combinations(dots, 2))
    nearest = [sorted((math.dist(centre, other[1]), other[0]) for other in dots)[1] for _, centre, _ in dots]
    assert sum(dot[0] == colour for dot, (_, colour) in zip(dots, nearest, strict=True)) >= 190


@needs_chromium
def test_the_pictures_labels_do_not_overlap(planted):
    planted("export", "picture", "web.svg")
    with chromium() as browser, opened(browser, planted.folder / "web.svg") as tab:
        boxes = tab.eval_on_selector_all(
            ".labels text", "all => all.map(one => one.getBoundingClientRect().toJSON())"
        )
    assert len(boxes) > 30
    for a, b in combinations(boxes, 2):
        assert (
            max(
                b["left"] - a["right"], a["left"] - b["right"], b["top"] - a["bottom"], a["top"] - b["bottom"]
            )
            > -1
        )


@needs_chromium
@pytest.mark.parametrize("width", [1400, 390])
def test_the_report_opens_on_the_network_and_leads_down_to_the_pages(planted, width):
    hub = WEB.hosts[1]
    with chromium() as browser, opened(browser, written(planted), width) as tab:
        expect(tab.locator("#site")).to_contain_text("201 sites")
        expect(tab.locator("#totals div", has_text="Failures").locator("dd")).to_have_text("0")
        assert tab.evaluate("document.documentElement.scrollWidth") == width
        tab.locator("#network canvas").press("ArrowRight")
        assert tab.locator("#site-details h3").text_content() in WEB.hosts[:4]
        tab.locator("#site-search").fill(f"https://www.{hub}/about")
        tab.keyboard.press("Enter")
        assert f"site={hub}" in tab.url
        tab.reload()
        expect(tab.locator("#site-details h3")).to_have_text(hub)
        tab.locator("#site-details summary").first.press("Enter")
        expect(tab.locator("#site-details details li").first).to_contain_text(hub)
        items = tab.locator("#tree .item title").all_text_contents()
        assert len(items) == len(WEB.paths)
        assert all(hub in item for item in items)


@needs_chromium
def test_one_site_is_drawn_on_rings_and_lists_the_sites_that_it_links_to(cli, serve):
    routes = {
        "/": page("/a/1", "/a/2", "/b/1", "/b/2", "/gone", "https://other.test/x"),
        "/a/1": page("/a/3", "https://www.other.test/"),
    }
    site = serve(routes | {path: page(text=path) for path in ("/a/2", "/a/3", "/b/1", "/b/2")})
    cli.crawl(site.url)
    picture = ElementTree.fromstring(cli("export", "picture", "-").stdout)
    radii = Counter(round(math.hypot(*centre), -1) for _, centre, _ in dots_of(picture))
    assert [radii[radius] for radius in sorted(radii)] == [1, 4, 1]
    assert {"a/ (3)", "b/ (2)", "1 broken"} <= set(picture.itertext())
    with chromium() as browser, opened(browser, written(cli)) as tab:
        assert tab.locator("#table-sites tbody td").all_text_contents()[:2] == ["other.test", "2"]
        tab.click("#as-rings")
        tab.locator("#rings canvas").press("ArrowRight")
        tab.locator("#rings canvas").press("ArrowRight")
        assert "view=rings&page=/" in tab.url
        expect(tab.locator("#details")).not_to_contain_text("start URL")


def small_web(cli, serve, hosts, names=None):
    StubNetwork(cli, server := serve(by_host(hosts)), names)
    return server


def test_a_budget_and_hops_leave_out_with_a_reason(cli, serve):
    posts = [f"/{name}" for name in ("ash", "elm", "oak", "yew")]
    hosts = {
        "a.test": {"/": page("http://sho.rt/1", "http://blog.a.test/")},
        "blog.a.test": {"/": page(text="A blog")},
        "sho.rt": {"/1": redirect("http://b.test/")},
        "b.test": {"/": page(*posts, "http://c.test/")} | {post: page(text=post) for post in posts},
    }
    server = small_web(cli, serve, hosts)
    done = cli.crawl("http://a.test/", max_hops=1, max_host_pages=3, **AT_ONCE)
    assert len({address for address in requested(server) if address.startswith("b.test")}) == 3
    details = Counter(row["detail"] for row in cli.pages().values() if row["outcome"] == "excluded")
    assert details == {"max_host_pages": 2, "max_hops": 1}
    assert_says(done, "2 URLs beyond their host's budget", "1 URL beyond -a max_hops")
    rows = [
        (row["site"], row["pages"], row["hops"], row["answered"])
        for row in cli.export("sites", "--by", "domain")
    ]
    assert sorted(rows) == [("a.test", 2, 0, True), ("b.test", 3, 1, True), ("c.test", 0, 2, None)]


def test_a_site_that_refuses_us_is_no_shortener_but_a_page_that_forwards_is(cli, serve):
    hosts = {
        "a.test": {"/": page("http://news.test/", "http://news.test/ad", "http://fwd.test/1", "/%0B")},
        "news.test": {"/": page(status=403), "/ad": redirect("http://b.test/")},
        "fwd.test": {"/1": page(head='<meta http-equiv="refresh" content="0; url=http://c.test/">')},
        "b.test": {"/": page(text="One")},
        "c.test": {"/": page(text="Another")},
    }
    small_web(cli, serve, hosts)
    cli.crawl("http://a.test/", max_hops=1, **AT_ONCE)
    assert {row["site"]: row["pages"] for row in cli.export("sites")} == {
        "a.test": 1,
        "news.test": 0,
        "b.test": 1,
        "c.test": 1,
    }
    cli.crawl("http://a.test/", **AT_ONCE)
    assert "%0B" in ElementTree.fromstring(cli("export", "picture", "-").stdout).itertext()


def test_a_diff_has_one_line_for_a_site_that_came_or_died(cli, serve):
    stays = [f"/{name}" for name in "abcdefgh"]
    links = ["http://dies.test/", "http://dies.test/1", "http://dies.test/2", *stays]
    hosts = {
        "a.test": {"/": page(*links, "http://dropped.test/")} | {path: page(text=path) for path in stays},
        "dies.test": {path: page(text=path) for path in ("/", "/1", "/2")},
        "dropped.test": {"/": page(text="Dropped")},
        "new.test": {"/": page("/more"), "/more": page(text="More")},
    }
    small_web(cli, serve, hosts)
    cli.crawl("http://a.test/", scope="any", **AT_ONCE)
    hosts["a.test"]["/"] = page(*links, "http://new.test/")
    small_web(cli, serve, hosts, {"dies.test": [[]]})
    cli.crawl("http://a.test/", scope="any", **AT_ONCE)
    table = cli("diff", status=4).stdout
    assert [table.count(host) for host in ("dies.test", "new.test", "dropped.test")] == [1, 1, 1], table
    cli("diff", "--only", "site_added,site_lost", "-O", "diff.jsonl", status=4)
    rows = [(row["change"], site_of(row["url"])) for row in cli.rows("diff.jsonl")]
    assert rows == [("site_added", "new.test"), ("site_lost", "dies.test"), ("site_lost", "dropped.test")]
