"""The uses of Scrapy's private API, apart from those in our subclasses. tests/unit/test_private_api.py guards them."""

import os
import ssl
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from traceback import walk_stack
from typing import cast

from scrapy import Request
from scrapy.commands import ScrapyCommand
from scrapy.core.downloader.handlers import DownloadHandlers
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawl.engine.calls import LeanScraper, LeanSpiderMiddlewares
from webcrawl.engine.cycle import LeanEngine
from webcrawl.engine.signals import LeanSignals
from webcrawl.errors import CrawlError


def wake(crawler: Crawler) -> None:
    cast(LeanEngine, crawler.engine).wake()


def in_progress(crawler: Crawler) -> set[Request]:
    """The requests that are being downloaded, or whose output has not left the pipelines."""
    return crawler.engine._slot.inprogress if crawler.engine._slot else set()


def make_lean(crawler: Crawler) -> None:
    """No setting names these classes."""
    scraper = crawler.engine.scraper
    crawler.engine.__class__, crawler.signals.__class__ = LeanEngine, LeanSignals
    scraper.__class__, scraper.spidermw.__class__ = LeanScraper, LeanSpiderMiddlewares


async def close(crawler: Crawler, reason: str) -> None:
    slot = crawler.engine._slot
    if slot and slot.closing is None:
        await crawler.engine.close_spider_async(reason=reason)


def handler_for(handlers: DownloadHandlers, request: Request) -> Callable[[Request], Awaitable[Response]]:
    """Scrapy would parse the whole URL for its scheme, which takes 1% of a crawl's time."""
    scheme = request.url.partition(":")[0]
    if scheme in handlers._handlers and scheme not in handlers._old_style_handlers:
        return handlers._handlers[scheme].download_request
    return handlers.download_request_async


def running_command() -> ScrapyCommand | None:
    owners = (frame.f_locals.get("self") for frame, _ in walk_stack(None) if frame.f_code.co_name == "run")
    return next((owner for owner in owners if isinstance(owner, ScrapyCommand)), None)


def stock_command() -> ScrapyCommand | None:
    """Scrapy's own command, if one runs the spider: `fetch`, or `crawl` in another project."""
    return command if type(command := running_command()).__module__.startswith("scrapy.") else None


@contextmanager
def plain_errors() -> Iterator[None]:
    """Under a stock command, which would answer with a traceback and status 1."""
    try:
        yield
    except CrawlError as error:
        if not stock_command():
            raise
        print(f"webcrawl: {error}", file=sys.stderr, flush=True)
        os._exit(error.status)  # SystemExit would be logged as a task's error


def import_aiohttp_quickly() -> None:
    """It takes 0.1 s to load certificates into two contexts of its own, which only a user's code could use."""
    load, ssl.SSLContext.set_default_verify_paths = ssl.SSLContext.set_default_verify_paths, lambda self: None  # type: ignore[method-assign]
    try:
        import aiohttp  # noqa: F401
    finally:
        ssl.SSLContext.set_default_verify_paths = load  # type: ignore[method-assign]


def stay_offline_for_suffixes() -> None:
    """Scrapy's cookie middleware would download the public suffix list at the first cookie."""
    from scrapy.downloadermiddlewares import cookies

    from webcrawl.urls.hosts import suffix_list

    cookies._split_domain = suffix_list()
