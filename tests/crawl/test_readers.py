"""Reading pages in other processes changes no result."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import ROOT, crawl_args, wait_until
from tests.support.gate import Gate
from tests.support.site import page

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two cores")

EAGER = """
from webcrawl.extract import pool
pool._WINDOW = pool._HOLDS_BACK = pool._WORTH_A_PROCESS = 0
class Extension: pass
"""
OPTIONS = {"corpus": "yes", "fragments": "yes", "assets": "yes", "fields": "first=p::text", "max_time": "0"}
ROUTES = {"/": page(*(f"/p{n}?q={n}" for n in range(60)))} | {
    f"/p{n}?q={n}": page("/#top", f"/p{n // 2}?q={n // 2}#part", text=f"Grüße aus Seite {n * 7919}. " * 200)
    for n in range(60)
}


def eager(cli, site):
    (cli.folder / "eager.py").write_text(EAGER)
    return crawl_args(site.url, EXTENSIONS='{"eager.Extension": 0}', **OPTIONS)


def readers(process):
    return list(map(int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()))


def results(cli):
    varying = {"checked": 0, "seconds": 0, "fetched_at": 0}
    return [[row | varying for row in cli.export(what)] for what in ("pages", "links", "corpus")]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("victim", ["nobody", "a reader", "the crawl"])
def test_the_results_are_those_of_one_process_whoever_is_killed(cli, other_cli, serve, victim):
    site = serve(gate := Gate(ROUTES))
    other_cli.crawl(site.url, **OPTIONS)
    gate.reopen(30)
    gate.wait(process := cli.start(*eager(cli, site)))
    wait_until(lambda: readers(process))
    pids = readers(process)
    if victim != "nobody":
        os.kill(pids[0] if victim == "a reader" else process.pid, signal.SIGKILL)
    if victim == "the crawl":
        process.wait()
        process = cli.start(*eager(cli, site))
    gate.reopen()
    assert "Traceback" not in cli.finish(process).stderr
    wait_until(lambda: not any(map(is_running, pids)))
    assert results(cli) == results(other_cli)


BEHIND = """
import asyncio, os, signal
from scrapy.http import HtmlResponse
from webcrawl.extract import pool
from webcrawl.extract.reading import Reading, Role

async def main():
    readers = pool.ReaderPool(Reading(), lambda: 100)

    def read(name):
        response = HtmlResponse(f"http://a.test/{name}", body=f"<title>{name}</title>{'<p>' * 99_999}".encode())
        return asyncio.ensure_future(readers.read(response, response.url, Role.PAGE))

    while not readers.processes:
        await read("early")
    os.kill(readers.processes[0].pid, signal.SIGSTOP)
    pool._BEHIND, readers._most = 1e-9, 1
    sent, kept = read("sent"), read("kept")
    print((await kept).title, sent.done())
    os.kill(readers.processes[0].pid, signal.SIGCONT)
    print((await sent).title)
    readers.close()

asyncio.run(main())
"""


def test_the_crawl_reads_pages_itself_while_its_reader_is_behind():
    command = [sys.executable, "-c", EAGER + BEHIND]
    assert subprocess.check_output(command, cwd=ROOT, text=True, timeout=60) == "kept False\nsent\n"


def test_a_small_crawl_starts_no_process(cli, serve):
    site = serve(gate := Gate(ROUTES, 50))
    gate.wait(process := cli.start(*crawl_args(site.url)))
    assert readers(process) == []


def test_a_small_budget_on_a_large_site_starts_no_process(cli, serve):
    heavy = "<p>word</p>" * 20_000
    routes = {"/": page(*(f"/{n}" for n in range(5000)))} | {
        f"/{n}": page(text=f"{n} {heavy}") for n in range(99)
    }
    site = serve(gate := Gate(routes, 55))
    gate.wait(process := cli.start(*crawl_args(site.url, max_pages=60, CONCURRENT_REQUESTS_PER_DOMAIN=2)))
    assert readers(process) == []
