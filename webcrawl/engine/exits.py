"""Gives a true exit status under Scrapy's own commands, as in another project. They know only 0 and 1."""

import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from scrapy.settings import BaseSettings

from webcrawl.engine import compat
from webcrawl.errors import CrawlError

COMMAND = "WEBCRAWL_COMMAND"  # a setting that names the command of ours that runs the crawl, if one does


def is_stock_command(settings: BaseSettings) -> bool:
    return compat.runs_a_command() and not settings[COMMAND]


@contextmanager
def plain_errors(settings: BaseSettings) -> Iterator[None]:
    """A stock command would answer with a traceback and status 1."""
    try:
        yield
    except CrawlError as error:
        if not is_stock_command(settings):
            raise
        print(f"webcrawl: {error}", file=sys.stderr)
        _exit(error.status)  # SystemExit would be logged as a task's error


def exit_after_command(status: int) -> None:
    """Let the command run to its end, and then exit with this status in place of its own."""

    def wait() -> None:
        threading.main_thread().join()
        _exit(status)

    threading.Thread(target=wait).start()


def _exit(status: int) -> None:
    logging.shutdown()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status)
