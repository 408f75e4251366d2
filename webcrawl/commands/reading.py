"""What the commands that read a crawl share."""

import gc
import sys
from abc import ABC, abstractmethod
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from webcrawl.commands.base import Described, plain_errors
from webcrawl.errors import UsageError

if TYPE_CHECKING:
    from scrapy.settings import Settings

    from webcrawl.analysis.crawls import StoredCrawl


class ReadsCrawl(Described, ABC):
    """A mixin, because Scrapy would list a subclass of ScrapyCommand as a command."""

    requires_crawler_process = False
    settings: "Settings | None"

    @abstractmethod
    def add_own_options(self, parser: ArgumentParser) -> None: ...

    @abstractmethod
    def read(self, args: list[str], opts: Namespace) -> None: ...

    def add_options(self, parser: ArgumentParser) -> None:
        parser.error = _refuse  # type: ignore[method-assign]
        self.add_own_options(parser)
        parser.add_argument("--crawl", metavar="FOLDER|URL", help="the crawl, if there are several")
        parser.add_argument("--store", metavar="URL", help="the postgresql:// URL of a shared crawl")
        super().add_options(parser)  # type: ignore[misc]

    def run(self, args: list[str], opts: Namespace) -> None:
        gc.disable()  # a graph is millions of objects, all of which live to the end
        with plain_errors():
            for arg in args:
                if arg.startswith("-") and arg.partition(":")[0] != "-":
                    raise UsageError(f"there is no option {arg.partition('=')[0]} here. -h lists them all.")
            if not (opts.crawl or opts.store) and self.settings:
                opts.crawl = self.settings.get("JOBDIR") and str(self.settings["JOBDIR"])
            self.read(args, opts)
        gc.freeze()  # or the interpreter would walk them all as it exits

    def open(self, opts: Namespace) -> "StoredCrawl":
        from webcrawl.analysis.crawls import open_crawl

        return open_crawl(opts.crawl, opts.store)


def add_run_option(parser: ArgumentParser, default: str = "the newest") -> None:
    parser.add_argument("--run", metavar="N", type=int, help=f"the run to read (default: {default})")


def refuse_arguments(args: list[str], remedy: str) -> None:
    if args:
        raise UsageError(f"this command takes only options. {remedy}")


def show(lines: Iterable[str]) -> None:
    from webcrawl.analysis.output import Output
    from webcrawl.analysis.tables import write_lines

    write_lines(Output("-", "txt"), lines)


def tell(*lines: str) -> None:
    """For remarks beside a result, which may itself be going to standard output."""
    with suppress(BrokenPipeError):
        print(*lines, sep="\n", file=sys.stderr)


def _refuse(message: str) -> NoReturn:
    """In place of argparse's own, which prints the whole usage first."""
    with plain_errors():
        raise UsageError(f"{message}. -h lists the options.")
    raise AssertionError
