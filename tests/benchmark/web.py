"""A web of sites: folding it, drawing it, and opening its report."""

from tests.benchmark.generated import Shape, serve_generated, write_starts
from tests.benchmark.large import cells, time_to_open
from tests.benchmark.measure import BenchmarkError, count_lines, crawl, measure, scratch, webcrawl
from tests.benchmark.tables import print_table, progress

# In this order, so the first loads the run.
COMMANDS = {
    "export sites": ("export", "sites", "sites.csv"),
    "export graph --by host": ("export", "graph", "web.gexf", "--by", "host"),
    "export picture": ("export", "picture", "web.svg"),
    "report": ("report", "report.html"),
}


def add_flags(parser):
    parser.add_argument("--hosts", nargs="*", type=int, default=[2000, 100_000], help="a crawl of each")


def run(flags):
    for count in flags.hosts:
        progress(f"Crawling a web of {count:,} hosts")
        with serve_generated(Shape(size=3, web=count)) as site, scratch() as folder:
            write_starts(folder, count)
            usages = {"crawl": measure(crawl(None, start_file="starts.txt"), folder, proxy=site.origin)}
            usages |= {name: measure(webcrawl(*args), folder) for name, args in COMMANDS.items()}
            if (found := count_lines(folder / "sites.csv") - 1) != count:
                raise BenchmarkError(f"{found} sites for {count} hosts")
            rows = [[name, *cells(usage)] for name, usage in usages.items()]
            print_table(f"{count:,} hosts of 3 pages", ["Command", "Wall s", "CPU s", "Peak MB"], rows)
            print(f"\nThe report opens in {time_to_open(folder / 'report.html'):.1f} s.")
