"""How many on-topic pages 100 requests find, with rank=similarity and with rank=breadth."""

import tempfile
from pathlib import Path

from tests.support.cli import Cli
from tests.support.manuals import MANUALS, serve_manual
from tests.support.topics import BUDGET, TOPICS


def run():
    print(
        "| Manual | Subject | On-topic pages | Could be held | `similarity` | `breadth` |\n|---|---|--:|--:|--:|--:|"
    )
    totals = [0, 0, 0]
    for topic in TOPICS:
        with serve_manual(topic.manual) as nginx, tempfile.TemporaryDirectory() as folder:
            counts = [min(topic.size, BUDGET)]
            counts += [
                topic.found(Cli(Path(folder, rank)), nginx, rank) for rank in ("similarity", "breadth")
            ]
        totals = [total + count for total, count in zip(totals, counts, strict=True)]
        print(
            f"| {MANUALS[topic.manual].title} | {topic.subject} | {topic.size} | {' | '.join(map(str, counts))} |"
        )
    shares = " | ".join(f"{count} ({count / totals[0]:.0%})" for count in totals[1:])
    print(f"| | All | | {totals[0]} | {shares} |")
