"""A page's files between the pages, and fast=yes, on simulated time."""

import random
from itertools import pairwise

import pytest

from tests.frontier.simulation import Simulation
from tests.frontier.web import Resource, Web
from webcrawl.policies.concurrency import Concurrency


class Illustrated(Web):
    """Each page loads three pictures of its own."""

    def __init__(self, chance, *, crawl_delay=0, hosts=1):
        super().__init__(chance, hosts=hosts, pages=30, broken=0, redirects=0, robots=False)
        self.crawl_delays = dict.fromkeys(self.origins, crawl_delay)
        self.resources |= {f"{url}{n}.png": Resource() for url in self.resources for n in range(3)}

    def answer(self, url):
        status, headers, body = super().answer(url)
        return (
            (status, {"Content-Type": "image/png"}, "") if url.endswith(".png") else (status, headers, body)
        )

    def template(self, url, content):
        return super().template(url, content + "".join(f'<img src="{url}{n}.png">' for n in range(3)))


def hits_of(seed, *, crawl_delay=0, hosts=1, refusal=None, **given):
    web = Illustrated(chance := random.Random(seed), crawl_delay=crawl_delay, hosts=hosts)
    web.resources[f"{web.start_url}1.png"].hiccups = [refusal] if refusal else []
    sim = Simulation(web, chance, assets="yes", DEPTH_LIMIT=0, **given).run()
    assert "pending" not in sim.visits()[0].values()
    return sorted(sim.hits, key=lambda hit: hit.arrived)


def least_gap(hits):
    return min(later.arrived - earlier.arrived for earlier, later in pairwise(hits))


@pytest.mark.parametrize("workers", [1, 2])
def test_files_go_between_pages_that_stay_a_second_apart(workers):
    for seed in range(20):
        hits = hits_of(seed, workers=workers)
        assert least_gap([hit for hit in hits if not hit.url.endswith(".png")]) >= 1
        assert least_gap(hits) >= 1 / 8
        for before, hit in pairwise(hits):
            if hit.url.endswith(".png") or before.url.endswith(".png"):
                assert hit.arrived - before.ended >= before.ended - before.arrived
        assert sum(later.arrived - earlier.arrived < 0.5 for earlier, later in pairwise(hits)) > len(hits) / 3


@pytest.mark.parametrize(
    "given", [{"crawl_delay": 1}, {"DOWNLOAD_DELAY": 1}, {"crawl_delay": 1, "fast": "yes"}]
)
def test_a_delay_that_someone_has_asked_for_holds_for_every_request(given):
    assert all(least_gap(hits_of(seed, **given)) >= 1 for seed in range(5))


@pytest.mark.parametrize("status", [429, 503])
def test_the_first_refusal_ends_the_files_allowance(status):
    for seed in range(5):
        hits = hits_of(seed, refusal=status)
        refused = next(number for number, hit in enumerate(hits) if hit.url.endswith("/1.png"))
        assert least_gap(hits[refused:]) >= 1


def test_fast_is_only_for_the_site_itself():
    for seed in range(5):
        hits = hits_of(seed, hosts=2, fast="yes", scope="host", external="yes")
        assert least_gap([hit for hit in hits if "site0" in hit.url]) < 0.05
        assert least_gap([hit for hit in hits if "site1" in hit.url]) >= 1


@pytest.mark.parametrize(("workers", "least", "most"), [(100, 16, 16), (1, 2, 8), (6, 4, 12)])
def test_requests_at_a_time_follow_what_the_server_can_take(workers, least, most):
    control, now, limits = Concurrency(), 0.0, []
    for _ in range(100):
        limits.append(limit := control.limit)
        sent, now = now, now + 0.2 * max(limit / workers, 1)
        for _ in range(limit):
            control.answered(sent, now)
    assert least <= min(limits[5:]) <= max(limits[5:]) <= most


def test_failures_that_come_together_halve_the_requests_once():
    control = Concurrency()
    for _ in range(4):
        control.failed(0, 1)
    assert control.limit == 2
