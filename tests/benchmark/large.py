"""The commands that read a crawl, on two runs of a large site."""

import shutil
import time
from contextlib import nullcontext
from pathlib import Path

from tests.benchmark.generated import Shape, serve_generated, slug_path
from tests.benchmark.measure import BenchmarkError, count_lines, crawl, measure, scratch, webcrawl
from tests.benchmark.speed import RELEASE, checked_out
from tests.benchmark.tables import print_table, progress

DEEP_PATH = slug_path(999)
_JOIN = "SELECT p.depth, l.depth, count(*) FROM links l JOIN pages p ON p.url = l.to GROUP BY ALL"
# In this order, on one cache. Each that is the first to need a table loads it.
COMMANDS = {
    "audit, the first": ("audit", "-O", "audit.csv"),
    "audit, a later one": ("audit", "-O", "audit.csv"),
    "audit as JUnit": ("audit", "-O", "audit.xml"),
    "sql, a join over all links": ("sql", _JOIN),
    "export links as CSV": ("export", "links", "links.csv"),
    "export links as JSON lines": ("export", "links", "links.jsonl"),
    "export links as Parquet": ("export", "links", "links.parquet"),
    "export pages": ("export", "pages", "pages.csv"),
    "export graph": ("export", "graph", "graph.graphml"),
    "export picture": ("export", "picture", "site.svg"),
    "export database": ("export", "database", "site.duckdb"),
    "search": ("search", "edition"),
    "path": ("path", "/p/0", DEEP_PATH),
    "diff": ("diff", "-O", "diff.csv"),
    "report": ("report", "report.html"),
}
_NEW = ("sql", "search", "path", "database", "picture")


def add_flags(parser):
    parser.add_argument("--pages", type=int, default=100_000, help="each has about 41 links")
    parser.add_argument("--dead-links", type=int, default=0, help="so many more on each page are broken")
    parser.add_argument(
        "--folder", type=Path, help="keep the crawls here, and use them again if they are there"
    )
    parser.add_argument("--alone", action="store_true", help="without the release")


def run(flags):
    with nullcontext(flags.folder) if flags.folder else scratch() as top:
        ours = measure_commands(flags, top / "ours", [], COMMANDS)
        known = {name: command for name, command in COMMANDS.items() if not set(command) & set(_NEW)}
        released = {}
        if not flags.alone:
            as_released = ["env", f"PYTHONPATH={checked_out(RELEASE).name}"]
            released = measure_commands(flags, top / "release", as_released, known)
        folder = top / "ours"
        if (changes := count_lines(folder / "diff.csv") - 1) != flags.pages // 100:
            raise BenchmarkError(f"diff found {changes} changes")
        print_table(
            f"{count_lines(folder / 'pages.csv') - 1:,} pages with {count_lines(folder / 'links.jsonl'):,} edges",
            ["Command", "Wall s", "CPU s", "Peak MB", "Release: wall s", "CPU s", "Peak MB"],
            [[name, *cells(ours[name]), *cells(released.get(name))] for name in COMMANDS],
        )
        report = folder / "report.html"
        print(
            f"\nThe report has {report.stat().st_size / 1e6:.0f} MB, and opens in {time_to_open(report):.1f} s,"
            f" or on its rings in {time_to_open(report, '#view=rings'):.1f} s."
        )


def cells(usage):
    return [f"{usage.wall:.1f}", f"{usage.cpu:.1f}", f"{usage.memory:.0f}"] if usage else [""] * 3


def measure_commands(flags, folder, prefix, commands):
    if not (folder / "crawls").exists():
        folder.mkdir(parents=True, exist_ok=True)
        crawl_twice(flags, folder, prefix)
    for cache in folder.glob("crawls/*/tables"):
        shutil.rmtree(cache)
    return {
        name: measure([*prefix, *webcrawl(*args)], folder, statuses=(0, 4)) for name, args in commands.items()
    }


def crawl_twice(flags, folder, prefix):
    shape = Shape(size=flags.pages, menu=10, back_links=30, has_slugs=True, dead_links=flags.dead_links)
    with serve_generated(shape) as site:
        for number in (1, 2):
            progress(f"Crawl {number} of {flags.pages:,} pages")
            usage = measure([*prefix, *crawl(site.start_url)], folder)
            site.take_log()
            (store,) = folder.glob("crawls/*/crawl.sqlite")
            size = store.stat().st_size / 1e6
            print(
                f"{folder.name}: run {number} took {usage.wall:.0f} s, and the store has {size:.0f} MB.",
                flush=True,
            )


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
