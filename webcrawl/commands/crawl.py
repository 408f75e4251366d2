"""scrapy crawl"""

import argparse
import re

from scrapy.commands import crawl

from webcrawl.commands.base import Described, plain_errors
from webcrawl.commands.overview import COMMANDS
from webcrawl.commands.running import TWO_STARTS, add_crawl_options, check_options, run_spider
from webcrawl.errors import UsageError

_ADDRESS = re.compile(r"localhost$|(?!-)[^=]*[.:/]")


class Command(Described, crawl.Command):
    """Crawl a site and write its link graph."""

    usage = "site URL [--OPTION VALUE | -a OPTION=VALUE ...] [-s SETTING=VALUE ...] [-O FILE | -o FILE]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_crawl_options(parser)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        if args and _ADDRESS.match(args[0]):
            args.insert(0, "site")
        start = args.pop(1) if len(args) > 1 and _ADDRESS.match(args[1]) else ""
        check_options(self, args, opts, start)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.crawler_process
        loader = self.crawler_process.spider_loader
        with plain_errors():
            if len(args) != 1 or args[0] not in loader.list():
                unknown = next((arg for arg in args if arg not in loader.list()), "")
                if unknown in COMMANDS:
                    raise UsageError(f"the command goes before its options. Type: webcrawl {unknown} ...")
                if _ADDRESS.match(unknown):
                    raise UsageError(TWO_STARTS)
                shown = unknown.partition("=")[0].rpartition("@")[2]  # without any password
                problem = f"{shown} is not understood" if unknown else "name one spider"
                raise UsageError(f"{problem}. Type: crawl {'|'.join(loader.list())} -a start_url=URL")
            run_spider(self, loader.load(args[0]), opts.spargs)
