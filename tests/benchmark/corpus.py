"""A corpus crawl on one core and on all, beside a plain crawl."""

from tests.benchmark.measure import ON_ONE_CORE, crawl, measure, medians, scratch
from tests.benchmark.tables import print_table
from tests.support.manuals import MANUALS, serve_manual


def add_flags(parser):
    parser.add_argument("--manuals", nargs="+", choices=MANUALS, default=list(MANUALS), help="what to crawl")
    parser.add_argument("--rounds", type=int, default=3, help="the figures are medians of this many")


def usage(command):
    with scratch() as folder:
        return measure(command, folder)


def run(flags):
    rows = []
    for name in flags.manuals:
        with serve_manual(name) as server:
            corpus = crawl(server.start_url, corpus="yes", max_docs=0)
            commands = [*ON_ONE_CORE, *crawl(server.start_url)], [*ON_ONE_CORE, *corpus], corpus
            rounds = [list(map(usage, commands)) for _ in range(flags.rounds)]
        plain, one, many = map(medians, zip(*rounds, strict=True))
        figures = (
            plain.cpu,
            one.cpu,
            one.cpu / plain.cpu,
            one.wall,
            many.wall,
            many.wall / one.wall,
            many.cpu,
        )
        rows.append([MANUALS[name].title, *(f"{figure:.2f}" for figure in figures), f"{many.memory:.0f}"])
    print_table(
        "A whole manual with `corpus=yes`: on one core, and then on all",
        [
            "Manual",
            "Plain CPU s",
            "CPU s",
            "× plain",
            "Wall s",
            "All cores: wall s",
            "× one core",
            "CPU s",
            "Peak MB",
        ],
        rows,
    )
