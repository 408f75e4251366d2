from datetime import date, timedelta
from urllib.parse import quote

import pytest

from webcrawl.urls import traps

SITE = "http://a.test"
DAYS = [date(2020, 1, 1) + timedelta(n) for n in range(400)]


def likenesses(text, picture=lambda day: "/logo.png"):
    return {traps.likeness(f"{SITE}/{day:%Y/%m/%d}", text(day), [], [picture(day)]) for day in DAYS}


def test_empty_days_are_alike():
    assert (
        len(likenesses(lambda day: f"{day:%A %d %B %Y}, week {day:%W}. No events. Took 0.{day:%j} seconds"))
        == 1
    )


def test_days_with_their_own_picture_or_figures_are_not():
    assert len(likenesses(lambda day: "", lambda day: f"/strips/{day}.png")) == len(DAYS)
    assert (
        len(likenesses(lambda day: f"High {day.toordinal() % 37}, low {day.toordinal() % 23}"))
        > len(DAYS) / 2
    )


@pytest.mark.parametrize(
    "target", ["/2024/05", "/c/5/2024", "/?month=05-2024", "/archive/202405", "/?jahr=2024"]
)
def test_dates_are_known_in_their_usual_shapes(target):
    assert traps.is_dated(SITE + target)
    assert not traps.is_dated(f"{SITE}:2024/item?id=202405")


def test_a_query_that_takes_in_the_linking_url_grows_across_paths():
    login = "/login?next=%2F"
    assert traps.query_streak(SITE + login, f"{SITE}/register?next={quote(login, safe='')}", 2) == 3
    assert traps.query_streak(f"{SITE}/list?page=2", f"{SITE}/item?page=2&id=4", 2) == 0


def test_only_links_into_a_pages_own_folders_make_it_a_copy_of_itself():
    assert traps.copies_itself(f"{SITE}/a/b/", [f"{SITE}/a/b/a/", f"{SITE}/a/b/b/"])
    assert not traps.copies_itself(f"{SITE}/shop/all/", [f"{SITE}/shop/all/{x}/{x}" for x in "xyz"])
