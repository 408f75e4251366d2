"""However a crawl is stopped, the same command ends with the result of an uninterrupted one."""

import json
import random
import resource
import signal
import time
from collections import Counter

import pytest

from tests.support.cli import crawl_args, wait_until
from tests.support.crawled import assert_says
from tests.support.gate import Gate, flat_site
from tests.support.graphs import RandomGraph
from tests.support.site import page, plain

EARLIER = '{"from": "an earlier run", "to": "is left alone"}\n'


def sorted_lines(path):
    return sorted(path.read_text().splitlines(keepends=True))


@pytest.mark.long
def test_20_kills_at_random_moments_change_nothing_in_the_result(cli, other_cli, serve):
    chance = random.Random(20)
    graph = RandomGraph(seed=20, size=1200, links=5, slowest=0.02)
    gate = Gate(graph.routes)
    site = serve(gate)
    other_cli.crawl(site.url, DEPTH_LIMIT=0)
    assert other_cli.edges(site) == graph.edges()

    # Scrapy takes -O or -o but not both, so the appended feed is a setting.
    feeds = {
        "replaced.jsonl": {"format": "jsonlines", "mode": "overwrite"},
        "appended.jsonl": {"format": "jsonlines", "mode": "append"},
    }
    command = crawl_args(site.url, DEPTH_LIMIT=0, FEEDS=json.dumps(feeds))
    (cli.folder / "appended.jsonl").write_text(EARLIER)
    for kill in range(20):
        gate.reopen(chance.randint(0, 80))
        process = cli.start(*command, cold=kill % 5 == 0)
        if kill % 5:
            gate.wait(process)
            time.sleep(chance.choice([0, chance.uniform(0, 0.02), chance.uniform(0, 0.6)]))
        else:  # while it starts, opens the store or replays
            time.sleep(chance.uniform(0.3, 0.9))
        process.kill()
        cli.finish(process, status=-signal.SIGKILL)
    gate.reopen()
    assert "Continuing run 1" in cli(*command).stderr

    expected = sorted_lines(other_cli.crawl_folder / "links.jsonl")
    assert sorted_lines(cli.crawl_folder / "links.jsonl") == expected
    assert sorted_lines(cli.folder / "replaced.jsonl") == expected
    assert sorted_lines(cli.folder / "appended.jsonl") == sorted([EARLIER, *expected])
    assert (cli.folder / "appended.jsonl").read_text().startswith(EARLIER)
    fields = ("url", "outcome", "status", "depth", "parent", "final_url", "inlinks", "outlinks")
    resumed, clean = ([[row[f] for f in fields] for row in c.export("pages")] for c in (cli, other_cli))
    assert resumed == clean


def test_a_kill_loses_nothing_that_was_answered_over_a_second_before(cli, serve):
    routes, edges = flat_site(60)
    gate = Gate(routes, 30)
    site = serve(gate)
    process = cli.start(*crawl_args(site.url))
    gate.wait(process)
    time.sleep(2)
    process.kill()
    process.wait()
    with (cli.crawl_folder / "links.jsonl").open("a") as file:
        file.write('{"from": "a line torn by the cra')

    gate.reopen()
    cli.crawl(site.url)
    assert sorted(gate.answered) == sorted(routes)
    assert cli.edges(site) == edges


@pytest.mark.parametrize(
    ("number", "flag", "name"),
    [(signal.SIGINT, "-O", "out.json"), (signal.SIGTERM, "-o", "out.jsonl")],
    ids=["Ctrl-C", "SIGTERM"],
)
def test_a_signal_leaves_valid_files_and_nothing_answered_is_fetched_again(cli, serve, number, flag, name):
    def feed():
        rows = json.loads((cli.folder / name).read_text()) if name == "out.json" else cli.rows(name)
        return Counter(row["link"] for row in rows)

    routes, edges = flat_site(60)
    gate = Gate(routes, 30)
    site = serve(gate)
    command = crawl_args(site.url, flag, name, DOWNLOAD_TIMEOUT=100)
    process = cli.start(*command)
    gate.wait(process)
    process.send_signal(number)
    # The hanging requests would keep it for longer than this.
    assert_says(cli.finish(process, status=3, timeout=15), "same command")
    assert len(cli.edges(site)) == feed().total() == 60 + 29

    gate.reopen()
    assert "Continuing run 1" in cli(*command).stderr
    assert sorted(gate.answered) == sorted(routes)
    assert cli.edges(site) == edges
    assert list(feed().values()) == [1] * len(edges)


def test_a_signal_does_not_wait_for_a_long_crawl_delay(cli, serve):
    site = serve({"/robots.txt": plain("User-agent: *\nCrawl-delay: 50\n"), "/": page()})
    process = cli.start(*crawl_args(site.url))
    wait_until(lambda: site.log)
    time.sleep(0.2)
    process.terminate()
    assert "Traceback" not in cli.finish(process, status=3, timeout=15).stderr
    assert site.targets == []


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="it needs Linux's prlimit")
def test_a_full_disk_is_a_plain_failure_and_the_same_command_continues(cli, serve):
    paths = [f"/{'long-' * 20}{number}" for number in range(200)]
    site = serve(lambda hit: page(*paths[:: 1 if hit.target == "/" else 10]))
    command = crawl_args(site.url, "-o", "out.jsonl")
    process = cli.start(*command)
    # Writes fail past this size, as they do on a full disk.
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (600_000, 600_000))
    done = cli.finish(process, status=1)
    assert_says(done, "cannot", "same command")
    assert "Traceback" not in done.stderr

    assert "Continuing run 1" in cli(*command).stderr
    edges = sorted([("/", path) for path in paths] + [(path, to) for path in paths for to in paths[::10]])
    assert cli.edges(site) == cli.edges(site, "out.jsonl") == edges
