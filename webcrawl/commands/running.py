"""What `crawl` and `runspider` add to Scrapy's own: plain errors, prompt stops and a true exit status."""

import argparse
import asyncio
import gc
import signal
from types import FrameType
from typing import Any

from scrapy import Spider
from scrapy.commands import BaseRunSpiderCommand
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import UsageError as ScrapyUsageError

from webcrawl.commands.base import plain_errors
from webcrawl.errors import CrawlError, Status, UsageError


def check_options(process_options: Any, args: list[str], opts: argparse.Namespace) -> None:
    with plain_errors():
        try:
            process_options(args, opts)
        except ScrapyUsageError as error:
            raise UsageError(str(error)) from None


def run_spider(command: BaseRunSpiderCommand, spider_class: type[Spider], arguments: dict[str, str]) -> None:
    # The collector would otherwise walk all that has been imported, again and again.
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)

    from webcrawl.crawl import Crawl
    from webcrawl.endings import Ending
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

    def interrupt(number: int, frame: FrameType | None) -> None:
        if crawl := Crawl.find(crawler):
            crawl.end(Ending.interrupted(f"interrupted by {signal.Signals(number).name}"))
        else:
            raise SystemExit(
                Status.UNFINISHED
            )  # nothing is under way, and the store's transaction rolls back

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN or number != signal.SIGHUP:  # nohup
            signal.signal(number, interrupt)
    task: asyncio.Task[None] = process.crawl(crawler, **arguments)
    process.start(install_signal_handlers=False)
    gc.freeze()  # and once more at exit
    crawl = Crawl.find(crawler)
    if error := task.exception():
        if crawl:
            crawl.abandon()
        raise error
    if not (crawl and crawl.ending):
        raise CrawlError("the spider closed before it began. The log above says why.")
    command.exitcode = crawl.ending.status
