"""The commands and the Python calls that read a crawl, on two runs of a small site and of a large one."""

import math
import shutil
import sys
import time
from contextlib import nullcontext
from pathlib import Path

from tests.benchmark.generated import Shape, serve_generated, slug_path
from tests.benchmark.measure import BenchmarkError, count_lines, crawl, measure, scratch, webcrawl
from tests.benchmark.tables import print_table, progress

_JOIN = "SELECT p.depth, l.depth, count(*) FROM links l JOIN pages p ON p.url = l.to GROUP BY ALL"


def python(rows):
    return [sys.executable, "-c", f"import webcrawl\nrun = webcrawl.load()\nfor row in {rows}: pass"]


# In this order, on one cache. Each that is the first to need a table loads it.
COMMANDS = {
    "`audit`, the first": webcrawl("audit", "-O", "audit.csv"),
    "`audit`, a later one": webcrawl("audit", "-O", "audit.csv"),
    "`audit --checks all`": webcrawl("audit", "--checks", "all", "-O", "all.csv"),
    "The same again, as SARIF": webcrawl("audit", "--checks", "all", "-O", "all.sarif"),
    "`sql`, a join over all links": webcrawl("sql", _JOIN),
    "`search`, the first": webcrawl("search", "edition"),
    "`path`": webcrawl("path", "/p/0", slug_path(49)),
    "`export links` as CSV": webcrawl("export", "links", "links.csv"),
    "`export links` as JSON lines": webcrawl("export", "links", "links.jsonl"),
    "`export links` as Parquet": webcrawl("export", "links", "links.parquet"),
    "`export pages`": webcrawl("export", "pages", "pages.csv"),
    "`export sites`": webcrawl("export", "sites", "sites.csv"),
    "`export graph`": webcrawl("export", "graph", "graph.graphml"),
    "`export picture`": webcrawl("export", "picture", "site.svg"),
    "`export database`": webcrawl("export", "database", "site.duckdb"),
    "`diff`": webcrawl("diff", "-O", "diff.csv"),
    "`report`": webcrawl("report", "report.html"),
    "`run.sql()`, the same join": python(f"run.sql({_JOIN!r})"),
    "`run.problems()`": python("run.problems()"),
    "`run.sites()`": python("run.sites()"),
    "`run.pages()`": python("run.pages()"),
    "`run.links()`": python("run.links()"),
}


def add_flags(parser):
    parser.add_argument("--pages", nargs="+", type=int, default=[50, 100_000], help="each has about 41 links")
    parser.add_argument("--dead-links", type=int, default=0, help="so many more on each page are broken")
    parser.add_argument("--folder", type=Path, help="keep the crawls here, and use those that are there")


def run(flags):
    with nullcontext(flags.folder) if flags.folder else scratch() as top:
        for pages in flags.pages:
            if not (folder := top / str(pages)).exists():
                crawl_twice(folder, pages, flags.dead_links)
            measure_commands(folder, pages)


def cells(usage):
    return [f"{usage.wall:.1f}", f"{usage.cpu:.1f}", f"{usage.memory:.0f}"]


def measure_commands(folder, pages):
    for cache in folder.glob("crawls/*/tables"):
        shutil.rmtree(cache)
    rows = [[name, *cells(measure(command, folder, statuses=(0, 4)))] for name, command in COMMANDS.items()]
    if (changes := count_lines(folder / "diff.csv") - 1) != math.ceil(pages / 100):
        raise BenchmarkError(f"diff found {changes} changes")
    title = f"{pages:,} pages with {count_lines(folder / 'links.jsonl'):,} edges"
    print_table(title, ["Command", "Wall s", "CPU s", "Peak MB"], rows)
    report = folder / "report.html"
    print(
        f"\nThe report has {report.stat().st_size / 1e6:.1f} MB, and opens in {time_to_open(report):.1f} s,"
        f" or on its rings in {time_to_open(report, '#view=rings'):.1f} s."
    )


def crawl_twice(folder, pages, dead_links):
    folder.mkdir(parents=True)
    shape = Shape(size=pages, menu=10, back_links=30, has_slugs=True, dead_links=dead_links)
    with serve_generated(shape) as site:
        for number in (1, 2):
            progress(f"Crawl {number} of {pages:,} pages")
            usage = measure(crawl(site.start_url), folder)
            site.take_log()
            (store,) = folder.glob("crawls/*/crawl.sqlite")
            size = store.stat().st_size / 1e6
            print(f"Run {number} took {usage.wall:.0f} s, and the store has {size:.0f} MB.", flush=True)


def time_to_open(report, fragment=""):
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        tab, began = browser.new_page(), time.monotonic()
        tab.goto(report.absolute().as_uri() + fragment)
        tab.wait_for_selector("#details h3")
        tab.evaluate("new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))")
        return time.monotonic() - began
