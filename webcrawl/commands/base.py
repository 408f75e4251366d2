"""Turns the project's errors into a plain line and an exit status."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from webcrawl.errors import CrawlError


@contextmanager
def plain_errors() -> Iterator[None]:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed, as by >&-
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    try:
        yield
        sys.stdout.flush()
    except CrawlError as error:
        print(f"webcrawl: {error}", file=sys.stderr)
        sys.exit(error.status)
    except BrokenPipeError:  # `| head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(3)
