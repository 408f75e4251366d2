import pytest

from tests.support.crawled import Crawled
from tests.support.graphs import RandomGraph
from tests.support.site import page


@pytest.mark.parametrize("limit", [1, 2, 3, 5, 0])
def test_random_graphs_are_crawled_as_a_breadth_first_search_would(cli, serve, limit):
    graphs = {seed: RandomGraph(seed, 50, slowest=0.15) for seed in range(limit * 100, limit * 100 + 10)}
    sites = {seed: serve(graph.routes) for seed, graph in graphs.items()}
    crawled = Crawled(cli, None, start=[site.url for site in sites.values()], DEPTH_LIMIT=limit)

    for seed, graph in graphs.items():
        site, depths, fetched = sites[seed], graph.depths(limit), graph.fetched(limit)
        pages = {
            url.removeprefix(site.origin): row
            for url, row in crawled.pages.items()
            if url.startswith(site.url)
        }
        assert sorted(site.targets) == fetched, f"seed {seed}"
        assert {path: row["depth"] for path, row in pages.items()} == depths, f"seed {seed}"
        assert {path for path in pages if pages[path]["outcome"] == "too_deep"} == set(depths) - set(fetched)
        assert [edge for edge in cli.edges(site) if edge[0].startswith("/")] == graph.edges(limit)


def test_a_late_short_cut_releases_pages_that_were_too_deep_and_fetches_none_again(cli, serve):
    def short_cut(hit):
        # It answers only once the long route has run into the limit.
        for _ in range(3000):
            if "/c" in site.targets or site.stopped.wait(0.01):
                break
        return page("/b", delay=0.3)

    routes = {"/": page("/a", "/late"), "/a": page("/a2"), "/a2": page("/b"), "/late": short_cut}
    site = serve(routes | {"/b": page("/c"), "/c": page("/d"), "/d": page("/e")})
    crawled = Crawled(cli, site, DEPTH_LIMIT=4)

    assert sorted(site.targets) == ["/", "/a", "/a2", "/b", "/c", "/d", "/late"]
    assert [crawled.pages[path]["depth"] for path in ("/b", "/c", "/d", "/e")] == [2, 3, 4, 5]
    assert crawled.pages["/b"]["parent"] == site.origin + "/late"
