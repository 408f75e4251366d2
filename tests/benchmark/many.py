"""Thousands of start hosts: memory, CPU, large pages, and how many are contacted under a limit."""

from tests.benchmark.generated import Shape, serve_generated, write_starts
from tests.benchmark.measure import BenchmarkError, crawl, measure, scratch
from tests.benchmark.tables import print_table, progress

FEW_PAGES = Shape(size=3)


def add_flags(parser):
    parser.add_argument(
        "--hosts", nargs="*", type=int, default=[2000, 20_000, 100_000], help="a crawl of each"
    )


def run(flags):
    rows = [trial(count, FEW_PAGES) for count in flags.hosts]
    rows.append(trial(300, Shape(size=3, page_size=5_000_000), "pages of 5 MB"))
    rows.append(trial(3000, Shape(delay=0.2), "`max_time=10s`", max_time="10s"))
    rows.append(trial(3000, Shape(delay=0.2), "`max_pages=20`", max_pages=20))
    print_table(
        "Many start hosts, at the default pace",
        ["Hosts", "With", "Contacted", "Pages", "Wall s", "CPU s", "CPU ms a request", "Peak MB"],
        rows,
    )


def trial(count, shape, title="3 pages each", **limit):
    progress(f"Crawling {count:,} hosts with {title}")
    with serve_generated(shape) as site, scratch() as folder:
        write_starts(folder, count)
        usage = measure(crawl(None, start_file="starts.txt", **limit), folder, proxy=site.origin)
        log = site.take_log()
    pages = sum(hit.target != "/robots.txt" for hit in log)
    if not limit and pages != count * shape.size:
        raise BenchmarkError(f"{pages} requests for {count * shape.size} pages")
    return [
        *(f"{count:,}", title, f"{len({hit.host for hit in log}):,}", f"{pages:,}", f"{usage.wall:.1f}"),
        *(f"{usage.cpu:.1f}", f"{usage.cpu / len(log) * 1000:.2f}", f"{usage.memory:.0f}"),
    ]
