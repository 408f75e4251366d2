"""The promises of docs/rules.md, on random sites with random delays, faults, stops and workers.

SIMULATED_RUNS in the environment sets how many seeds each test tries.
"""

import os
import random
import subprocess
import sys
from collections import Counter
from itertools import pairwise

import pytest

from tests.frontier.simulation import Simulation
from tests.frontier.web import Web
from webcrawl.urls.hosts import origin_of

SEEDS = range(int(os.environ.get("SIMULATED_RUNS", 60)))


def simulate(seed, *, workers=1, hiccups=0.0, stops=0, **given):
    chance = random.Random(seed)
    web = Web(chance, hosts=chance.randint(1, 4), pages=chance.randint(5, 60), hiccups=hiccups)
    settings = {
        "DEPTH_LIMIT": chance.choice([0, 2, 3]),
        "DOWNLOAD_DELAY": chance.choice([0, 0.1, 1]),
        "CONCURRENT_REQUESTS_PER_DOMAIN": chance.choice([1, 1, 4, 16]),
        "CONCURRENT_REQUESTS": chance.choice([1, 3, 128]),
        "WORKER_TIMEOUT": 3,
        "rank": chance.choice(["breadth", "breadth", "depth"]),
    }
    times = [(chance.uniform(0, 15), chance.choice(["kill", "stop"])) for _ in range(stops)]
    return Simulation(web, chance, workers=workers, **settings | given).run(times)


def assert_the_graph_is_a_walks(sim):
    outcomes, depths, edges = sim.web.walk(sim.plan.limits.depth)
    assert not sim.given_up
    assert sim.visits() == (outcomes, depths)
    assert sorted(sim.edges) == sorted(edges)


def assert_the_pace_holds(sim):
    politeness = sim.plan.limits.politeness
    for origin in sim.web.origins:
        hits = sorted((hit for hit in sim.hits if origin_of(hit.url) == origin), key=lambda hit: hit.arrived)
        assert not hits or hits[0].url.endswith("/robots.txt")
        assert not [hit for hit in hits if "/private/" in hit.url]
        for before, hit in pairwise(hits):
            crawl_delay = 0 if hit.url.endswith("/robots.txt") else sim.web.crawl_delays[origin]
            assert hit.arrived - before.arrived >= max(politeness.delay, crawl_delay), hit
            assert sum(other.arrived <= hit.arrived < other.ended for other in hits) <= politeness.concurrency


def assert_no_page_is_asked_for_after_its_commit(sim):
    committed = {page.url: at for at, page in sim.commits}
    assert len(committed) == len(sim.commits)
    assert not [hit for hit in sim.hits if not hit.is_probe and hit.arrived > committed.get(hit.url, sim.now)]


@pytest.mark.parametrize("workers", [1, 3])
def test_a_quiet_crawl_asks_for_each_url_once(workers):
    for seed in SEEDS:
        sim = simulate(seed, workers=workers)
        asked = Counter(hit.url for hit in sim.hits if not hit.is_probe)
        assert max(asked.values()) == 1, seed
        assert_the_graph_is_a_walks(sim)
        assert_the_pace_holds(sim)


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize(("hiccups", "stops"), [(0.2, 0), (0, 6), (0.2, 6)])
def test_faults_and_stops_lose_nothing_and_never_undercut_the_pace(workers, hiccups, stops):
    for seed in SEEDS:
        print("seed", seed)
        sim = simulate(seed, workers=workers, hiccups=hiccups, stops=stops)
        assert_the_graph_is_a_walks(sim)
        assert_the_pace_holds(sim)
        assert_no_page_is_asked_for_after_its_commit(sim)


def test_max_pages_is_exact_across_stops():
    for seed in SEEDS:
        sim = simulate(seed, hiccups=0.1, stops=3, max_pages=7, DEPTH_LIMIT=0)
        reachable = sum(outcome != "robots" for outcome in sim.web.walk(0)[0].values())
        assert len(sim.commits) == min(7, reachable), seed


def test_a_seed_gives_the_same_crawl_again():
    first, second = (simulate(1, workers=3, hiccups=0.2, stops=4) for _ in range(2))
    assert first.hits == second.hits


def test_the_frontier_loads_no_part_of_scrapy():
    script = "import sys, webcrawl.frontier; print({'scrapy', 'twisted', 'aiohttp'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("workers", [1, 3])
def test_each_host_gets_its_budget_of_pages_and_no_more(workers):
    for seed in SEEDS:
        sim = simulate(seed, workers=workers, hiccups=0.1, stops=seed % 3, max_host_pages=4)
        outcomes, _ = sim.visits()
        pages = Counter(
            origin_of(url) for url, outcome in outcomes.items() if outcome in ("ok", "http_error")
        )
        cut = {origin_of(url) for url, outcome in outcomes.items() if outcome == "excluded"}
        assert max(pages.values()) <= 4, seed
        assert {pages[origin] for origin in cut} <= {4}, seed
        assert "pending" not in outcomes.values(), seed


def within_hops(web, most):
    """Follow every path. A link and the redirects that it meets change the host at most once."""
    states, waiting = set(), [(web.start_url, 0, False)]
    while waiting:
        url, hops, has_changed = state = waiting.pop()
        if state in states or hops > most or "/private/" in url:
            continue
        states.add(state)
        resource = web.resources[url]
        is_paid = has_changed and resource.status == 301
        for link in resource.links:
            changes = origin_of(link) != origin_of(url)
            is_home = origin_of(link) == web.origins[0]
            waiting.append(
                (link, 0, False) if is_home else (link, hops + (changes and not is_paid), changes or is_paid)
            )
    return {url for url, _, _ in states}


@pytest.mark.parametrize("workers", [1, 3])
def test_max_hops_does_not_depend_on_the_order_of_the_answers(workers):
    for seed in SEEDS:
        sim = simulate(seed, workers=workers, stops=seed % 3, max_hops=seed % 4, DEPTH_LIMIT=0)
        fetched = {url for url, outcome in sim.visits()[0].items() if outcome not in ("excluded", "robots")}
        assert fetched == within_hops(sim.web, seed % 4), seed
