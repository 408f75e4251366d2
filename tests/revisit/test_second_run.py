import sqlite3
from collections import Counter

import pytest

from tests.support.manuals import MANUALS, serve_manual
from tests.support.prose import article, prose
from tests.support.site import page, redirect, with_etags


def answers(site):
    """Target: status, of the requests since the last call."""
    seen = {hit.target: hit.status for hit in site.log if hit.target != "/robots.txt"}
    site.log.clear()
    return seen


@pytest.mark.skipif(bool(MANUALS["postgresql"].missing), reason=MANUALS["postgresql"].missing)
def test_an_unchanged_manual_costs_only_304s_and_little_space(cli):
    with serve_manual("postgresql") as nginx:
        cli.crawl(nginx.start_url, "-O", "first.jsonl")
        size = (cli.crawl_folder / "crawl.sqlite").stat().st_size
        nginx.clear_log()
        cli.crawl(nginx.start_url, "-O", "second.jsonl")
        statuses = Counter(hit.status for hit in nginx.log if hit.target != "/robots.txt")
    assert statuses == {304: cli.summary["pages"]}
    assert sorted(map(str, cli.rows("first.jsonl"))) == sorted(map(str, cli.rows("second.jsonl")))
    assert (cli.crawl_folder / "crawl.sqlite").stat().st_size - size < 150 * sum(
        cli.summary["outcomes"].values()
    )
    cli("diff")


def test_none_asks_only_for_new_pending_and_failed_urls(cli, serve):
    routes = {
        "/": page("/old", "/gone", "/a"),
        "/old": redirect("/a"),
        "/a": page("/deep"),
        "/deep": page("/"),
    }
    site = serve(routes)
    cli.crawl(site.url, DEPTH_LIMIT=1)
    answers(site)
    cli.crawl(site.url, "-O", "all.jsonl", revisit="none")
    assert answers(site) == {"/gone": 404, "/deep": 200}
    assert len(cli.edges(site, "all.jsonl")) == 6


def test_a_budget_goes_round_the_known_pages_and_new_urls_are_free(cli, serve):
    paths = [f"/p{n}" for n in range(5)]
    routes = {"/": page(*paths)} | {path: page("/") for path in paths}
    site = serve(with_etags(routes))
    cli.crawl(site.url)
    answers(site)
    routes |= {"/": page(*paths, "/new"), "/new": page()}
    cli.crawl(site.url, budget=3)
    second = answers(site)
    assert (second.pop("/"), second.pop("/new"), list(second.values())) == (200, 200, [304, 304])
    cli.crawl(site.url, budget=3)
    assert set(answers(site)) == set(paths) - set(second)
    assert len(cli.edges()) == 11


def test_a_page_is_fetched_in_full_only_when_the_store_lacks_what_the_run_needs(cli, serve):
    site = serve(with_etags({"/": article(prose(1) + "<img src=/logo.png>", "/a"), "/a": article(prose(2))}))
    cli.crawl(site.url)
    answers(site)
    cli.crawl(site.url, corpus="yes", assets="yes")
    assert answers(site) == {"/": 200, "/a": 200, "/logo.png": 404}
    cli.crawl(site.url, corpus="yes")
    assert answers(site) == {"/": 304, "/a": 304}
    assert cli.edges(site) == [("/", "/a")]
    assert [row["text"] for row in cli.export("corpus")] == [prose(1), prose(2)]


def test_a_nonce_in_the_markup_is_no_change_but_a_word_is(cli, serve):
    run = 1

    def noisy(hit):
        return page("/news", text=f"Hello<script nonce={run}>t={run}</script><input type=hidden value={run}>")

    site = serve({"/": noisy, "/news": lambda hit: page(text=f"Day {run}")})
    cli.crawl(site.url)
    run = 2
    cli.crawl(site.url)
    cli("runs", "--keep", "1")
    db = sqlite3.connect(cli.crawl_folder / "crawl.sqlite")
    history = db.execute(
        "SELECT u.url, intervals, changes FROM history h JOIN urls u ON u.id = h.url"
    ).fetchall()
    db.close()
    assert sorted(history) == [(site.url, 1, 0), (site.url + "news", 1, 1)]
