"""Many hosts at the default pace, one of them hanging and one with a long Crawl-delay."""

from collections import defaultdict
from itertools import pairwise

from tests.benchmark.generated import Shape, serve_generated, write_starts
from tests.benchmark.measure import BenchmarkError, crawl, measure, scratch
from tests.benchmark.tables import print_table

SHAPE = Shape(hanging_host="host0.test", slow_host="host1.test")


def add_flags(parser):
    parser.add_argument("--hosts", type=int, default=200, help="how many, the two odd ones included")
    parser.add_argument("--seconds", type=int, default=70, help="how long to crawl")


def run(flags):
    with serve_generated(SHAPE) as site, scratch() as folder:
        names = write_starts(folder, flags.hosts)
        command = crawl(None, start_file="starts.txt", max_time=f"{flags.seconds}s")
        usage = measure(command, folder, proxy=site.origin)
        log = site.take_log()
    times = defaultdict(list)
    for hit in log:
        times[hit.host].append(hit.time)
    if set(times) != set(names):
        raise BenchmarkError(f"only {len(times)} of {len(names)} hosts were contacted")

    groups = {
        "Ordinary": ([name for name in names if name not in (SHAPE.hanging_host, SHAPE.slow_host)], 1),
        f"`Crawl-delay: {SHAPE.crawl_delay}`": ([SHAPE.slow_host], SHAPE.crawl_delay),
        "Hanging": ([SHAPE.hanging_host], 1),
    }
    span, rows = log[-1].time - log[0].time, []
    for title, (members, delay) in groups.items():
        requests = sum(len(times[name]) for name in members)
        permitted = len(members) * (span // delay + 1)
        gaps = [later - earlier for name in members for earlier, later in pairwise(times[name])]
        shortest = f"{min(gaps):.3f}" if gaps else ""
        too_short = sum(gap < delay for gap in gaps)
        rows.append(
            [title, len(members), f"{requests:,}", f"{requests / permitted:.1%}", shortest, too_short]
        )
    print_table(
        f"{flags.hosts} hosts for {span:.0f} s: {usage.cpu:.1f} s of CPU, {usage.memory:.0f} MB",
        ["Kind", "Hosts", "Requests", "Of the permitted rate", "Shortest gap s", "Gaps too short"],
        rows,
    )
