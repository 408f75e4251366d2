"""What a diff must say, and what it must keep to itself."""

import sqlite3
from contextlib import closing

import pytest

from tests.analysis.finished import Finished
from tests.support.cli import Cli
from tests.support.site import Site, page, plain, redirect
from webcrawl.store.packing import decode_fields, encode, expanded

pytestmark = pytest.mark.xdist_group("quiet")
NOINDEX = '<meta name="robots" content="noindex">'
PATHS = (
    "/hides",
    "/moves",
    "/barred",
    "/shows",
    "/titled",
    "/post",
    "/special",
    "/random",
    "/still",
    "/more",
    "/yet-more",
)


def wiki(*, is_later=False, is_edited=False):
    """Later, only its special page and its random redirect differ. Edited, it has a new comment too."""

    def entry(name, *hrefs, title=None, text="", head=""):
        widget = f'<aside>Newest comment: <a href="{"/post" if is_edited else "/still"}">here</a></aside>'
        links = "".join(f'<a href="{href}">link</a>' for href in hrefs)
        return page(title=title or name, head=head, text=f"<main><h1>{name}</h1>{text}{links}</main>{widget}")

    special = f"/log/{is_later}"
    return {
        "/": entry("Home", *PATHS),
        "/hides": entry("Hides", head=NOINDEX * is_edited),
        "/moves": entry("Moves", head='<link rel="canonical" href="https://staging.test/moves">' * is_edited),
        "/barred": entry("Barred"),
        "/robots.txt": plain("User-agent: *\nDisallow: /barred\n" * is_edited),
        "/shows": entry("Shows", head=NOINDEX * (not is_edited)),
        "/titled": entry(
            "Titled", title=f"{is_edited}", head=f'<meta name="description" content="{is_edited}">'
        ),
        "/post": entry("Post", text="A comment" * is_edited),
        **{path: entry(path) for path in ("/still", "/more", "/yet-more")},
        "/special": entry("Special", special, *["/gone"] * is_edited, text=f"{is_later}", head=NOINDEX),
        special: entry("Log", "/long-gone", head=NOINDEX),
        "/random": redirect("/post" if is_later else "/still"),
    }


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    cli, site = Cli(tmp_path_factory.mktemp("quiet") / "work"), Site({})
    try:
        for state in ({}, {"is_later": True}, {"is_later": True, "is_edited": True}):
            site.routes = wiki(**state)
            cli.crawl(site.url, JOBDIR="crawls/one")
        site.routes = {"/": page(*PATHS), "/robots.txt": plain("User-agent: *\nDisallow: /\nAllow: /$\n")}
        cli.crawl(site.url, JOBDIR="crawls/one", status=1)
        site.routes = {"/other": page()}
        cli.crawl(f"{site.url}other", JOBDIR="crawls/one", max_loss=1)
    finally:
        site.stop()
    return Finished(cli, site)


def test_an_untouched_application_has_no_changes_unless_all_are_asked_for(runs):
    assert "no changes" in runs.cli("diff", "--run", 2).stdout
    rows = runs.rows("diff", "--run", 2, "--all", "-O", "-", status=4)
    assert {row["url"] for row in rows if row["change"] == "page_changed"} == {"/special", "/random"}


def test_each_change_says_what_changed(runs):
    rows = runs.rows("diff", "--run", 3, "-O", "-", status=4)
    said = {(r["change"], r["url"]): r["detail"] for r in rows if not r["change"].startswith("link_")}
    assert {key: detail for key, detail in said.items() if detail != "only the surroundings"} == {
        ("newly_broken", "/gone"): "404 Not Found",
        ("site_changed", "/robots.txt"): "its rules changed",
        ("page_hidden", "/hides"): "noindex",
        ("page_hidden", "/moves"): "its canonical is https://staging.test/moves",
        ("page_hidden", "/barred"): "forbidden by robots.txt",
        ("page_shown", "/shows"): "was: noindex",
        ("page_changed", "/titled"): "title and description",
        ("page_changed", "/post"): "main text",
    }


def test_a_shared_widget_is_one_line(runs):
    table = runs.cli("diff", "--run", 3, status=4).stdout.replace(runs.site.origin, "")
    assert table.count("surroundings") == 1
    assert "and 5 more pages: only the surroundings; gained /post; lost /still" in table
    assert "\nlink_" not in table


def test_a_run_that_failed_by_max_loss_can_be_compared(runs):
    done = runs.cli("diff", "--run", 4, "--only", "page_hidden", status=4)
    assert "6 page_hidden" in done.stdout
    assert "max_loss" in done.stderr


def test_runs_of_different_starts_are_refused(runs):
    assert "source=" in runs.cli("diff", status=2).stderr


def test_a_run_without_the_newer_facts_raises_no_false_alarm(cli, serve):
    site = serve(wiki(is_later=True, is_edited=True))
    cli.crawl(site.url)
    with (
        closing(sqlite3.connect(cli.crawl_folder / "crawl.sqlite")) as store,
        store,
    ):  # as version 0.1.0 stored it
        for id_, facts in store.execute("SELECT id, facts FROM versions").fetchall():
            newer = ("size", "content_sum", "description", "h1", "canonical")
            older = {
                name: value for name, value in decode_fields(expanded(facts)).items() if name not in newer
            }
            store.execute("UPDATE versions SET facts = ?, digest = '' WHERE id = ?", (encode(older), id_))
        store.execute("UPDATE runs SET reader = 1")
    cli.crawl(site.url)
    assert "no changes" in cli("diff").stdout
    assert "no changes" in cli("diff", "--run", 1, "--against", 2).stdout
    done = cli("audit", "--run", 1, "--checks", "all", "-O", "found.jsonl", status=4)
    assert {row["problem"] for row in cli.rows("found.jsonl")} == {
        "broken_link",
        "redirect",
        "noindex",
        "blocked_by_robots",
    }
    assert done.stderr.count("older webcrawl") == 1


def test_a_new_anti_forgery_token_in_a_link_is_no_change(cli, serve):
    site = serve(routes := {})
    for token in ("1a2b3c", "4d5e6f"):
        routes["/"] = page(f"/leave?action=logout&_wpnonce={token}", text="Welcome")
        cli.crawl(site.url)
    assert "no changes" in cli("diff").stdout
