"""The time from the command to its first request."""

from statistics import median

from tests.benchmark.generated import Shape, serve_generated
from tests.benchmark.measure import crawl, measure, scratch
from tests.benchmark.tables import print_table


def add_flags(parser):
    parser.add_argument("--rounds", type=int, default=5, help="how many launches")


def run(flags):
    first_requests, wholes = [], []
    with serve_generated(Shape(size=1)) as site:
        for _ in range(flags.rounds):
            with scratch() as folder:
                usage = measure(crawl(site.start_url), folder)
            first_requests.append(site.take_log()[0].time - usage.started)
            wholes.append(usage.wall)
    figures = {"To the first request": first_requests, "A whole crawl of one page": wholes}
    print_table(
        f"Start-up, {flags.rounds} launches",
        ["", "Median s", "Slowest s"],
        [[name, f"{median(times):.2f}", f"{max(times):.2f}"] for name, times in figures.items()],
    )
