"""Exporting a million edges."""

from tests.benchmark.generated import Shape, serve_generated
from tests.benchmark.measure import BenchmarkError, count_lines, crawl, measure, medians, scratch, webcrawl
from tests.benchmark.tables import print_table, progress

LINKS_PER_PAGE = 50


def add_flags(parser):
    parser.add_argument("--edges", type=int, default=1_000_000, help="about how many")
    parser.add_argument("--rounds", type=int, default=3, help="the figures are medians of this many")


def run(flags):
    rows = []
    with scratch() as folder:
        progress("Crawling the site to export")
        with serve_generated(Shape(size=flags.edges // LINKS_PER_PAGE, back_links=LINKS_PER_PAGE)) as site:
            measure(crawl(site.start_url), folder)
        edges = count_lines(folder / "edges.jsonl")
        for name, header_lines in (("links.jsonl", 0), ("links.csv", 1), ("links.txt", 0)):
            usage = medians([measure(webcrawl("export", "links", name), folder) for _ in range(flags.rounds)])
            if (written := count_lines(folder / name) - header_lines) != edges:
                raise BenchmarkError(f"{name} has {written} rows for {edges} edges")
            rows.append(
                [f"`export links {name}`", f"{usage.wall:.2f}", f"{usage.cpu:.2f}", f"{usage.memory:.0f}"]
            )
    print_table(f"Exporting {edges:,} edges", ["Command", "Wall s", "CPU s", "Peak MB"], rows)
