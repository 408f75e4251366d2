import csv
import io
import json
import os
import shutil
import subprocess
from xml.etree import ElementTree

import networkx
import pytest

# The public function needs SciPy. This is networkx's own plain version of it.
from networkx.algorithms.link_analysis.pagerank_alg import _pagerank_python as pagerank

from tests.analysis.sites import HOSTILE
from tests.support.cli import short
from webcrawl.analysis.exports.sitemap import MAX_URLS, write_sitemap
from webcrawl.output.destination import Destination

pytestmark = pytest.mark.xdist_group("analysis")

HOSTILE_PATH = "/hostile?a=1&b=2"
LOC = ".//{http://www.sitemaps.org/schemas/sitemap/0.9}loc"


@pytest.fixture(scope="module")
def pages(faulty):
    return {row["url"]: row for row in faulty.rows("export", "pages", "-")}


@pytest.fixture(scope="module")
def links(faulty):
    return {(row["from"], row["to"]): row for row in faulty.rows("export", "links", "-")}


def test_links_are_the_crawls_edges_sorted_with_status_and_depth(faulty, links):
    assert sorted(links) == faulty.cli.edges(faulty.site)
    absolute = [[url if "://" in url else faulty.site.origin + url for url in pair] for pair in links]
    assert absolute == sorted(absolute)
    row = links["/a", "/gone"]
    assert (row["text"], row["to_status"], row["depth"]) == ("Old price list", 404, 1)
    assert links["/a", "/private"]["to_status"] is None


def test_resolved_links_point_at_the_last_target_once(faulty):
    pairs = [(r["from"], r["to"]) for r in faulty.rows("export", "links", "-", "--resolve-redirects")]
    assert len(pairs) == len(set(pairs))
    assert {("/", "/new"), ("/b", "/new"), ("/", "/loop1")} <= set(pairs)
    assert not {"/old", "/moved", "/to-gone"} & {target for _, target in pairs}


@pytest.mark.parametrize(
    ("path", "depth", "parent"),
    [
        ("/", 0, None),
        ("/c", 2, "/a"),  # the smaller of two parents
        ("/new", 1, "/moved"),  # redirects cost no click
        ("/loop3", 1, "/loop1"),  # /loop2 is smaller, but is its child
        ("/e", 4, "/d"),  # the short way is through a nofollow page
        ("/private", 2, "/a"),
        ("/orphan", None, None),
    ],
)
def test_depth_and_parent(pages, path, depth, parent):
    assert (pages[path]["depth"], pages[path]["parent"]) == (depth, parent)


def test_pages_say_where_redirects_end_and_count_links(pages):
    assert [pages[path]["final_url"] for path in ("/old", "/a", "/loop1")] == ["/new", "/a", None]
    assert (pages["/gone"]["inlinks"], pages["/d"]["outlinks"]) == (4, 2)
    assert pages["/a"]["checked"].endswith("Z")
    assert (pages["/private"]["outcome"], pages["/private"]["checked"]) == ("robots", None)


def test_pagerank_equals_networkx(pages, links):
    ranked = {url for url, row in pages.items() if row["internal"] and row["status"]}
    ranked -= {"/map.xml", "/logo.png", "/lost.png"}
    graph = networkx.DiGraph((a, b) for a, b in links if a != b and {a, b} <= ranked)
    graph.add_nodes_from(ranked)
    for field in ("pagerank", "content_pagerank"):
        ours = {url: row[field] for url, row in pages.items() if row[field] is not None}
        assert ours == pytest.approx(pagerank(graph, tol=1e-12, max_iter=1000), abs=1e-6)
        graph.remove_edges_from(list(graph.in_edges("/")))  # the site's whole menu


def test_csv_has_the_same_rows_and_no_formula(faulty, links):
    rows = list(csv.DictReader(io.StringIO(faulty.cli("export", "links", "-:csv").stdout)))
    assert len(rows) == len(links)
    assert [row["text"] for row in rows if "1+1" in row["text"]] == [f"'{HOSTILE}"]


def test_text_links_go_through_a_symbolic_link_and_keep_the_files_mode(faulty, links, tmp_path):
    (real := tmp_path / "real").write_text("old")
    real.chmod(0o600)
    (tmp_path / "links.txt").symlink_to(real)
    faulty.cli("export", "links", tmp_path / "links.txt")
    assert real.read_text().splitlines() == [row["link"] for row in links.values()]
    assert real.stat().st_mode & 0o777 == 0o600
    assert sorted(path.name for path in tmp_path.iterdir()) == ["links.txt", "real"]


def test_networkx_loads_the_graphml(faulty, pages, links):
    faulty.cli("export", "graph", "site.graphml")
    graph = networkx.read_graphml(faulty.cli.folder / "site.graphml")
    graph = networkx.relabel_nodes(graph, lambda url: short(url, faulty.site))
    assert set(graph.edges) == set(links)
    node = graph.nodes[HOSTILE_PATH]
    assert (node["title"], node["depth"], node["status"]) == (HOSTILE, 1, 200)
    assert node["pagerank"] == pages[HOSTILE_PATH]["pagerank"]


@pytest.mark.skipif(not shutil.which("dot"), reason="install Debian's graphviz")
def test_graphviz_draws_the_dot_file_with_titles_as_text(faulty, links):
    source = faulty.cli("export", "graph", "-:dot").stdout
    drawn = subprocess.run(["dot", "-Tjson"], input=source, capture_output=True, text=True, check=True)
    graph = json.loads(drawn.stdout)
    names = [short(node["name"], faulty.site) for node in graph["objects"]]
    assert {(names[edge["tail"]], names[edge["head"]]) for edge in graph["edges"]} == set(links)
    node = graph["objects"][names.index(HOSTILE_PATH)]
    assert (node["depth"], node["status"]) == ("1", "200")
    assert [step["text"] for step in node["_ldraw_"] if "text" in step] == [HOSTILE]


def test_the_tree_has_each_page_once_under_its_parent(faulty, pages):
    parents, above = [], []
    for line in faulty.cli("export", "tree", "-").stdout.splitlines():
        level, path = (len(line) - len(line.lstrip())) // 4, short(line.strip(), faulty.site)
        parents.append((path, above[level - 1] if level else None))
        above[level:] = [path]
    assert sorted(parents) == [(url, row["parent"]) for url, row in pages.items() if row["pagerank"]]
    assert parents[-1] == ("/orphan", None)


def test_the_sitemap_lists_the_indexable_pages(faulty):
    root = ElementTree.fromstring(faulty.cli("export", "sitemap", "-").stdout)
    listed = {short(loc.text, faulty.site) for loc in root.iterfind(LOC)}
    names = ("", "a", "b", "c", "d", "e", "new", "shy", "twin1", "twin2", "orphan")
    assert listed == {HOSTILE_PATH, *(f"/{name}" for name in names)}


def test_a_sitemap_too_long_for_one_file_becomes_an_index(tmp_path):
    urls = [f"https://example.com/{number}" for number in range(MAX_URLS + 1)]
    write_sitemap(urls, Destination(str(tmp_path / "map.xml"), "xml"))

    def listed(name):
        return [loc.text for loc in ElementTree.parse(tmp_path / name).iterfind(LOC)]

    assert listed("map.xml") == ["https://example.com/map-1.xml", "https://example.com/map-2.xml"]
    assert (listed("map-1.xml"), listed("map-2.xml")) == (urls[:-1], urls[-1:])


def test_the_parts_of_a_compressed_sitemap_keep_both_extensions(tmp_path):
    urls = [f"https://example.com/{number}" for number in range(MAX_URLS + 1)]
    write_sitemap(urls, Destination(str(tmp_path / "map.en.xml.gz"), "xml"))
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "map.en-1.xml.gz",
        "map.en-2.xml.gz",
        "map.en.xml.gz",
    ]


@pytest.mark.parametrize("what", ["sitemap", "graph", "picture"])
def test_xml_stays_in_the_encoding_that_it_declares(faulty, what):
    usual = faulty.cli("export", what, "-").stdout
    assert faulty.cli("export", what, "-", "-s", "FEED_EXPORT_ENCODING=utf-16").stdout == usual


@pytest.mark.parametrize(("args", "status"), [(("export", "links", "-"), 0), (("audit",), 4)])
def test_a_reader_that_leaves_early_changes_neither_status_nor_stderr(faulty, args, status):
    reading, writing = os.pipe()
    os.close(reading)
    try:
        assert faulty.cli(*args, stdout=writing, status=status).stderr == ""
    finally:
        os.close(writing)
