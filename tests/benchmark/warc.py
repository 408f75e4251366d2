"""The CPU time of writing a WARC archive, and of crawling from it, beside that of a plain crawl."""

import subprocess
import sys
from pathlib import Path
from statistics import median

from tests.benchmark.measure import BenchmarkError, crawl, measure, scratch, webcrawl
from tests.benchmark.tables import print_table
from tests.support.manuals import MANUALS, serve_manual


def add_flags(parser):
    parser.add_argument("--rounds", type=int, default=3, help="the figures are medians of this many")
    parser.add_argument("--manuals", nargs="+", choices=MANUALS, default=list(MANUALS), help="what to crawl")


def exported_links(folder):
    measure(webcrawl("export", "links", "links.csv"), folder)
    return (folder / "links.csv").read_bytes()


def one_round(url):
    with scratch() as plain, scratch() as assets, scratch() as live, scratch() as again:
        times = [measure(crawl(url), plain).cpu, measure(crawl(url, assets="yes"), assets).cpu]
        times.append(measure(crawl(url, warc="yes"), live).cpu)
        files = list(live.glob("crawls/*/warc/*"))
        if subprocess.run(
            [Path(sys.executable).with_name("warcio"), "check", *files], check=False
        ).returncode:
            raise BenchmarkError("`warcio check` fails")
        times.append(measure(crawl(url, source=files[0].parent, assets="yes"), again).cpu)
        if exported_links(live) != exported_links(again):
            raise BenchmarkError("the crawl from the archive has other links than the live one")
        return *times, sum(file.stat().st_size for file in files) / 1e6


def run(flags):
    rows = []
    for name in flags.manuals:
        with serve_manual(name) as server:
            rounds = [one_round(server.start_url) for _ in range(flags.rounds)]
        *times, size = map(median, zip(*rounds, strict=True))
        rows.append([MANUALS[name].title, *(f"{time:.2f}" for time in times), f"{size:.0f}"])
    columns = ["Manual", "Plain", "`assets=yes`", "`warc=yes`", "From the archive", "Archive, MB"]
    print_table("CPU seconds for a whole manual", columns, rows)
