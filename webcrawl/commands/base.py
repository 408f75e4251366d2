"""Turns the project's errors into a plain line and an exit status."""

import os
import sys
from argparse import SUPPRESS, ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import fill

from webcrawl.errors import CrawlError
from webcrawl.extract.text import harmless
from webcrawl.options.spelling import respelt
from webcrawl.system import discard_output, write_utf8


@contextmanager
def plain_errors() -> Iterator[None]:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed, as by >&-
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    write_utf8()
    try:
        yield
        sys.stdout.flush()
    except CrawlError as error:
        print(harmless(respelt(f"webcrawl: {error}")), file=sys.stderr)
        sys.exit(error.status)
    except BrokenPipeError:  # `| head` has seen enough
        discard_output(sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(3)


def refuse_plainly(parser: ArgumentParser) -> None:
    """Left alone, argparse prints the whole usage before an error, and calls the command scrapy."""
    usage = str(parser.usage).replace("scrapy", "webcrawl", 1)
    parser.description = f"usage: {usage}\n\n{fill(parser.description or '', 78)}"
    parser.prog, parser.usage = "webcrawl", SUPPRESS
    parser.formatter_class = RawDescriptionHelpFormatter  # Scrapy's would make -A of the -a in a heading


class Described:
    """Gives Scrapy a command's help: `usage` is its syntax, and the docstring's first sentence its summary."""

    usage: str

    def syntax(self) -> str:
        return self.usage

    def short_desc(self) -> str:
        return self.long_desc().partition(". ")[0].rstrip(".")

    def long_desc(self) -> str:
        return " ".join((self.__doc__ or "").split())
