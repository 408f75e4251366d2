"""Pacing, as the server sees it."""

import threading
import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from tests.support.crawled import Crawled
from tests.support.network import StubNetwork, by_host, hits_on
from tests.support.site import Reply, page, plain

pytestmark = pytest.mark.xdist_group("politeness")

# On a busy machine the server may note a request late, which shortens the next gap but not their sum.
LATENESS = 0.2


def gaps(hits):
    return [later.time - earlier.time for earlier, later in pairwise(hits)]


def assert_paced(hits, delay, requests):
    assert len(hits) == requests
    assert min(gaps(hits)) >= delay - LATENESS
    assert sum(gaps(hits)) >= delay * (requests - 1) - LATENESS


def leaves(count, robots="", **reply):
    paths = [f"/{number}" for number in range(count)]
    return {"/robots.txt": plain(robots), "/": page(*paths)} | {path: page(**reply) for path in paths}


def in_turn(*replies):
    """The last reply stays."""
    waiting = list(replies)

    def answer(hit):
        reply = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        return reply() if callable(reply) else reply

    return answer


class Crowd:
    """Routes that hold their answers until `expected` requests are open at once, and note the most."""

    def __init__(self, expected):
        self.most = 0
        self._expected = expected
        self._open = 0
        self._full = threading.Event()
        self._lock = threading.Lock()

    def __call__(self, hit):
        if hit.target in ("/", "/robots.txt"):
            return leaves(self._expected + 4)[hit.target]
        with self._lock:
            self._open += 1
            self.most = max(self.most, self._open)
            if self._open >= self._expected:
                self._full.set()
        self._full.wait(10)
        time.sleep(0.2)  # long enough for one request too many to arrive
        with self._lock:
            self._open -= 1
        return page()


@pytest.fixture(scope="module")
def hosts():
    def busy_until_a_date():
        now = time.time()
        dates = {"Date": formatdate(now, usegmt=True), "Retry-After": formatdate(now + 3, usegmt=True)}
        return Reply(status=429, headers=dates)

    other_host_done = threading.Event()
    return {
        "plain.test": leaves(3) | {"/2": lambda hit: other_host_done.set() or page()},
        "stuck.test": {"/": lambda hit: page(status=200 if other_host_done.wait(20) else 404)},
        "slow.test": leaves(2, delay=1.6),
        "delay.test": leaves(1, "User-agent: *\nCrawl-delay: 2\n"),
        "rate.test": leaves(1, "User-agent: *\nRequest-rate: 1/2s\n"),
        "eager.test": leaves(2, "User-agent: *\nCrawl-delay: 0.1\n"),
        "seconds.test": {"/": in_turn(Reply(status=429, headers={"Retry-After": 3}), page())},
        "date.test": {"/": in_turn(busy_until_a_date, page())},
        "busy.localhost": {"/": in_turn(Reply(status=503), Reply(status=429), page())},
        "robots.localhost": leaves(3, "User-agent: *\nCrawl-delay: 0.7\n"),
    }


@pytest.fixture(scope="module")
def crawled(new_cli, serve_shared, hosts):
    cli, site = new_cli(), serve_shared(by_host(hosts))
    StubNetwork(cli, site)
    return Crawled(cli, site, start=[f"http://{name}/" for name in hosts])


@pytest.mark.parametrize(
    ("name", "delay", "requests"),
    [
        pytest.param("plain.test", 1, 5, id="a second by default"),
        pytest.param("slow.test", 1, 4, id="a slow host"),
        pytest.param("delay.test", 2, 3, id="Crawl-delay"),
        pytest.param("rate.test", 2, 3, id="Request-rate"),
        pytest.param("eager.test", 1, 4, id="robots.txt cannot shorten it"),
        pytest.param("robots.localhost", 0.7, 5, id="robots.txt counts on this machine"),
    ],
)
def test_requests_to_a_host_keep_their_distance(crawled, name, delay, requests):
    assert_paced(hits_on(crawled.site, name), delay, requests)


def test_a_host_gets_one_request_at_a_time(crawled):
    assert gaps(hits_on(crawled.site, "slow.test"))[-1] >= 1.6


def test_this_machine_gets_up_to_16_at_a_time(cli, serve):
    site = serve(leaves(150, delay=0.4))
    cli.crawl(site.url)
    times = [hit.time for hit in site.log[2:]]
    assert 8 < max(sum(start <= other < start + 0.39 for other in times) for start in times) <= 16


@pytest.mark.parametrize(("name", "least"), [("seconds.test", 3), ("date.test", 2)])
def test_retry_after_is_waited_out_and_the_page_is_tried_again(crawled, name, least):
    hits = hits_on(crawled.site, name)[1:]
    assert [hit.status for hit in hits] == [429, 200]
    assert gaps(hits)[0] >= least  # a date is only exact to the second
    assert crawled.outcome(f"http://{name}/") == "ok"


def test_the_delay_doubles_while_a_host_says_that_it_is_busy(crawled):
    first, second = gaps(hits_on(crawled.site, "busy.localhost")[1:])
    assert first >= 1
    assert second >= 2
    assert crawled.outcome("http://busy.localhost/") == "ok"


def test_a_host_that_does_not_answer_holds_up_no_other(crawled):
    assert crawled.outcome("http://stuck.test/") == "ok"


def test_the_delay_eases_back_as_requests_succeed(cli, serve):
    crowd = Crowd(4)
    chain = {f"/step{number}": page(f"/step{number + 1}") for number in range(8)}
    chain |= {"/step0": in_turn(Reply(status=429), chain["/step0"]), "/step8": page("/")}
    site = serve(lambda hit: chain.get(hit.target) or crowd(hit))
    cli.crawl(site.origin + "/step0", DEPTH_LIMIT=0)
    assert crowd.most >= 4


def test_the_users_delay_holds_on_this_machine_too(cli, serve):
    site = serve(leaves(2))
    cli.crawl(site.url, DOWNLOAD_DELAY=0.5)
    assert_paced(site.log, 0.5, 4)


def test_the_users_concurrency_holds_for_every_host(cli, serve):
    hosts = {"public.test": Crowd(3), "localhost": Crowd(3)}
    site = serve(by_host(hosts))
    StubNetwork(cli, site)
    starts = [f"http://{name}/" for name in hosts]
    Crawled(cli, site, start=starts, DOWNLOAD_DELAY=0, CONCURRENT_REQUESTS_PER_DOMAIN=3)
    assert [crowd.most for crowd in hosts.values()] == [3, 3]
