"""Failures that reach the user as a plain line and an exit status."""

from enum import IntEnum


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    UNFINISHED = 3
    FOUND = 4


class CrawlError(Exception):
    """The message names the cause and the remedy."""

    status = Status.FAILED


class UsageError(CrawlError):
    status = Status.USAGE


class StoreError(CrawlError):
    """The store cannot be opened, read or written."""


class ConnectionLostError(StoreError):
    status = Status.UNFINISHED


class OutageError(CrawlError):
    """The site is not itself at the moment."""

    status = Status.UNFINISHED


class PolicyError(CrawlError):
    """A user's ranker, filter or end condition raised."""


class OutputError(CrawlError):
    def __init__(self, target: object, cause: OSError) -> None:
        super().__init__(
            f"cannot write {target}: {cause.strerror or cause}. Mend that and run the same command again."
        )


def how_to_install(extra: str) -> str:
    """The advice names a folder and no package, because `webcrawl` on PyPI is a stranger's."""
    return f'In a clone of webcrawl, run pipx install --force ".[{extra}]", or the same with pip or uv tool.'
