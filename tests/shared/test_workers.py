import random
import signal
import time
from collections import Counter, defaultdict
from itertools import pairwise

import pytest

from tests.support.cli import Cli, crawl_args, wait_until
from tests.support.crawled import assert_plain_failure
from tests.support.distance import at_a_distance
from tests.support.gate import Gate, flat_site
from tests.support.site import Reply, page, plain, redirect

DELAY = 0.3
BRIEF = {"WORKER_TIMEOUT": 4}


def web(hosts, pages):
    """Answers for h0.localhost and its fellows, whose pages link within and across hosts."""

    def answer(hit):
        chance, port = random.Random(hit.host.partition(":")[0] + hit.target), hit.host.partition(":")[2]
        if hit.target == "/robots.txt":
            return plain(f"User-agent: *\nCrawl-delay: {answer.delay}\nDisallow: /p3")
        anywhere = [
            f"http://h{chance.randrange(hosts)}.localhost:{port}/p{chance.randrange(pages)}" for _ in "ab"
        ]
        if hit.target == "/":
            return page(*(f"http://h{n}.localhost:{port}/p0" for n in range(hosts)))
        if hit.target == "/p5":
            return redirect(anywhere[0])
        return page(*anywhere, *(f"/p{chance.randrange(pages)}" for _ in "abc"))

    answer.delay = DELAY
    return answer


def assert_pace_kept(site):
    times = defaultdict(list)
    for hit in site.log:
        times[hit.host].append(hit.time)
    assert min(b - a for hits in times.values() for a, b in pairwise(hits)) > DELAY * 0.8


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
@pytest.mark.long
def test_three_workers_lose_one_and_give_the_graph_of_one_process(cli, other_cli, serve, cluster, blow):
    site = serve(answer := web(30, 14))
    url, store = f"http://h0.localhost:{site.port}/", cluster.new_database()
    options = {"scope": "any", "DEPTH_LIMIT": 4}
    workers = [
        cli.start(*crawl_args(url, "-O", f"{n}.jsonl", store=store, **BRIEF, **options)) for n in range(3)
    ]
    wait_until(
        lambda: sum(path.stat().st_size > 0 for path in cli.folder.glob("crawls/*/*/links.jsonl")) == 3, 60
    )
    workers[0].send_signal(blow)
    if blow == signal.SIGSTOP:
        cli.finish(workers[1])
        time.sleep(DELAY)  # a request that was about to leave when it froze still does
        workers[0].send_signal(signal.SIGCONT)
        assert cli.finish(workers[0], status=None).returncode in (0, 3)  # 3 if it froze inside a transaction
    for worker in workers[1:]:
        cli.finish(worker)
    assert_pace_kept(site)
    repeats = Counter((hit.host, hit.target) for hit in site.log) - Counter(
        {(h.host, h.target): 1 for h in site.log}
    )
    # Only what the one worker had not committed: on each of its hosts, a moment's requests.
    assert max(Counter(host for host, _ in repeats.elements()).values(), default=0) <= 3
    assert len({host for host, _ in repeats}) <= 15

    answer.delay = 0
    other_cli.crawl(url, **options)
    for what in ("links", "pages"):
        shared, alone = cli.export(what, "--store", store), other_cli.export(what)
        times = {"checked": 0, "seconds": 0}
        assert [row | times for row in shared] == [row | times for row in alone]
    if blow == signal.SIGSTOP:
        feeds = [cli.edges(name=f"{n}.jsonl") for n in range(3)]
        assert all(feeds)
        assert sorted(edge for feed in feeds for edge in feed) == other_cli.edges()


def test_a_count_holds_across_workers(cli, serve, cluster):
    site = serve(answer := web(6, 200))
    answer.delay = 0.1
    options = {"store": cluster.new_database(), "scope": "any", "DEPTH_LIMIT": 0, "max_pages": 200}
    workers = [cli.start(*crawl_args(f"http://h0.localhost:{site.port}/", **options)) for _ in range(2)]
    for worker in workers:
        assert "max_pages=200" in cli.finish(worker).stderr
    assert 200 <= len(site.targets) <= 230


def test_a_worker_with_other_options_is_refused_and_one_that_loses_the_database_rejoins(cli, serve, cluster):
    routes, edges = flat_site(40)
    site, store = serve(gate := Gate(routes, allowed=10)), cluster.new_database()
    arguments = crawl_args(site.url, "-o", "feed.jsonl", store=store, **BRIEF)
    worker = cli.start(*arguments)
    gate.wait(worker)
    stranger = Cli(cli.folder.with_name("stranger"))
    assert_plain_failure(stranger.crawl(site.url, store=store, assets="yes", status=2), "assets")
    cluster.stop()
    try:
        lost = cli.finish(worker, status=3)
        unreachable = cli(*arguments, status=1)
    finally:
        cluster.start()
    assert "Traceback" not in lost.stderr
    assert_plain_failure(unreachable, "cannot connect")
    gate.reopen()
    cli(*arguments)
    assert cli.edges(site, "feed.jsonl") == edges
    assert cluster.password not in lost.stderr + unreachable.stderr


def test_a_wrong_password_is_one_line_that_does_not_show_it(cli, cluster):
    done = cli.crawl(
        "http://localhost:1/", store=cluster.url().replace(cluster.password, "not-this-one"), status=1
    )
    assert_plain_failure(done, "password authentication failed")
    assert "not-this-one" not in done.stderr


def test_a_hosts_round_trips_are_shared_with_other_hosts(cli, serve, cluster):
    site = serve(
        lambda hit: page("/a", "/b") if hit.target == "/" else page() if hit.target in ("/a", "/b") else None
    )
    (cli.folder / "starts.txt").write_text(
        "".join(f"http://h{n}.localhost:{site.port}/\n" for n in range(300))
    )
    with at_a_distance(cluster.port, 0.02) as relay:
        store = cluster.new_database().replace(f":{cluster.port}/", f":{relay.port}/")
        cli.crawl(None, start_file="starts.txt", store=store)
        assert len(site.targets) == 900
        assert relay.round_trips.value < 600


# It takes the first host, and then looks at the other workers seldom, as a distant worker does.
SELDOM_SHARING = """
from time import monotonic

from webcrawl.frontier.commits import Commits

share = Commits._share


def seldom(self, leases, **more):
    was_due = monotonic() >= self._share_at
    share(self, leases, **more)
    if was_due and leases.held:
        self._share_at = monotonic() + 8


class Extension:
    Commits._share = seldom
"""


def test_a_worker_knows_the_scope_of_a_start_page_before_it_fetches_that_pages_links(cli, serve, cluster):
    landing = serve({"/only-from-old": page()})
    old = serve({"/": redirect(landing.url), "/left": page(landing.url + "only-from-old")})
    landing.routes["/"] = page(old.url + "left")
    (cli.folder / "seldom.py").write_text(SELDOM_SHARING)
    arguments = crawl_args(old.url, store=cluster.new_database())
    first = cli.start(*arguments, "-s", 'EXTENSIONS={"seldom.Extension": 0}')
    wait_until(lambda: old.targets)
    second = cli.start(*arguments)
    for worker in (first, second):
        cli.finish(worker)
    assert landing.targets == ["/", "/only-from-old"]


def test_a_lost_subdomain_leaves_the_run_unfinished_for_every_worker(cli, serve, cluster):
    def answer(hit):
        if hit.host.startswith("www."):
            links = (f"http://{name}.site.localhost:{site.port}/" for name in "abc")
            return page(*links, delay=3 * (hit.target == "/"))  # until both workers have joined
        if hit.host.startswith("a.") and sum(one.host == hit.host for one in site.log) > 6:
            return Reply(raw=b"")
        return page(*(f"/p{n}" for n in range(12)), title=hit.target, text=f"About {hit.target}")

    site = serve(answer)
    options = {"store": cluster.new_database(), "scope": "domain", "OUTAGE_TIMEOUT": 2}
    workers = [cli.start(*crawl_args(f"http://www.site.localhost:{site.port}/", **options)) for _ in range(2)]
    for worker in workers:
        assert "stopped answering" in cli.finish(worker, status=3).stderr
