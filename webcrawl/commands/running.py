"""What `crawl` and `runspider` add to Scrapy's own: plain errors, prompt stops and a true exit status."""

import argparse
import asyncio
import gc
import sys
from pathlib import Path

from scrapy import Spider
from scrapy.commands import BaseRunSpiderCommand
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import UsageError as ScrapyUsageError

from webcrawl.commands.base import plain_errors
from webcrawl.commands.signals import stop_on_signals, stop_watching
from webcrawl.errors import CrawlError, UsageError


def check_options(command: BaseRunSpiderCommand, args: list[str], opts: argparse.Namespace) -> None:
    stop_on_signals()
    from webcrawl.options.settings import check_settings

    assert command.settings is not None
    sys.path.append(str(Path.cwd()))  # for components of the user's own
    for feeds in filter(None, (opts.output, opts.overwrite_output)):
        feeds[:] = ["-:jsonl" if feed == "-" else feed for feed in feeds]  # as Scrapy's help promises
    with plain_errors():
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


def run_spider(command: BaseRunSpiderCommand, spider_class: type[Spider], arguments: dict[str, str]) -> None:
    # The collector would otherwise walk all that has been imported, again and again.
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)

    from webcrawl.run.crawl import Crawl
    from webcrawl.run.endings import Ending
    from webcrawl.spiders.site import SiteSpider

    process = command.crawler_process
    assert process
    crawler = process.create_crawler(spider_class)
    if not issubclass(spider_class, SiteSpider):
        process.crawl(crawler, **arguments)
        process.start()
        command.exitcode = int(process.bootstrap_failed)
        return
    if not isinstance(process, AsyncCrawlerProcess):
        raise UsageError("webcrawl runs on asyncio. Leave TWISTED_REACTOR and FORCE_CRAWLER_PROCESS unset.")

    def stop(name: str) -> bool:
        if crawl := Crawl.find(crawler):
            crawl.end(Ending.interrupted(f"interrupted by {name}"))
        return crawl is not None

    stop_on_signals(stop)
    task: asyncio.Task[None] = process.crawl(crawler, **arguments)
    process.start(install_signal_handlers=False)
    stop_watching()
    gc.freeze()  # skips the last full collection, which slows the exit
    crawl = Crawl.find(crawler)
    if error := task.exception():
        if crawl:
            crawl.abandon()
        raise error
    if not (crawl and crawl.ending):
        raise CrawlError("the spider closed before it began. The log above says why.")
    command.exitcode = crawl.ending.status
