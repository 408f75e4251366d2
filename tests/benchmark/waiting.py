"""How long a user waits for the audit of an ordinary site: at the polite pace, and with --fast."""

from itertools import pairwise

from tests.benchmark.generated import Shape, serve_generated
from tests.benchmark.measure import BenchmarkError, measure, scratch, webcrawl
from tests.benchmark.tables import print_table, progress


def add_flags(parser):
    parser.add_argument(
        "--pages", type=int, default=500, help="each has five pictures, and all is 80 ms away"
    )


def run(flags):
    rows = []
    for more in (["--fast"], []):
        progress(f"audit {' '.join(more)}")
        with serve_generated(Shape(size=flags.pages, pictures=5, delay=0.08)) as site, scratch() as folder:
            usage = measure(webcrawl("audit", "http://ordinary.test/p/0", *more), folder, proxy=site.origin)
            log = site.take_log()
        times = [hit.time for hit in log]
        pages = [hit.time for hit in log if hit.target.startswith("/p/")]
        if len(pages) < flags.pages or len(log) < 6 * flags.pages:
            raise BenchmarkError(f"only {len(log)} requests")
        busiest = max(sum(start <= time < start + 1 for time in times) for start in times)
        gap = min(later - earlier for earlier, later in pairwise(pages))
        rows.append([" ".join(["audit", *more]), f"{usage.wall:.0f}", f"{len(log):,}", busiest, f"{gap:.3f}"])
    print_table(
        f"{flags.pages} pages with five files each",
        ["Command", "Wall s", "Requests", "Most in a second", "Shortest gap between pages s"],
        rows,
    )
