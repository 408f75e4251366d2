"""A few bad pages or hosts never starve the rest."""

import threading

import pytest

from tests.support.crawled import Crawled, assert_says
from tests.support.network import StubNetwork, by_host
from tests.support.site import Reply, page, plain
from webcrawl.options.limits import Politeness
from webcrawl.policies.politeness import Pace


def test_pages_that_are_always_busy_are_tried_again_only_after_the_others(cli, serve):
    busy, fine = [f"/busy{n}" for n in range(4)], [f"/fine{n}" for n in range(30)]
    site = serve(
        {"/": page(*busy, *fine)} | dict.fromkeys(busy, Reply(status=429)) | dict.fromkeys(fine, page())
    )
    cli.crawl(site.url, RETRY_TIMES=1)
    last_fine = max(map(site.targets.index, fine))
    assert sorted(target for target in site.targets[:last_fine] if target in busy) == busy
    assert cli.summary["outcomes"] == {"http_error": 4, "ok": 31}


@pytest.mark.parametrize("burst", [1, 10])
def test_the_pace_settles_near_a_token_buckets_rate(burst):
    pace, now, tokens, served, rejected, is_retry = Pace("localhost", Politeness()), 0.0, burst, 0, 0, False
    while served < 600:
        sent = max(now, pace.ready_at)
        tokens, now = min(burst, tokens + 10 * (sent + 0.002 - now)), sent + 0.002
        status = 200 if tokens >= 1 else 429
        tokens, served, rejected = tokens - (tokens >= 1), served + (tokens >= 1), rejected + (tokens < 1)
        pace.sent(sent)
        pace.ended(sent=sent, written=sent, answered=now)
        pace.answered(status, sent, now, is_retry=is_retry)
    assert served / now >= 7
    assert rejected < served / 10


def test_a_start_host_that_dies_or_asks_for_a_day_between_requests_is_named_and_the_run_finishes(cli, serve):
    def dying(hit):
        return page("/a", "/b") if len([h for h in site.log if h.host == hit.host]) <= 2 else Reply(raw=b"")

    hosts = {f"fine{n}.test": {"/": page("/a"), "/a": page()} for n in range(4)} | {"dying.test": dying}
    hosts["slow.test"] = {"/robots.txt": plain("User-agent: *\nCrawl-delay: 86400"), "/": page()}
    StubNetwork(cli, site := serve(by_host(hosts)))
    for run in (1, 2):
        site.log.clear()
        crawled = Crawled(
            cli, site, start=[f"http://{name}/" for name in hosts], DOWNLOAD_DELAY=0, OUTAGE_TIMEOUT=0
        )
        assert_says(crawled.done, "dying.test stopped answering", "slow.test asks for 86,400 s")
        assert (cli.summary["run"], cli.summary["outcomes"]) == (run, {"excluded": 3, "ok": 9})


def test_other_sites_that_hang_leave_slots_for_the_sites_own_pages(cli, serve):
    def answer(hit):
        if hit.host != "own.test":
            return page(status=200 if done.wait(20) else 404)
        n = int(hit.target[1:] or 0) if hit.target != "/robots.txt" else 0
        if n == 30:
            done.set()
        return page(f"/{min(n + 1, 30)}", *(f"http://other{k}.test/" for k in range(40)), delay=0.02)

    done = threading.Event()
    StubNetwork(cli, site := serve(answer))
    cli.crawl("http://own.test/", external="yes", DEPTH_LIMIT=0, DOWNLOAD_DELAY=0, CONCURRENT_REQUESTS=16)
    assert {hit.status for hit in site.log} == {200}


def test_the_subdomains_of_one_server_share_a_pace_and_other_domains_do_not(cli, serve):
    subdomains, others = [f"s{n}.wild.test" for n in range(12)], [f"other{n}.test" for n in range(12)]
    StubNetwork(cli, site := serve(lambda hit: page()))
    Crawled(cli, site, start=[f"http://{name}/" for name in subdomains + others])
    times = [hit.time for hit in site.log if hit.host in subdomains]
    assert len(times) == 24
    assert min(later - earlier for earlier, later in zip(times, times[9:], strict=False)) >= 0.9
    order = [hit.host for hit in site.log]
    assert max(map(order.index, others)) < max(map(order.index, subdomains))
