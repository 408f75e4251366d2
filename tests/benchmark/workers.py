"""Workers that share a crawl through PostgreSQL, beside one process on SQLite."""

import resource
from contextlib import ExitStack
from dataclasses import dataclass

from tests.benchmark.generated import Shape, serve_generated, write_starts
from tests.benchmark.measure import BenchmarkError, crawl, running, scratch
from tests.benchmark.tables import print_table, progress
from tests.support.postgres import postgres

ANSWER_TIME = 0.2
REQUESTS_AT_A_TIME = 8


@dataclass
class Trial:
    rate: float  # pages a second, from the first request to the last answer
    wall: float
    cpu: float
    database_cpu: float = 0


def add_flags(parser):
    parser.add_argument("--workers", nargs="+", type=int, default=[1, 4], help="a crawl with each number")
    parser.add_argument("--hosts", type=int, default=96, help="how many")
    parser.add_argument("--pages", type=int, default=40, help="on each host")


def run(flags):
    with serve_generated(Shape(size=flags.pages, delay=ANSWER_TIME)) as site:
        trials = [("SQLite", 1, crawl_together(site, flags, 1))]
        trials += [("PostgreSQL", count, on_postgres(site, flags, count)) for count in flags.workers]
    pages, base = flags.hosts * flags.pages, trials[1][2].rate
    print_table(
        f"{pages:,} pages on {flags.hosts} hosts that answer in {ANSWER_TIME * 1000:.0f} ms, "
        f"{REQUESTS_AT_A_TIME} requests at a time for each worker",
        [
            *("Store", "Workers", "Pages a second", f"× {flags.workers[0]} on PostgreSQL", "Wall s"),
            *("Workers' CPU ms a page", "Database CPU ms a page"),
        ],
        [
            [
                *(store, count, f"{trial.rate:.1f}", f"{trial.rate / base:.2f}", f"{trial.wall:.1f}"),
                f"{trial.cpu / pages * 1000:.2f}",
                f"{trial.database_cpu / pages * 1000:.2f}" if trial.database_cpu else "",
            ]
            for store, count, trial in trials
        ],
    )


def on_postgres(site, flags, count):
    with postgres(durable=True) as cluster:
        trial = crawl_together(site, flags, count, store=cluster.url())
        # The time of the server and all its processes is added to ours when it ends.
        before = children_cpu()
        cluster.stop()
        trial.database_cpu = children_cpu() - before
    return trial


def children_cpu():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def crawl_together(site, flags, count, **options):
    progress(f"Crawling with {count} on {'PostgreSQL' if options else 'SQLite'}")
    command = crawl(
        None, start_file="starts.txt", DOWNLOAD_DELAY=0, CONCURRENT_REQUESTS=REQUESTS_AT_A_TIME, **options
    )
    with ExitStack() as stack:
        finishes = []
        for _ in range(count):
            folder = stack.enter_context(scratch())
            write_starts(folder, flags.hosts)
            finishes.append(stack.enter_context(running(command, folder, proxy=site.origin)))
        usages = [finish() for finish in finishes]
    log = site.take_log()
    pages = [(hit.host, hit.target) for hit in log if hit.target != "/robots.txt"]
    if not len(pages) == len(set(pages)) == flags.hosts * flags.pages:
        raise BenchmarkError(
            f"{len(pages)} requests for {len(set(pages))} of {flags.hosts * flags.pages} pages"
        )
    rate = len(pages) / (log[-1].time + ANSWER_TIME - log[0].time)
    return Trial(rate, max(usage.wall for usage in usages), sum(usage.cpu for usage in usages))
