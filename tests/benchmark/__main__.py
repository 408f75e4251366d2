"""python -m tests.benchmark [PART [FLAGS]]: prints Markdown tables. With no part, it runs them all.

It needs Linux, the `test` and `benchmark` extras, and Debian's nginx-light, wget2, chromium, npm, postgresql,
postgresql-doc-15, python3.11-doc and openjdk-17-doc.
"""

import argparse
import compileall
import os
import platform
import re
import sys
import sysconfig
from importlib.metadata import version
from pathlib import Path

from tests.benchmark import (
    audit,
    build,
    corpus,
    faults,
    hosts,
    large,
    many,
    scale,
    similarity,
    speed,
    startup,
    waiting,
    warc,
    web,
    workers,
)
from tests.benchmark.measure import BenchmarkError
from tests.support.cli import ROOT

PARTS = {
    part.__name__.rpartition(".")[2]: part
    for part in (
        speed,
        waiting,
        audit,
        startup,
        scale,
        large,
        build,
        hosts,
        many,
        web,
        faults,
        workers,
        corpus,
        warc,
        similarity,
    )
}


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"Python {platform.python_version()}, Scrapy {version('scrapy')}"
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmark", description=__doc__)
    parts = parser.add_subparsers(dest="part")
    for name, part in PARTS.items():
        part.add_flags(
            parts.add_parser(name, help=part.__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
        )
    typed = parser.parse_args()

    # Without bytecode, start-up would dominate the short crawls.
    for folder in (ROOT / "webcrawl", sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2)
    print(f"`{' '.join([parser.prog, *sys.argv[1:]])}` on {machine()}")
    for flags in [typed] if typed.part else [parser.parse_args([name]) for name in PARTS]:
        try:
            PARTS[flags.part].run(flags)
        except (BenchmarkError, FileNotFoundError) as error:
            sys.exit(f"{flags.part}: {error}")


main()
