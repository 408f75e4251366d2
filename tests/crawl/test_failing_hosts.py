import sqlite3

import pytest

from tests.support.cli import crawl_args
from tests.support.crawled import Crawled, assert_says
from tests.support.gate import Gate, flat_site
from tests.support.site import Reply, page


def test_when_the_start_host_goes_away_its_pages_stay_pending_and_the_same_command_fetches_them(cli, serve):
    routes, edges = flat_site(60)
    gate = Gate(routes, 20)
    site = serve(gate)
    command = crawl_args(site.url, OUTAGE_TIMEOUT=2)
    process = cli.start(*command)
    gate.wait(process)
    site.stop()
    gate.reopen(0)
    assert_says(cli.finish(process, status=3), f"127.0.0.1:{site.port}", "same command")
    assert {path: row["outcome"] for path, row in cli.pages(site).items()} == {
        path: "ok" if path in gate.answered else "pending" for path in routes
    }

    back = serve(routes, port=site.port)
    assert "Continuing run 1" in cli(*command).stderr
    assert sorted(gate.answered + back.targets) == sorted(routes)
    assert cli.edges(site) == edges


def test_a_short_outage_costs_no_page(cli, serve):
    routes, edges = flat_site(40)

    def answer(hit):
        # After ten requests, it hangs up on everything for a second.
        is_down = len(site.log) > 10 and hit.time < site.log[10].time + 1
        return Reply(raw=b"") if is_down else routes.get(hit.target)

    site = serve(answer)
    cli.crawl(site.url)
    assert cli.edges(site) == edges


def test_pages_that_always_fail_are_only_results(cli, serve):
    failing = {
        "/hangs-up": Reply(raw=b""),
        "/not-http": Reply(raw=b"\x00\x01 nonsense\r\n\r\n"),
        "/500": page(status=500),
        "/bad-gzip": Reply(b"not gzip", headers={"Content-Type": "text/html", "Content-Encoding": "gzip"}),
    }
    site = serve(failing | {"/": page(*failing, "/fine"), "/fine": page("/last"), "/last": page()})
    crawled = Crawled(cli, site)

    assert list(map(crawled.outcome, failing)) == ["network_error"] * 2 + ["http_error", "network_error"]
    assert crawled.pages["/hangs-up"]["detail"]
    assert crawled.outcome("/last") == "ok"
    assert site.targets.count("/500") == 4  # RETRY_TIMES is 2, and a last try follows


@pytest.mark.parametrize(("status", "width"), [(502, 1), (522, 8), (500, 8)])
def test_a_site_that_fails_behind_a_proxy_that_still_serves_robots_txt_stays_pending(
    cli, serve, status, width
):
    def answer(hit):
        if hit.target == "/robots.txt":
            return None
        return page(*(f"/p{n}" for n in range(width))) if len(site.targets) == 1 else Reply(status=status)

    site = serve(answer)
    cli.crawl(site.url, OUTAGE_TIMEOUT=0, status=3)
    assert (cli.summary["broken"], cli.summary["waiting"]) == (0, width)


def test_a_page_that_asks_for_an_hour_is_obeyed_across_a_resume_and_then_blocks_no_other(cli, serve):
    def behind_cookie(hit):
        return page() if hit.headers["Cookie"] == "seen=1" else Reply(status=403)

    front = page("/closed", "/a", "/b")
    front.headers["Set-Cookie"] = ["seen=1", "odd=\x01"]
    closed = Reply(status=503, headers={"Retry-After": "3600"})
    site = serve({"/": front, "/closed": closed, "/a": behind_cookie, "/b": behind_cookie})
    options = {"CONCURRENT_REQUESTS_PER_DOMAIN": 1, "COOKIES_ENABLED": True}  # which survive the stop
    for _ in range(2):
        assert "Retry-After" in cli.crawl(site.url, status=3, **options).stderr
        assert site.targets == ["/", "/closed"]
    with sqlite3.connect(cli.crawl_folder / "crawl.sqlite") as db:
        db.execute("UPDATE notes SET noted = noted - 3600")  # an hour passes
    cli.crawl(site.url, **options)
    assert site.targets == ["/", "/closed", "/a", "/b", "/closed"]
    assert cli.summary["outcomes"] == {"http_error": 1, "ok": 3}


def test_a_server_that_closes_each_connection_unannounced_loses_no_page(cli, serve):
    paths = [f"/p{n}" for n in range(150)]
    abrupt = Reply(raw=b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
    cli.crawl(serve({"/": page(*paths)} | dict.fromkeys(paths, abrupt)).url)
    assert cli.summary["outcomes"] == {"ok": 151}


def test_a_page_that_always_fails_keeps_its_tries_across_a_stop_and_goes_last(cli, serve):
    gate = Gate({"/": page("/bad", "/fine"), "/bad": Reply(status=500), "/fine": page()}, allowed=3)
    command = crawl_args(serve(gate).url, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    gate.wait(process := cli.start(*command))
    process.terminate()
    cli.finish(process, status=3)
    gate.reopen()
    cli(*command)
    assert gate.answered == [
        "/",
        "/bad",
        "/bad",
        "/fine",
        "/bad",
        "/fine",
        "/bad",
    ]  # a canary, and the last try
    assert cli.summary["outcomes"] == {"http_error": 1, "ok": 2}
