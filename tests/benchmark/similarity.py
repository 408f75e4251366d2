"""How many on-topic pages 100 requests find, with rank=similarity and with rank=breadth."""

from tests.benchmark.measure import scratch
from tests.benchmark.tables import print_table
from tests.support.cli import Cli
from tests.support.manuals import MANUALS, serve_manual
from tests.support.topics import BUDGET, TOPICS

RANKS = ("similarity", "breadth")


def add_flags(parser):
    """It has none."""


def run(flags):
    rows = []
    for topic in TOPICS:
        with serve_manual(topic.manual) as nginx, scratch() as folder:
            found = [topic.found(Cli(folder / rank), nginx, rank) for rank in RANKS]
        rows.append([f"{MANUALS[topic.manual].title}: {topic.subject}", min(topic.size, BUDGET), *found])
    possible, *found = (sum(row[column] for row in rows) for column in (1, 2, 3))
    rows.append(["All", possible, *(f"{count} ({count / possible:.0%})" for count in found)])
    print_table(
        f"On-topic pages in {BUDGET} requests", ["Subject", "Possible", *(f"`{r}`" for r in RANKS)], rows
    )
