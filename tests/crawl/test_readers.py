"""Reading pages in other processes changes no result."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.cli import crawl_args, wait_until
from tests.support.gate import Gate
from tests.support.site import page

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two cores")

EAGER = """
from webcrawl.extract import pool, reader
reader._DEADLINE = DEADLINE
pool._WINDOW = pool._HOLDS_BACK = pool._WORTH_A_PROCESS = 0
class Extension: pass
"""
OPTIONS = {"corpus": "yes", "fragments": "yes", "assets": "yes", "fields": "first=p::text", "max_time": "0"}
ROUTES = {"/": page(*(f"/p{n}?q={n}" for n in range(60)))} | {
    f"/p{n}?q={n}": page("/#top", f"/p{n // 2}?q={n // 2}#part", text=f"Grüße aus Seite {n * 7919}. " * 200)
    for n in range(60)
}


def eager(cli, site, deadline=10, **options):
    (cli.folder / "eager.py").write_text(f"DEADLINE = {deadline}{EAGER}")
    return crawl_args(site.url, EXTENSIONS='{"eager.Extension": 0}', **OPTIONS | options)


def readers(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    return [int(pid) for pid in children if is_reader(pid)]


def is_reader(pid):
    try:
        return b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()
    except OSError:  # another child, which has ended since it was listed
        return False


def is_waiting_for_pages(pid):
    return (
        len(list(Path(f"/proc/{pid}/task").iterdir())) > 1
    )  # its last step in starting is to begin a thread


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
    wait_until(lambda: is_waiting_for_pages(pids[0]))
    if victim != "nobody":
        os.kill(pids[0] if victim == "a reader" else process.pid, signal.SIGKILL)
    if victim == "the crawl":
        process.wait()
        process = cli.start(*eager(cli, site))
    gate.reopen()
    assert "Traceback" not in cli.finish(process).stderr
    wait_until(lambda: not any(map(is_running, pids)))
    assert results(cli) == results(other_cli)


@pytest.mark.parametrize(("deadline", "max_time"), [(1, "0"), (600, "5s")], ids=["deadline", "max_time"])
def test_a_reader_that_is_stopped_does_not_hang_the_crawl(cli, serve, deadline, max_time):
    site = serve(gate := Gate(ROUTES, 30))
    gate.wait(process := cli.start(*eager(cli, site, deadline, max_time=max_time)))
    wait_until(lambda: readers(process))
    (pid,) = readers(process)[:1]
    wait_until(lambda: is_waiting_for_pages(pid))
    time.sleep(0.2)
    os.kill(pid, signal.SIGSTOP)
    gate.reopen()
    cli.finish(process, timeout=60)
    assert not is_running(pid)
    assert cli.summary["pages"] == len(ROUTES) or max_time != "0"


def test_a_script_without_a_main_guard_runs_once_though_a_reader_starts(cli, serve):
    site = serve(gate := Gate(ROUTES, 30))
    (cli.folder / "script.py").write_text(
        f"DEADLINE = 10{EAGER}print('began', flush=True)\n"
        "from scrapy.crawler import CrawlerProcess\nfrom webcrawl.spiders.site import SiteSpider\n"
        "process = CrawlerProcess({'PRINT_LINKS': False, 'LOG_ENABLED': False})\n"
        f"process.crawl(SiteSpider, start_url={site.url!r})\nprocess.start()"
    )
    with subprocess.Popen(
        [sys.executable, "script.py"], cwd=cli.folder, env=cli.env, stdout=subprocess.PIPE
    ) as process:
        wait_until(lambda: any(map(is_waiting_for_pages, readers(process))))
        gate.reopen()
        assert process.communicate(timeout=60)[0] == b"began\n"


def test_a_crawl_inside_a_daemon_reads_its_pages_itself(cli, serve):
    args = eager(cli, serve(ROUTES))
    with (cli.folder / "eager.py").open("a") as module:
        module.write("import multiprocessing\nmultiprocessing.current_process()._config['daemon'] = True\n")
    cli(*args)
    assert cli.summary["pages"] == len(ROUTES)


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
