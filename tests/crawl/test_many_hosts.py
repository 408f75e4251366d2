"""Hosts are opened as they are needed, and closing them changes nothing."""

from collections import Counter

import pytest

from tests.support.site import page, plain, redirect

CLOSING = """
from webcrawl.frontier import hosts
hosts._MOST_OPEN = 5
class Extension: pass
"""


def start_file(cli, site, count):
    (cli.folder / "starts.txt").write_text(
        "".join(f"http://h{n}.localhost:{site.port}/\n" for n in range(count))
    )
    return "starts.txt"


def small(hit):
    if hit.target == "/robots.txt":
        return plain("User-agent: *\nDisallow: /private")
    return page("/a", "/b", "/private") if hit.target == "/" else page(text=hit.target)


@pytest.mark.parametrize("delay", [0, 0.2], ids=["unpaced", "on one paced server"])
def test_a_count_of_pages_contacts_only_as_many_hosts(cli, serve, delay):
    site = serve(small)
    cli.crawl(None, start_file=start_file(cli, site, 3000), max_pages=20, DOWNLOAD_DELAY=delay)
    assert (len(site.targets), len({hit.host for hit in site.log})) == (20, 20)


def test_the_first_pages_do_not_wait_for_every_robots_txt(cli, serve):
    site = serve(small)
    cli.crawl(None, start_file=start_file(cli, site, 3000), max_pages=100, DOWNLOAD_DELAY=0.2)
    targets = [hit.target for hit in site.log]
    assert (targets.index("/") < 30, targets.count("/robots.txt")) == (True, 100)


def test_a_robots_txt_that_redirects_is_not_stuck_behind_unopened_hosts(cli, serve):
    rules = serve({"/rules.txt": plain("")})
    site = serve(lambda hit: redirect(rules.url + "rules.txt") if hit.target == "/robots.txt" else page())
    cli.crawl(None, start_file=start_file(cli, site, 1000), max_pages=3, timeout=30)
    assert site.targets == ["/"] * 3


@pytest.mark.parametrize("delay", [0, 0.02], ids=["unpaced", "on one paced server"])
def test_hosts_that_are_closed_and_opened_again_give_each_page_once_in_order_of_depth(cli, serve, delay):
    site = serve(small)
    (cli.folder / "closing.py").write_text(CLOSING)
    options = {"EXTENSIONS": '{"closing.Extension": 0}', "CONCURRENT_REQUESTS": 2, "DOWNLOAD_DELAY": delay}
    cli.crawl(None, start_file=start_file(cli, site, 150), **options)
    assert Counter(hit.target for hit in site.log) == dict.fromkeys(["/robots.txt", "/", "/a", "/b"], 150)
    assert set(site.targets[:130]) == {"/"}


@pytest.mark.parametrize(
    "robots", [page(delay=60), plain("User-agent: *\nCrawl-delay: 25")], ids=["silent", "long Crawl-delay"]
)
def test_a_slow_host_does_not_hold_up_a_count_of_pages(cli, serve, robots):
    site = serve(lambda hit: robots if hit is site.log[0] else small(hit))
    cli.crawl(None, start_file=start_file(cli, site, 40), max_pages=20, timeout=20)
    assert len(site.targets) == 20
