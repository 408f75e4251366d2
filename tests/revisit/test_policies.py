import math

import pytest

from tests.support.changing_pages import simulate, thousand_pages
from tests.support.cli import ROOT
from webcrawl.policies.revisit import HUB_RUNS, POLICIES, History, OptimalRevisit


@pytest.mark.parametrize(
    ("policy", "visit_rates", "freshness"),
    [
        ("uniform", [1, 1, 1, 1, 1], 0.365),
        ("proportional", [1 / 3, 2 / 3, 1, 4 / 3, 5 / 3], 0.317),
        ("optimal", [1.15, 1.36, 1.35, 1.14, 0], 0.374),
    ],
)
def test_the_five_pages_of_cho_and_garcia_molina(policy, visit_rates, freshness):
    """Twenty copies of each page, so that five visits a day can be divided finely."""
    days, rates = 45, [1, 2, 3, 4, 5]
    outcome = simulate(policy, rates * 20, budget=1, runs=100 * days, interval=0.01, known=True, warm_up=1500)
    seen = [sum(outcome.visits[n::5]) / 20 / days for n in range(5)]
    assert seen == pytest.approx(visit_rates, abs=0.04)
    expected = sum(f / rate * -math.expm1(-rate / f) for rate, f in zip(rates, seen, strict=True) if f) / 5
    assert expected == pytest.approx(freshness, abs=0.002)
    assert outcome.freshness == pytest.approx(freshness, abs=0.01)


def test_the_published_simulation_is_what_the_policies_do():
    published = (ROOT / "docs" / "watch.md").read_text()
    outcomes = {policy: thousand_pages(policy) for policy in POLICIES}
    for policy, outcome in outcomes.items():
        assert f"| `{policy}` | {outcome.freshness:.3f} | {outcome.caught:,} |" in published
    assert outcomes["optimal"].freshness > outcomes["uniform"].freshness > outcomes["proportional"].freshness
    assert outcomes["proportional"].caught > outcomes["uniform"].caught


@pytest.mark.parametrize(("visits", "changes"), [(10, 3), (10, 10), (1, 1), (50, 1)])
def test_even_intervals_give_the_known_estimate(visits, changes):
    times = {"changed_time": 2.0 * changes, "steady_time": 2.0 * (visits - changes)}
    history = History(id=1, checked=0, intervals=visits, changes=changes, **times)
    assert history.rate == pytest.approx(-math.log((visits - changes + 0.5) / (visits + 0.5)) / 2)


def test_optimal_gives_up_on_a_restless_page_but_not_on_a_start_page_or_hub():
    def page(id_, changes, **facts):
        times = {"changed_time": changes, "steady_time": 20 - changes}
        return History(id=id_, checked=0, intervals=20, changes=changes, **times, **facts)

    pages = [
        page(0, 20, is_start=True),
        page(1, 20, links=80),
        page(2, 20),
        *(page(n, 5) for n in range(3, 20)),
    ]
    chosen = {page.id for page in OptimalRevisit().choose(pages, budget=6, now=HUB_RUNS, run=HUB_RUNS)}
    assert len(chosen) == 6
    assert {0, 1} < chosen
    assert 2 not in chosen
