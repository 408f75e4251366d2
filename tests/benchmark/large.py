"""The commands that read a crawl, on two runs of a large site."""

import shutil
import time
from contextlib import nullcontext
from pathlib import Path

from tests.benchmark.generated import Shape, serve_generated
from tests.benchmark.measure import BenchmarkError, count_lines, crawl, measure, scratch, webcrawl
from tests.benchmark.tables import print_table, progress

COMMANDS = (
    ("audit", "-O", "audit.csv"),
    ("diff", "-O", "diff.csv"),
    ("export", "pages", "pages.csv"),
    ("export", "graph", "graph.graphml"),
    ("export", "links", "links.jsonl"),
    ("export", "links", "links.csv"),
    ("report", "report.html"),
)


def add_flags(parser):
    parser.add_argument("--pages", type=int, default=100_000, help="each has about 41 links")
    parser.add_argument("--folder", type=Path, help="keep the crawl here, and use it again if it is there")


def run(flags):
    with nullcontext(flags.folder) if flags.folder else scratch() as folder:
        if not (folder / "crawls").exists():
            folder.mkdir(exist_ok=True)
            crawl_twice(folder, flags.pages)
        rows = []
        for command in COMMANDS:
            usage = measure(webcrawl(*command), folder, statuses=(0, 4))
            rows.append(
                [f"`{' '.join(command)}`", f"{usage.wall:.1f}", f"{usage.cpu:.1f}", f"{usage.memory:.0f}"]
            )
        if (changes := count_lines(folder / "diff.csv") - 1) != flags.pages // 100:
            raise BenchmarkError(f"diff found {changes} changes")
        print_table(
            f"{count_lines(folder / 'pages.csv') - 1:,} pages with {count_lines(folder / 'links.jsonl'):,} edges",
            ["Command", "Wall s", "CPU s", "Peak MB"],
            rows,
        )
        report = folder / "report.html"
        print(
            f"\nThe report has {report.stat().st_size / 1e6:.0f} MB, and opens in {time_to_open(report):.1f} s."
        )


def crawl_twice(folder, pages):
    with serve_generated(Shape(size=pages, menu=10, back_links=30, has_slugs=True)) as site:
        for number in (1, 2):
            progress(f"Crawl {number} of {pages:,} pages")
            measure(crawl(site.start_url), folder)
            site.take_log()
            (store,) = folder.glob("crawls/*/crawl.sqlite")
            print(f"After run {number} the store has {store.stat().st_size / 1e6:.0f} MB.", flush=True)


def time_to_open(report):
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        tab, began = browser.new_page(), time.monotonic()
        tab.goto(report.absolute().as_uri())
        tab.wait_for_selector("#details h3")
        tab.evaluate("new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))")
        return time.monotonic() - began
