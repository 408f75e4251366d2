"""Real sites, against a walk that shares no code with the crawler: http.client, lxml and urllib."""

from collections import deque
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urljoin

import lxml.html
import pytest

from tests.support.crawled import Crawled
from tests.support.manuals import MANUALS, serve_manual


def walk(server):
    """Depths, statuses and internal edges. The manuals have no redirects, frames or odd spellings."""
    depths, statuses, edges = {"/index.html": 0}, {}, set()
    queue = deque(depths)
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=30)) as connection:
        while queue:
            path = queue.popleft()
            connection.request("GET", path)
            response = connection.getresponse()
            body, statuses[path] = response.read(), response.status
            if response.status != 200 or response.getheader("Content-Type") != "text/html":
                continue
            hrefs = lxml.html.fromstring(body).xpath("//a/@href | //area/@href", smart_strings=False)
            for href in {href.strip().partition("#")[0] for href in hrefs} - {""}:
                url = urljoin(server.origin + path, href)
                if url.startswith(server.url):
                    target = url.removeprefix(server.origin)
                    edges.add((path, target))
                    if target not in depths:
                        depths[target] = depths[path] + 1
                        queue.append(target)
    return depths, statuses, edges


@pytest.mark.parametrize("name", ["postgresql", "python"])
def test_pages_edges_and_depths_equal_those_of_a_breadth_first_walk(cli, name):
    if MANUALS[name].missing:
        pytest.skip(MANUALS[name].missing)
    with serve_manual(name) as server:
        crawled = Crawled(cli, server, "-O", "links.jsonl", start=server.start_url, DEPTH_LIMIT=0)
        sent = server.targets
        depths, statuses, edges = walk(server)

    assert len(depths) > 500
    assert sorted(sent) == sorted(depths)
    pages = {path: row for path, row in crawled.pages.items() if path.startswith("/")}
    assert {path: row["depth"] for path, row in pages.items()} == depths
    assert {path: row["status"] for path, row in pages.items()} == statuses
    assert {pair for pair, row in crawled.links.items() if row["internal"]} == edges
    assert cli.edges(server, "links.jsonl") == sorted(crawled.links)
