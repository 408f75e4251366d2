"""What the commands that read a crawl share."""

import re
import sys
from abc import ABC, abstractmethod
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol, TypeVar

from webcrawl.commands.audit_options import Given
from webcrawl.commands.base import Described, plain_errors, refuse_plainly
from webcrawl.commands.config import Config, read_config
from webcrawl.commands.flags import add_config_flag, typed_settings, unknown_flag
from webcrawl.errors import UsageError
from webcrawl.extract.text import harmless
from webcrawl.options.spelling import respelt
from webcrawl.output.destination import TABLE_FORMATS, Destination
from webcrawl.system import pause_collector

if TYPE_CHECKING:
    from scrapy.settings import Settings

    from webcrawl.analysis.audit.kinds import Selection
    from webcrawl.analysis.crawls import StoredCrawl
    from webcrawl.analysis.tables.session import Tables
    from webcrawl.output.table import Table
    from webcrawl.store.runs import Run


ANY_TABLE = ".jsonl, .csv, .xlsx, .parquet or .txt"
_ENCODED = ("jsonl", "csv", "txt")


class _Closable(Protocol):
    def close(self) -> None: ...


_Held = TypeVar("_Held", bound=_Closable)


class ReadsCrawl(Described, ABC):
    """A mixin, because Scrapy would list a subclass of ScrapyCommand as a command."""

    requires_crawler_process = False
    settings: "Settings | None"
    config: Config
    writes = ""  # the formats of -O, in the words of the help
    default_run = "the newest"
    takes_text = False  # its arguments go to DuckDB, and are no file names

    def add_own_options(self, parser: ArgumentParser) -> None:
        """Add those that no other command has."""

    @abstractmethod
    def read(self, args: list[str], opts: Namespace) -> None: ...

    def add_options(self, parser: ArgumentParser) -> None:
        refuse_plainly(parser)
        if self.writes:
            text = f"write {self.writes} (may be repeated)"
            parser.add_argument("-O", dest="outputs", metavar="FILE", action="append", default=[], help=text)
        parser.add_argument(
            "--run", metavar="N", type=int, help=f"the run to read (default: {self.default_run})"
        )
        self.add_own_options(parser)
        parser.add_argument("--crawl", metavar="FOLDER|URL", help="the crawl, if there are several")
        parser.add_argument("--store", metavar="URL", help="the postgresql:// URL of a shared crawl")
        add_config_flag(parser)
        super().add_options(parser)  # type: ignore[misc]

    def process_options(self, args: list[str], opts: Namespace) -> None:
        assert self.settings is not None
        with plain_errors():
            self.config = read_config(opts.config)
        self.config.apply_settings(self.settings)
        opts.set += typed_settings(opts)
        super().process_options(args, opts)  # type: ignore[misc]

    def run(self, args: list[str], opts: Namespace) -> None:
        pause_collector()
        with plain_errors(), ExitStack() as self._stack:
            for arg in args:
                if self.takes_text and re.search("[\udc80-\udcff]", arg):
                    raise UsageError("what you typed is not UTF-8. Set the terminal's encoding to that.")
                if re.fullmatch(r"-[^\s=]*(=.*)?", arg) and arg.partition(":")[0] != "-":
                    here = f"there is no option {arg.partition('=')[0]} here. It takes {self.syntax()}; -h says more."
                    raise UsageError(unknown_flag(arg) if "spargs" in opts else here)
            opts.names_crawl = bool(opts.crawl)
            opts.store = opts.store or self.config.options.get("store")
            if not (opts.crawl or opts.store) and self.settings:
                opts.crawl = self.settings.get("JOBDIR") and str(self.settings["JOBDIR"])
            self._accepted = Given(opts, self.config).accepted()
            self.read(args, opts)

    def open(self, opts: Namespace) -> "StoredCrawl":
        from webcrawl.analysis.crawls import open_crawl

        return open_crawl(opts.crawl, opts.store)

    def held(self, database: _Held) -> _Held:
        """Close the database when the command ends. Until then, a failure of DuckDB's becomes a plain line."""
        from webcrawl.output.duck import plain_failures

        self._stack.enter_context(closing(database))
        self._stack.enter_context(plain_failures())
        return database

    def load(self, crawl: "StoredCrawl", run: "Run") -> "Tables":
        from webcrawl.analysis.tables.session import Tables
        from webcrawl.output.duck import plain_failures

        with plain_failures():
            return self.held(Tables(crawl, run, accepted=self._accepted))

    def destinations(
        self, opts: Namespace, formats: Sequence[str] = (*TABLE_FORMATS, "txt")
    ) -> list[Destination]:
        """Return where -O says to write."""
        return [self.encoded(Destination.choose(typed, formats)) for typed in opts.outputs]

    def put(self, table: "Table", destinations: Sequence[Destination]) -> None:
        """Write it to each of them, or show it if there is none."""
        from webcrawl.analysis.wording import table_lines
        from webcrawl.output.writers import write_table

        if len(destinations) > 1:
            table = table.kept()
        for destination in destinations:
            write_table(destination, table)
        if not destinations:
            show(table_lines(table.header, table.rows()))

    def encoded(self, destination: Destination) -> Destination:
        assert self.settings is not None
        encoding = self.settings["FEED_EXPORT_ENCODING"] or "utf-8"
        try:
            "".encode(encoding)
        except LookupError:
            raise UsageError(f"FEED_EXPORT_ENCODING: {encoding} is not an encoding such as utf-8.") from None
        # The other formats name their encoding themselves, or have only one.
        return replace(destination, encoding=encoding) if destination.format in _ENCODED else destination

    def choose_checks(self, opts: Namespace, *always: str) -> "Selection":
        from webcrawl.analysis.audit.kinds import Selection

        return Selection(Given(opts, self.config).audit_options(*always))


def refuse_arguments(args: list[str], remedy: str) -> None:
    if args:
        raise UsageError(f"this command takes only options. {remedy}")


def show(lines: Iterable[str]) -> None:
    Destination("-", "txt").write_lines(map(harmless, lines))


def tell(*lines: str) -> None:
    """For remarks beside a result, which may itself be going to standard output."""
    with suppress(BrokenPipeError):
        for line in lines:
            print(harmless(respelt(line)), file=sys.stderr)
