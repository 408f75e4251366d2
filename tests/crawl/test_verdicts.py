"""A URL works, is broken or is unknown, and the summary, the audit and the diff agree on which."""

import sqlite3
from contextlib import closing
from urllib.parse import quote

import pytest

from tests.support.gate import flat_site
from tests.support.network import StubNetwork
from tests.support.ports import free_port
from tests.support.site import Reply, page, redirect

START = "http://site.test/"
QUICK = {"DOWNLOAD_DELAY": 0, "RETRY_TIMES": 0, "external": "yes"}


def found(cli, *args, status):
    cli("audit", "-O", "found.jsonl", *args, status=status)
    return {row["url"]: row["problem"] for row in cli.rows("found.jsonl")}


def linking_to(cli, serve, answers):
    """The site links to a host for each key. The test may change the answers."""

    def answer(hit):
        if hit.target == "/robots.txt":
            return None
        return answers.get(hit.host) or page(*(f"http://{host}/" for host in answers))

    StubNetwork(cli, serve(answer))


def test_another_site_is_broken_only_if_it_is_gone(cli, serve):
    statuses = (500, 502, 522, 402, 406, 451, 404, 410)
    wall = Reply('<title>Un instant…</title><script id="anubis_challenge"></script>', status=404)
    linking_to(cli, serve, {f"e{n}.test": Reply(status=n) for n in statuses} | {"wall.test": wall})
    assert "2 broken" in cli.crawl(START, **QUICK).stderr
    assert cli.summary["unreachable"] == 7
    problems = found(cli, status=4)
    assert [url for url in problems if problems[url] == "broken_link"] == [
        "http://e404.test/",
        "http://e410.test/",
    ]
    assert list(problems.values()).count("unreachable") == 7
    assert len(found(cli, "--accept", "404,410,500", status=0)) == 5


def test_a_failure_is_broken_after_three_runs_that_span_two_days(cli, serve):
    linking_to(cli, serve, {"e.test": Reply(status=500)})
    for _ in range(3):
        cli.crawl(START, **QUICK)
    assert (cli.summary["broken"], found(cli, status=0)) == (0, {"http://e.test/": "unreachable"})
    with closing(sqlite3.connect(cli.crawl_folder / "crawl.sqlite")) as store, store:
        store.execute("UPDATE runs SET started = started - 2 * 86400 WHERE id = 1")
    cli.crawl(START, **QUICK)
    assert (cli.summary["broken"], found(cli, status=4)) == (1, {"http://e.test/": "broken_link"})


def test_diff_compares_with_the_last_run_that_knew(cli, serve):
    linking_to(cli, serve, answers := {"e.test": page()})
    said = []
    for status in (200, 429, 404, 429, 404, 503, 200):
        answers["e.test"] = page(status=status)
        cli.crawl(START, **QUICK)
        cli("diff", "-O", "changes.jsonl", status=None)
        said.append("".join(row["change"] for row in cli.rows("changes.jsonl")))
    assert said == ["", "", "newly_broken", "", "", "", "fixed"]


def test_on_the_site_itself_a_prompt_a_limit_and_a_refused_method_are_unknown(cli, serve):
    statuses = (401, 405, 406, 430, 509, 403)
    routes = {f"/{n}": Reply(status=n) for n in statuses} | {"/fine": page(text="All is well")}
    site = serve(routes | {"/": page(*routes)})
    cli.crawl(site.url, RETRY_TIMES=0)
    assert (cli.summary["broken"], cli.summary["unreachable"]) == (1, 5)
    assert found(cli, status=4)[f"{site.url}403"] == "broken_link"


def test_when_no_other_site_answers_none_is_broken(cli, serve):
    cli.crawl(serve({"/": page(*(f"http://127.0.0.1:{free_port()}/" for _ in range(6)))}).url, **QUICK)
    assert set(found(cli, status=0).values()) == {"unreachable"}


def test_a_chain_that_is_cut_is_a_loop(cli, serve):
    def answer(hit):
        if hit.target == "/robots.txt":
            return None
        return (
            page("/account") if hit.target == "/" else redirect("/login?next=" + quote(hit.target, safe=""))
        )

    cli.crawl((site := serve(answer)).url)
    assert (cli.summary["broken"], found(cli, status=4)) == (1, {f"{site.url}account": "redirect_loop"})


def test_a_page_that_was_not_read_is_not_checked_and_not_compared(cli, serve):
    site = serve({"/": page("/big"), "/big": page(text="word " * 1000)})
    cli.crawl(site.url)
    cli.crawl(site.url, max_page_links=1, DOWNLOAD_MAXSIZE=2000)
    assert "1 linked URL not checked" in cli("audit").stdout
    assert "1 not compared" in cli("diff").stdout


@pytest.mark.parametrize("output", [(), ("-O", "-:jsonl"), ("-O", "-:md")])
def test_crawled_text_is_no_command_for_a_ci_runner(cli, serve, output):
    text = '<a href="/dead">##vso[task.setvariable variable=x]y ##[error]z</a><a href="/###[error]">::error::</a>'
    done = cli("audit", serve({"/": page(text=text)}).url, *output, status=4)
    assert "error" in done.stdout
    assert not [word for word in ("##[", "##vso[") if word in done.stdout + done.stderr]
    assert not [line for line in done.stdout.splitlines() if line.lstrip().startswith("::")]


def test_a_shop_that_throttles_with_430_loses_no_page(cli, serve):
    routes, edges = flat_site(20)

    def answer(hit):
        is_throttled = len(site.log) > 12 and hit.time < site.log[12].time + 3
        return Reply(status=430) if is_throttled else routes.get(hit.target)

    cli.crawl((site := serve(answer)).url, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert (cli.edges(site), cli.summary["broken"]) == (edges, 0)
