import signal

import pytest

from tests.support.cli import crawl_args
from tests.support.gate import Gate
from tests.support.prose import article, prose


def endless(hit):
    if hit.target != "/robots.txt":
        path = hit.target.rstrip("/")
        return article(
            prose(path) if len(path) % 4 == 0 else "Short.", *(f"{path}/{c}{len(path)}x" for c in "abcde")
        )
    return None


def test_a_corpus_ends_at_exactly_max_docs(cli, serve):
    done = cli.crawl(serve(endless).url, corpus="yes", DEPTH_LIMIT=0, max_docs=100)
    assert len(cli.export("corpus")) == 100
    assert "max_docs" in done.stderr


def test_max_pages_is_exact_under_concurrency_and_across_a_resume(cli, serve):
    paths = [f"/p{n}" for n in range(200)]
    gate = Gate({"/": article("", *paths)} | {path: article("") for path in paths}, allowed=20)
    site = serve(gate)
    process = cli.start(*crawl_args(site.url, max_pages=57))
    gate.wait(process)
    process.send_signal(signal.SIGTERM)
    cli.finish(process, status=3)
    gate.reopen()
    cli.crawl(site.url, max_pages=57)
    assert len(gate.answered) == len(set(gate.answered)) == 57
    assert (cli.summary["run"], cli.summary["state"], cli.summary["waiting"]) == (1, "finished", 144)


@pytest.mark.parametrize(
    ("options", "requests", "name"),
    [
        ({"max_depth": 0}, 1, "max_depth=0"),
        ({"max_depth": 2}, 31, "max_depth=2"),
        ({"rank": "simplicity", "min_score": 0.4}, 6, "min_score=0.4"),
    ],
)
def test_the_run_ends_when_nothing_waiting_is_good_enough(cli, serve, options, requests, name):
    site = serve(endless)
    assert f"{name} was reached" in cli.crawl(site.url, DEPTH_LIMIT=0, **options).stderr
    assert len(site.targets) == requests


def test_max_time_ends_a_run_that_is_waiting_for_its_host(cli, serve):
    site = serve(endless)
    done = cli.crawl(site.url, max_time="1s", DOWNLOAD_DELAY=500, ROBOTSTXT_OBEY=False, timeout=60)
    assert "max_time" in done.stderr
    assert site.targets == ["/"]
