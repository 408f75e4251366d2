"""Memory and time per page as a crawl grows."""

import sqlite3
from contextlib import closing

from tests.benchmark.generated import Shape, serve_generated
from tests.benchmark.measure import BenchmarkError, crawl, measure, scratch
from tests.benchmark.tables import print_table, progress


def add_flags(parser):
    parser.add_argument(
        "--pages", nargs="+", type=int, default=[20_000, 200_000], help="a crawl of each size"
    )


def run(flags):
    rows, first = [], None
    # Each page leads to six new ones, so five times as many URLs wait as were fetched.
    with serve_generated(Shape(children=6)) as site:
        for size in flags.pages:
            progress(f"Crawling {size:,} pages")
            with scratch() as folder:
                usage = measure(crawl(site.start_url, max_pages=size), folder)
                (path,) = folder.glob("crawls/*/crawl.sqlite")
                with closing(sqlite3.connect(path)) as store:
                    (waiting,) = store.execute("SELECT waiting FROM runs").fetchone()
                stored = path.stat().st_size
            pages = len(site.take_pages())
            if pages < size:
                raise BenchmarkError(f"the crawl ended after {pages} of {size} pages")
            cpu, wall = usage.cpu / pages * 1000, usage.wall / pages * 1000
            first = first or (cpu, wall)
            times = [f"{cpu:.3f}", f"{cpu / first[0]:.2f}", f"{wall:.3f}", f"{wall / first[1]:.2f}"]
            rows.append([f"{pages:,}", f"{waiting:,}", f"{usage.memory:.0f}", *times, f"{stored / 1e6:.0f}"])
    print_table(
        "Scale, start-up included",
        [
            "Pages",
            "URLs waiting",
            "Peak MB",
            "CPU ms a page",
            "× first",
            "Wall ms a page",
            "× first",
            "Store MB",
        ],
        rows,
    )
