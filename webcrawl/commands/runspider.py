"""scrapy runspider, for a subclass of SiteSpider in a file of its own"""

import argparse
import importlib
import sys
from pathlib import Path

from scrapy.commands import runspider
from scrapy.utils.spider import iter_spider_classes

from webcrawl.commands.base import plain_errors
from webcrawl.commands.running import add_crawl_options, check_options, run_spider
from webcrawl.errors import UsageError


class Command(runspider.Command):
    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_crawl_options(parser)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        check_options(self, args, opts)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        with plain_errors():
            if len(args) != 1 or not args[0].endswith(".py"):
                raise UsageError("name one Python file: runspider FILE.py -a start_url=URL")
            if not Path(args[0]).is_file():
                raise UsageError(f"there is no file {args[0]}.")
            sys.path.insert(0, str(Path(args[0]).resolve().parent))
            classes = list(iter_spider_classes(importlib.import_module(Path(args[0]).stem)))
            if not classes:
                raise UsageError(f"{args[0]} holds no spider. Subclass SiteSpider there, and give it a name.")
            run_spider(self, classes[-1], opts.spargs)
