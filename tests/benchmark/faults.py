"""Busy pages, a rate limit, hanging hosts and a failing resolver: what they cost the rest of a crawl."""

import json
import resource
import threading
import time
from contextlib import contextmanager
from functools import partial

from tests.benchmark.measure import BenchmarkError, scratch
from tests.benchmark.tables import print_table
from tests.support.cli import Cli, crawl_args
from tests.support.network import PUBLIC, StubNetwork
from tests.support.site import Reply, Site, page


def add_flags(parser):
    pass


@contextmanager
def crawled(routes, url=None, *, names=None, files=None, **options):
    """Yields the server's log of pages, the summary and the seconds. A `url` is on a pretend network."""
    site = Site(routes)
    try:
        with scratch() as folder:
            cli = Cli(folder / "crawl")
            if url:
                StubNetwork(cli, site, names)
            limit = files and partial(resource.setrlimit, resource.RLIMIT_NOFILE, (files, files))
            began = time.monotonic()
            cli(*crawl_args(url or site.url, DEPTH_LIMIT=0, **options), timeout=600, preexec_fn=limit)
            yield site.log, cli.summary, time.monotonic() - began
    finally:
        site.stop()


def flat(size):
    paths = [f"/{n}" for n in range(1, size)]
    return {"/": page(*paths)} | {path: page(text=f"Page {path}") for path in paths}


def busy_pages(status):
    with crawled(flat(1000) | {f"/{n}": Reply(status=status) for n in range(500, 508)}) as (
        _,
        summary,
        seconds,
    ):
        if summary["pages"] != 992:
            raise BenchmarkError(json.dumps(summary))
    return f"1,000 pages, eight adjacent ones always {status}", f"{seconds:.0f} s"


def token_bucket():
    routes, lock, bucket = flat(600), threading.Lock(), [10.0, time.monotonic()]

    def answer(hit):
        with lock:
            tokens = min(10, bucket[0] + 10 * (time.monotonic() - bucket[1]))
            bucket[:] = tokens - (tokens >= 1), time.monotonic()
        return routes.get(hit.target) if tokens >= 1 else Reply(status=429)

    with crawled(answer) as (log, summary, _):
        share, rejected = (
            summary["pages"] / 10 / (log[-1].time - log[0].time),
            sum(h.status == 429 for h in log),
        )
    return (
        "600 pages behind a token bucket of 10 a second",
        f"{summary['pages']} pages at {share:.0%} of its rate, {rejected} rejections",
    )


def hanging_hosts(count):
    def answer(hit):
        if hit.host != "own.test":
            return page(delay=600)
        n = int(hit.target[1:]) if hit.target[1:].isdecimal() else 0
        others = [f"http://other{k}.test/" for k in range(count)] if n == 0 else []
        return page(
            *(f"/{child}" for child in (2 * n + 1, 2 * n + 2) if child < 300), *others, text=f"Page {n}"
        )

    with crawled(
        answer, "http://own.test/", external="yes", DOWNLOAD_DELAY=0, DOWNLOAD_TIMEOUT=3, RETRY_TIMES=0
    ) as (log, _, _):
        times = [hit.time for hit in log if hit.host == "own.test"]
    return (
        f"300 pages that link to {count} hanging hosts",
        f"its own {len(times) - 1} pages in {times[-1] - times[0]:.1f} s",
    )


def many_hosts(count, files, failures=0):
    hosts = [f"host{n}.test" for n in range(count)]
    names = {host: ["SERVFAIL"] * failures + [[PUBLIC]] for host in hosts} if failures else None

    def answer(hit):
        return page(*(f"http://{host}/" for host in hosts if hit.host == "hub.test"))

    with crawled(answer, "http://hub.test/", names=names, files=files, external="yes", DOWNLOAD_DELAY=0) as (
        _,
        summary,
        seconds,
    ):
        title = f"whose first {failures} lookups each fail" if failures else f"with `ulimit -n {files}`"
    return (
        f"{count:,} healthy hosts {title}",
        f"{summary['outcomes']['ok'] - 1:,} ok, {summary['broken']} broken, in {seconds:.0f} s",
    )


def subdomains():
    def answer(hit):
        return page(*(f"http://s{n}.wild.test/" for n in range(300) if hit.host == "wild.test"))

    with crawled(answer, "http://wild.test/", scope="domain") as (log, _, _):
        most = max(sum(first.time <= hit.time < first.time + 1 for hit in log) for first in log)
    return "300 subdomains of one server", f"at most {most} requests in any second, of {len(log)}"


def run(flags):
    rows = [busy_pages(429), busy_pages(503), token_bucket(), hanging_hosts(0), hanging_hosts(500)]
    rows += [many_hosts(3000, 1024), many_hosts(3000, 256), many_hosts(600, 1024, failures=8), subdomains()]
    print_table("Faults", ["Site", "Result"], [list(row) for row in rows])
