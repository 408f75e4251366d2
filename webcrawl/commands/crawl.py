"""scrapy crawl"""

import argparse
import textwrap

from scrapy.commands import crawl

from webcrawl.commands.base import Described, plain_errors
from webcrawl.commands.running import check_options, run_spider
from webcrawl.errors import UsageError


class Command(Described, crawl.Command):
    """Crawl a site and write its link graph."""

    usage = "site -a start_url=URL [-a OPTION=VALUE ...] [-s SETTING=VALUE ...] [-O FILE | -o FILE]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        format_help = parser.format_help
        parser.format_help = lambda: format_help() + _options_help()  # type: ignore[method-assign]

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        check_options(self, args, opts)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.crawler_process
        loader = self.crawler_process.spider_loader
        with plain_errors():
            if len(args) != 1 or args[0] not in loader.list():
                unknown = next((arg for arg in args if arg not in loader.list()), "")
                shown = unknown.partition("=")[0].rpartition("@")[2]  # without any password
                problem = f"{shown} is not understood" if unknown else "name one spider"
                raise UsageError(f"{problem}. Type: crawl {'|'.join(loader.list())} -a start_url=URL")
            run_spider(self, loader.load(args[0]), opts.spargs)


def _options_help() -> str:
    from webcrawl.options import DECLARED

    lines = (
        textwrap.fill(f"  {name:<22}{option.help}", 100, subsequent_indent=" " * 24)
        for name, option in DECLARED.items()
    )
    return "\nOptions for -a\n--------------\n" + "\n".join(lines) + "\n"
