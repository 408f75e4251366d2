"""What `crawl` and `runspider` add to Scrapy's own: plain errors, prompt stops and a true exit status."""

import argparse
import asyncio
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy import Spider, signals
from scrapy.commands import BaseRunSpiderCommand, ScrapyCommand
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import UsageError as ScrapyUsageError

from webcrawl.commands.base import plain_errors, refuse_plainly
from webcrawl.commands.config import read_config
from webcrawl.commands.flags import (
    add_config_flag,
    add_flags,
    refuse_yes_or_no,
    typed_options,
    typed_settings,
    unknown_flag,
)
from webcrawl.errors import CrawlError, UsageError
from webcrawl.system import pause_collector, resume_collector, stop_on_signals, stop_watching

if TYPE_CHECKING:
    from webcrawl.engine.crawl import Crawl

TWO_STARTS = "two start URLs are given. For several, type --start-file FILE."


def add_crawl_options(parser: argparse.ArgumentParser) -> None:
    refuse_plainly(parser)
    add_config_flag(parser)
    add_flags(parser)


def check_options(
    command: BaseRunSpiderCommand, args: list[str], opts: argparse.Namespace, start: str = ""
) -> None:
    """Leaves all the options in `opts.spargs`. `start` is a URL that was typed with no flag."""
    stop_on_signals()
    pause_collector()
    from webcrawl.options.settings import check_settings

    assert command.settings is not None
    sys.path.append(str(Path.cwd()))  # for components of the user's own
    for feeds in filter(None, (opts.output, opts.overwrite_output)):
        feeds[:] = ["-:jsonl" if feed == "-" else feed for feed in feeds]  # as Scrapy's help promises
    with plain_errors():
        if unknown := next((arg for arg in args if arg.startswith("-")), None):
            raise UsageError(unknown_flag(unknown))
        refuse_yes_or_no(args)
        config, typed = read_config(opts.config), typed_options(opts)
        if start and typed.setdefault("start_url", start) != start:
            raise UsageError(TWO_STARTS)
        config.apply_settings(command.settings)
        opts.set += typed_settings(opts)
        try:
            BaseRunSpiderCommand.process_options(command, args, opts)
        except ScrapyUsageError as error:
            if str(error).startswith("Unrecognized output format"):
                formats = ", .".join(sorted(command.settings.getwithbase("FEED_EXPORTERS")))
                problem = f"a feed's name must end in one of .{formats}. For standard output, type -o -"
            else:
                problem = str(error).replace("-s NAME=VALUE", "-s NAME=VALUE, with JSON for a dict")
            raise UsageError(problem) from None
        check_settings(command.settings)
        opts.spargs = config.under(typed)


def run_spider(
    command: ScrapyCommand, spider_class: type[Spider], arguments: dict[str, str], name: str = "crawl"
) -> "Crawl | None":
    from webcrawl.engine.crawl import Crawl
    from webcrawl.engine.endings import Ending
    from webcrawl.engine.exits import COMMAND
    from webcrawl.spiders.site import SiteSpider

    process = command.crawler_process
    assert process
    crawler = process.create_crawler(spider_class)
    crawler.settings.set(COMMAND, name, "command")
    crawler.signals.connect(resume_collector, signals.spider_opened)
    if not issubclass(spider_class, SiteSpider):
        process.crawl(crawler, **arguments)
        process.start()
        command.exitcode = int(process.bootstrap_failed)
        return None
    if not isinstance(process, AsyncCrawlerProcess):
        raise UsageError("webcrawl runs on asyncio. Leave TWISTED_REACTOR and FORCE_CRAWLER_PROCESS unset.")

    def stop(signal: str) -> bool:
        if crawl := Crawl.find(crawler):
            crawl.end(Ending.interrupted(f"interrupted by {signal}"))
        return crawl is not None

    stop_on_signals(stop)
    task: asyncio.Task[None] = process.crawl(crawler, **arguments)
    process.start(install_signal_handlers=False)
    stop_watching()
    crawl = Crawl.find(crawler)
    if error := task.exception():
        if crawl:
            crawl.abandon()
        raise error
    if not (crawl and crawl.ending):
        raise CrawlError("the spider closed before it began. The log above says why.")
    command.exitcode = crawl.ending.status
    return crawl
