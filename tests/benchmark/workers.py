"""Workers that share a crawl through PostgreSQL, nearby and 20 ms away."""

import resource
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field

from tests.benchmark.generated import Shape, serve_generated, write_starts
from tests.benchmark.measure import BenchmarkError, crawl, running, scratch
from tests.benchmark.tables import print_table, progress
from tests.support.distance import at_a_distance
from tests.support.postgres import postgres

FAR = 0.02


@dataclass(frozen=True)
class Work:
    title: str
    hosts: int
    shape: Shape
    teams: tuple  # pairs of the number of workers and the round trip to the database
    settings: dict = field(default_factory=dict)


WORK = {
    "scaling": Work(
        "96 hosts of 40 pages that answer in 200 ms, 8 requests at a time for each worker",
        96,
        Shape(size=40, delay=0.2),
        ((1, FAR), (8, FAR), (8, 0)),
        {"DOWNLOAD_DELAY": 0, "CONCURRENT_REQUESTS": 8},
    ),
    "paced": Work("200 hosts of 20 pages at the default pace", 200, Shape(size=20), ((1, 0), (1, FAR))),
    "wide": Work("1,200 hosts of 5 pages at the default pace", 1200, Shape(size=5), ((2, 0), (2, FAR))),
}


def add_flags(parser):
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK), help="which tables")


def run(flags):
    for work in map(WORK.get, flags.work):
        with serve_generated(work.shape) as site:
            trials = [on_postgres(site, work, *team) for team in work.teams]
        print_table(
            work.title,
            [
                *("Workers", "Round trip ms", "Pages a second", "× first", "Wall s"),
                *("Workers' CPU ms a page", "Database CPU ms a page"),
            ],
            [
                [
                    count,
                    f"{distance * 1000:.0f}",
                    f"{rate:.1f}",
                    f"{rate / trials[0][0]:.2f}",
                    *(f"{n:.1f}" for n in rest),
                ]
                for (count, distance), (rate, *rest) in zip(work.teams, trials, strict=True)
            ],
        )


def on_postgres(site, work, count, distance):
    """The rate counts from the first request to the last answer."""
    progress(f"Crawling with {count}, {distance * 1000:.0f} ms from the database")
    with postgres(durable=True) as cluster:
        with at_a_distance(cluster.port, distance) if distance else nullcontext(cluster) as near:
            usages = crawl_together(
                site, work, count, cluster.url().replace(f":{cluster.port}/", f":{near.port}/")
            )
        # The time of the server and all its processes is added to ours when it ends.
        before = children_cpu()
        cluster.stop()
        database_cpu = children_cpu() - before
    log, expected = site.take_log(), work.hosts * work.shape.size
    pages = [(hit.host, hit.target) for hit in log if hit.target != "/robots.txt"]
    if not len(pages) == len(set(pages)) == expected:
        raise BenchmarkError(f"{len(pages)} requests for {len(set(pages))} of {expected} pages")
    rate = expected / (log[-1].time + work.shape.delay - log[0].time)
    cpu = sum(usage.cpu for usage in usages)
    return rate, max(usage.wall for usage in usages), cpu / expected * 1000, database_cpu / expected * 1000


def children_cpu():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def crawl_together(site, work, count, store):
    command = crawl(None, start_file="starts.txt", store=store, **work.settings)
    with ExitStack() as stack:
        finishes = []
        for _ in range(count):
            folder = stack.enter_context(scratch())
            write_starts(folder, work.hosts)
            finishes.append(stack.enter_context(running(command, folder, proxy=site.origin)))
        return [finish() for finish in finishes]
