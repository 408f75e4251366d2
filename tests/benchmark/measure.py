"""Runs a whole process in a scratch folder, and measures it."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from tests.support.cli import ROOT, crawl_args

ON_ONE_CORE = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]


class BenchmarkError(Exception):
    """A figure would not mean what its table says."""


@dataclass(frozen=True)
class Usage:
    cpu: float  # seconds, user and system
    wall: float  # seconds
    memory: float  # peak resident MB
    started: float = 0  # as time.monotonic()


def medians(usages):
    return Usage(*(median(getattr(usage, name) for usage in usages) for name in ("cpu", "wall", "memory")))


def webcrawl(*args):
    return [sys.executable, "-m", "webcrawl", *args]


def crawl(url, *args, **options):
    """Our crawl as it is measured everywhere: default settings, no depth limit, -O to JSON lines."""
    return webcrawl(*crawl_args(url, "-O", "edges.jsonl", *args, DEPTH_LIMIT=0, **options))


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="webcrawl-benchmark-") as folder:
        yield Path(folder)


@contextmanager
def running(command, folder, *, proxy="", statuses=(0,)):
    """Yields a function that waits for the command and returns its Usage."""
    env = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy") and "SCRAPY" not in k}
    env |= {"PYTHONPATH": str(ROOT)} | ({"http_proxy": proxy} if proxy else {})
    stopwatch = [sys.executable, "-I", "-S", Path(__file__).with_name("stopwatch.py"), "usage"]
    with (folder / "output").open("wb") as output:
        process = subprocess.Popen(
            [*stopwatch, *command], cwd=folder, env=env, stdout=output, stderr=output, start_new_session=True
        )

    def finish():
        if process.wait() not in statuses:
            said = (folder / "output").read_text(errors="replace")[-2000:]
            raise BenchmarkError(f"{' '.join(map(str, command))} ended with {process.returncode}:\n{said}")
        return Usage(*map(float, (folder / "usage").read_text().split()))

    try:
        yield finish
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def measure(command, folder, **options):
    with running(command, folder, **options) as finish:
        return finish()


def count_lines(path):
    with path.open("rb") as file:
        return sum(1 for _ in file)
