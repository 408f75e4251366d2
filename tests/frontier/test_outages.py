"""No outage gives a wrong graph at status 0, and a healthy site is hardly asked twice.

SIMULATED_RUNS in the environment sets how many seeds each test tries.
"""

import math
import os
import random
from collections import Counter

import pytest

from tests.frontier.simulation import FAILURES, Simulation
from tests.frontier.web import Outage, Web

SEEDS = range(int(os.environ.get("SIMULATED_RUNS", 20)))
CAN_HEAL = [*FAILURES, 500, 502, 503, 430]
LOOK_LIKE_PAGES = ["template", "queue", "cached start", "redirect", 403, 404]


def simulate(web, chance, **given):
    settings = {
        "DEPTH_LIMIT": 0,
        "DOWNLOAD_DELAY": chance.choice([0, 0.1, 1]),
        "CONCURRENT_REQUESTS_PER_DOMAIN": chance.choice([1, 1, 4, 16]),
        "OUTAGE_TIMEOUT": chance.choice([5, 60]),
    }
    return Simulation(web, chance, **settings | given).run()


@pytest.mark.parametrize("length", [8, math.inf])
@pytest.mark.parametrize("kind", CAN_HEAL + LOOK_LIKE_PAGES)
def test_an_outage_is_waited_out_or_leaves_the_run_unfinished(kind, length):
    wrong, met = [], 0
    for seed in SEEDS:
        chance = random.Random(f"{kind} {length} {seed}")
        web = Web(
            chance, hosts=1 if kind == "redirect" else chance.randint(1, 3), pages=chance.randint(20, 90)
        )
        web.outage = Outage(chance.choice(web.origins), chance.randint(1, 15), length, kind)
        sim = simulate(web, chance)
        # One odd answer at the very end is no run, and only a second look at every last page could tell it.
        if web.outage.given >= (1 if kind in CAN_HEAL else 3):
            met += 1
            outcomes, depths, edges = web.walk(0)
            if not sim.given_up and (
                sim.visits() != (outcomes, depths) or sorted(sim.edges) != sorted(edges)
            ):
                wrong.append(seed)
    assert not wrong
    assert met > len(SEEDS) / 4


@pytest.mark.parametrize(("broken", "redirects", "most"), [(0, 0, 0), (0.1, 0.1, 2)])
def test_a_healthy_site_is_hardly_asked_twice(broken, redirects, most):
    for seed in SEEDS:
        chance = random.Random(seed)
        sim = simulate(Web(chance, pages=chance.randint(5, 200), broken=broken, redirects=redirects), chance)
        assert not sim.given_up
        assert sum(count - 1 for count in Counter(hit.url for hit in sim.hits).values()) <= most, seed


@pytest.mark.parametrize(("words", "is_doubted"), [(1_000, True), (60_000, False)])
def test_a_page_as_long_as_a_book_is_not_held_as_a_notice(words, is_doubted):
    chance = random.Random(0)
    web = Web(chance, pages=10, broken=0, redirects=0, robots=False)
    start, *others = web.resources
    for url, resource in web.resources.items():
        resource.links = others if url == start else []
    usual = web.template
    web.template = lambda url, content: usual(url, content if url == start else "word " * words)
    sim = simulate(web, chance)
    assert (len(sim.hits) > len({hit.url for hit in sim.hits})) == is_doubted
