"""With no depth limit, endless sites end by themselves and long real ones are crawled whole."""

import hashlib
from datetime import date, timedelta
from urllib.parse import quote

import pytest

from tests.support.crawled import Crawled, assert_says
from tests.support.site import page, redirect

DAY = timedelta(days=1)
FIRST_POST = date(2015, 1, 1)


def months(hit):
    year, month = map(int, hit.target.split("/")[2:4]) if hit.target != "/" else (2024, 6)
    around = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1))
    hrefs = (f"/calendar/{year}/{month + 1:02}/" for year, month in around)
    return page("/", *hrefs, text=f"<h1>{date(year, month, 1):%B %Y}</h1>No events.")


def days(hit):
    day = date.fromisoformat(hit.target.partition("=")[2] or "2024-06-01")
    return page("/", f"/?day={day - DAY}", f"/?day={day + DAY}", text=f"Nothing on {day:%A, %d %B %Y}.")


TRAPS = {
    "one relative folder": ("repeating_path", lambda hit: page("more/")),
    "several relative folders": ("repeating_path", lambda hit: page("docs/", "blog/", "shop/")),
    "an appended parameter": (
        "growing_query",
        lambda hit: page(*(hit.target + ("&" if "?" in hit.target else "?") + p for p in ("a=1", "b=2"))),
    ),
    "a nested return address": ("growing_query", lambda hit: page("/in?next=" + quote(hit.target, safe=""))),
    "a calendar of months": ("calendar", months),
    "a calendar of days": ("calendar", days),
}


def without_robots(routes):
    return lambda hit: None if hit.target == "/robots.txt" else routes(hit)


@pytest.fixture(scope="module")
def traps(serve_shared):
    return {name: serve_shared(without_robots(routes)) for name, (_, routes) in TRAPS.items()}


@pytest.fixture(scope="module")
def crawled(new_cli, traps):
    return Crawled(new_cli(), None, start=[site.url for site in traps.values()], DEPTH_LIMIT=0)


@pytest.mark.xdist_group("traps")
@pytest.mark.parametrize("name", TRAPS)
def test_a_trap_ends_within_2000_requests_and_its_rule_is_recorded(crawled, traps, name):
    site = traps[name]
    rows = [row for url, row in crawled.pages.items() if url.startswith(site.url)]
    assert len(site.log) <= 2000
    assert {row["detail"] for row in rows if row["outcome"] == "trap"} == {TRAPS[name][0]}


@pytest.mark.xdist_group("traps")
def test_the_summary_says_what_was_cut_and_how_to_lift_it(crawled):
    assert_says(crawled.done, "trap", "-a traps=no")


def test_traps_no_lifts_the_rules(cli, serve):
    site = serve(lambda hit: page("more/") if hit.target.count("more") < 60 else redirect("/"))
    cli.crawl(site.url, DEPTH_LIMIT=0, traps="no")
    assert len(site.targets) == 61


def listing(hit):
    number = int(hit.target.partition("=")[2] or 1)
    return page(*([f"/list?page={number + 1}"] if number < 3000 else []), text=f"Page {number} of 3000")


def diary(hit):
    day = date(*map(int, hit.target.split("/")[1:4])) if hit.target != "/" else FIRST_POST - DAY
    words = hashlib.sha256(str(day).encode()).hexdigest().translate(str.maketrans("0123456789", "ghij klmno"))
    return page(*([f"/{day + DAY:%Y/%m/%d}/"] if day.year < 2025 else []), text=f"<h1>{day}</h1>{words}")


def catalogue(hit):
    if hit.target == "/":
        return page(*(f"/item?id={number}" for number in range(1, 5001)))
    return page(text="In stock.")


@pytest.mark.long
def test_long_real_sites_are_never_cut(cli, serve):
    sites = [serve(without_robots(routes)) for routes in (listing, diary, catalogue)]
    Crawled(cli, None, start=[site.url for site in sites], DEPTH_LIMIT=0, timeout=400)
    posts = (date(2025, 1, 1) - FIRST_POST).days + 1
    assert [len(set(site.targets)) for site in sites] == [3000, 1 + posts, 1 + 5000]
