"""The CPU time of a corpus crawl beside that of a plain one."""

from statistics import median

from tests.benchmark.measure import crawl, measure, scratch
from tests.benchmark.tables import print_table
from tests.support.manuals import MANUALS, serve_manual


def add_flags(parser):
    parser.add_argument("--rounds", type=int, default=3, help="the figures are medians of this many")


def cpu(url, **options):
    with scratch() as folder:
        return measure(crawl(url, **options), folder).cpu


def run(flags):
    rows = []
    for name, manual in MANUALS.items():
        with serve_manual(name) as server:
            url = server.start_url
            pairs = [(cpu(url), cpu(url, corpus="yes", max_docs=0)) for _ in range(flags.rounds)]
        plain, corpus = map(median, zip(*pairs, strict=True))
        rows.append([manual.title, f"{plain:.2f}", f"{corpus:.2f}", f"{corpus / plain:.2f}"])
    print_table("CPU seconds for a whole manual", ["Manual", "Plain", "`corpus=yes`", "× plain"], rows)
