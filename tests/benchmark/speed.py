"""The manuals through nginx, beside other crawlers."""

import compileall
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from tests.benchmark.measure import ON_ONE_CORE, BenchmarkError, count_lines, crawl, measure, medians, scratch
from tests.benchmark.tables import print_table, progress
from tests.support.cli import ROOT
from tests.support.manuals import MANUALS, serve_manual

RELEASE = "4c24435"
_ITS_LIBRARIES = ["scrapy==2.19.*"]  # it runs on no later one


@dataclass(frozen=True)
class Crawler:
    title: str
    command: Callable[[str], list]
    statuses: tuple = (0,)


def script(name):
    return Path(__file__).with_name("peers") / f"{name}.py"


def stock(url):
    return [
        sys.executable,
        "-m",
        "scrapy",
        "runspider",
        script("stock"),
        "-a",
        f"start_url={url}",
        "-O",
        "edges.jsonl",
    ]


def wget2(url):
    # It stays on the start host unless told to span hosts. The others fetch no assets, so it is spared them.
    recursion = ["--recursive", "--level=0", r"--reject-regex=\.(css|js|png|svg|gif|jpg|ico|xml)(\?.*)?$"]
    no_state = ["--no-config", "--no-hsts", "--no-hpkp", "--no-ocsp", "--no-robots", "--delete-after"]
    return ["wget2", "--quiet", "--max-threads=16", *recursion, *no_state, url]


@cache
def installed(*packages):
    """A folder with these npm packages, for as long as the benchmark runs."""
    folder = TemporaryDirectory(prefix="webcrawl-npm-")
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", *packages], cwd=folder.name, check=True)
    return folder


def spider_rs(url):
    folder = installed("@spider-rs/spider-rs@0.0.157", "@spider-rs/spider-rs-linux-x64-gnu@0.0.157")
    program = Path(__file__).with_name("peers") / "spider_rs.js"
    return ["timeout", "60", "node", program, folder.name, url, "edges.jsonl"]  # it can hang


@cache
def checked_out(commit):
    folder = TemporaryDirectory(prefix="webcrawl-release-")
    archive = subprocess.check_output(["git", "archive", commit, "webcrawl"], cwd=ROOT)
    subprocess.run(["tar", "x"], input=archive, cwd=folder.name, check=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder.name]
    subprocess.run([*pip, *_ITS_LIBRARIES], check=True)
    compileall.compile_dir(folder.name, quiet=2)
    return folder


def release(url):
    return ["env", f"PYTHONPATH={checked_out(RELEASE).name}", *crawl(url)]


OURS = Crawler("webcrawl", crawl)
PEERS = {
    "one-core": Crawler("webcrawl on one core", lambda url: [*ON_ONE_CORE, *crawl(url)]),
    "release": Crawler("webcrawl 0.2.0", release),
    "spider-rs": Crawler("spider-rs", spider_rs),
    "stock": Crawler("Stock CrawlSpider", stock),
    "crawlee": Crawler(
        "Crawlee ParselCrawler", lambda url: [sys.executable, script("parsel_crawler"), url, "edges.jsonl"]
    ),
    "crawlberg": Crawler(
        "crawlberg", lambda url: [sys.executable, script("crawlberg_crawler"), url, "edges.jsonl"]
    ),
    "corpus": Crawler("webcrawl with `corpus=yes`", lambda url: crawl(url, corpus="yes")),
    "wget2": Crawler("wget2 (no graph)", wget2, statuses=(0, 8)),  # 8: some link was broken
    "floor": Crawler("Bare aiohttp loop", lambda url: [sys.executable, script("floor"), url, "edges.jsonl"]),
}


@dataclass
class Record:
    usages: list = field(default_factory=list)
    requests: int = 0
    edges: int | None = None
    pages: set = field(default_factory=set)


def add_flags(parser):
    parser.add_argument("--manuals", nargs="+", choices=MANUALS, default=list(MANUALS), help="what to crawl")
    parser.add_argument(
        "--peers", nargs="*", choices=PEERS, default=list(PEERS), help="whom to run beside it"
    )
    parser.add_argument("--rounds", type=int, default=3, help="the figures are medians of this many")
    parser.add_argument(
        "--once-over", type=float, default=60, help="seconds over which a peer runs only once"
    )


def run(flags):
    crawlers = [OURS, *(PEERS[name] for name in flags.peers)]
    for name in flags.manuals:
        with serve_manual(name) as server:
            records, pages = race(crawlers, server, flags)
        ours = medians(records[OURS].usages)
        print_table(
            f"{MANUALS[name].title} manual, {len(pages):,} pages",
            [
                "Crawler",
                "CPU s",
                "× ours",
                "Wall s",
                "× ours",
                "Peak MB",
                "× ours",
                "Pages missed",
                "Other pages",
                "Requests",
                "Edges",
                "Runs",
            ],
            [row(crawler, record, ours, pages) for crawler, record in records.items()],
        )


def race(crawlers, server, flags):
    """They take turns, so that a drift in the machine's speed falls on all alike."""
    records, expected = {crawler: Record() for crawler in crawlers}, None
    for file in server.root.rglob("*.html"):  # or the first to run would pay for the disk
        file.read_bytes()
    for _ in range(flags.rounds):
        for crawler, record in records.items():
            if crawler is not OURS and record.usages and record.usages[0].wall > flags.once_over:
                continue
            server.clear_log()
            with scratch() as folder:
                usage = measure(crawler.command(server.start_url), folder, statuses=crawler.statuses)
                feed = folder / "edges.jsonl"
                record.edges = count_lines(feed) if feed.exists() else None
            record.usages.append(usage)
            record.requests = len(server.log)
            progress(f"{crawler.title}: {usage.cpu:.2f} s of CPU")
            record.pages = pages_in(server.log)
            expected = expected or record.pages
            if differing := sorted(record.pages ^ expected):
                progress(f"It differs from webcrawl in {len(differing)} pages, such as {differing[:3]}")
            if not record.pages or (crawler is OURS and differing):
                raise BenchmarkError(f"{crawler.title} fetched {len(record.pages)} of {len(expected)} pages")
    return records, expected


def pages_in(log):
    """HTML files only: crawlers differ by design over downloads and query strings."""
    paths = (unquote(hit.target.partition("?")[0]) for hit in log if hit.status == 200)
    return {
        path + "index.html" if path.endswith("/") else path for path in paths if path.endswith((".html", "/"))
    }


def row(crawler, record, ours, pages):
    usage = medians(record.usages)
    return [
        crawler.title,
        *(f"{usage.cpu:.2f}", f"{usage.cpu / ours.cpu:.2f}"),
        *(f"{usage.wall:.2f}", f"{usage.wall / ours.wall:.2f}"),
        *(f"{usage.memory:.0f}", f"{usage.memory / ours.memory:.2f}"),
        *(len(pages - record.pages), len(record.pages - pages)),
        f"{record.requests:,}",
        "" if record.edges is None else f"{record.edges:,}",
        len(record.usages),
    ]
