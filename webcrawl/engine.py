"""The uses of Scrapy's private API, apart from those in our subclasses of its classes. requirements.txt pins it.

The two shortcuts run the same components in the same order as Scrapy does. They leave out the tasks, queues and
checks that Scrapy needs for components that it does not know, so they are taken only when all are the project's.
"""

import ssl
from collections.abc import Awaitable, Callable, Coroutine
from types import CoroutineType
from typing import Any, cast

from pydispatch.dispatcher import getAllReceivers, liveReceivers
from scrapy import Request, signals
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.extensions.corestats import CoreStats
from scrapy.http import Response
from scrapy.settings import BaseSettings

from webcrawl.items import Page

Transfer = Callable[[Request], Awaitable[Response]]


def wake(crawler: Crawler) -> None:
    """Have the engine ask the scheduler now. Left alone, an idle engine asks every 5 s."""
    if slot := crawler.engine._slot:
        slot.nextcall.schedule()


async def close(crawler: Crawler, reason: str) -> None:
    slot = crawler.engine._slot
    if slot and slot.closing is None:
        await crawler.engine.close_spider_async(reason=reason)


def has_receivers(crawler: Crawler, signal: object) -> bool:
    return any(True for _ in getAllReceivers(crawler, signal))


def tls_context(settings: BaseSettings) -> ssl.SSLContext:
    from scrapy.utils.ssl import _make_ssl_context

    return _make_ssl_context(settings)


def stay_offline_for_suffixes() -> None:
    """Scrapy's cookie middleware would download the public suffix list at the first cookie."""
    from scrapy.downloadermiddlewares import cookies

    from webcrawl.urls.hosts import suffix_list

    cookies._split_domain = suffix_list()


def shortcut_downloads(
    manager: DownloaderMiddlewareManager, transfer: Transfer
) -> Callable[[Request], Coroutine[Any, Any, Response | Request]]:
    on_request, on_exception, on_response = (
        cast(list[Callable[..., Any]], list(manager.methods[f"process_{name}"]))
        for name in ("request", "exception", "response")
    )

    async def download(request: Request) -> Response | Request:
        result = None
        try:
            for method in on_request:
                if result := method(request):
                    break
            result = result or await transfer(request)
        except Exception as error:
            result = next(filter(None, (method(request, error) for method in on_exception)), None)
            if result is None:
                raise
        for method in on_response:
            if isinstance(result, Request):
                break
            result = method(request, result)
            if isinstance(result, CoroutineType):
                result = await result
        return cast(Response | Request, result)

    return download


def shortcut_scraper(
    crawler: Crawler, read: Callable[[Response], Page | None], fail: Callable[[Exception], None]
) -> None:
    """`read` gives None for a response that should go the usual way."""
    counted = {
        signals.response_received: "response_received_count",
        signals.item_scraped: "item_scraped_count",
    }
    listeners = (
        type(getattr(r, "__self__", r)) for s in counted for r in liveReceivers(getAllReceivers(crawler, s))
    )
    if any(kind is not CoreStats and not kind.__module__.startswith("webcrawl.") for kind in listeners):
        return
    # Only CoreStats would act on these signals, so they are counted and not sent.
    count, send = crawler.stats.inc_value, crawler.signals.send_catch_log

    def send_or_count(signal: Any, **details: Any) -> list[tuple[Any, Any]]:
        if signal not in counted:
            return send(signal, **details)
        count(counted[signal])
        return []

    crawler.signals.send_catch_log = send_or_count  # type: ignore[method-assign]
    scraper = crawler.engine.scraper
    enqueue = scraper.enqueue_scrape
    middlewares = [middleware.process_page for middleware in reversed(scraper.spidermw.middlewares)]
    pipelines = [pipeline.process_item for pipeline in cast(Any, scraper.itemproc).middlewares]

    def scrape(result: Any, request: Request) -> Any:
        try:
            page = read(result) if isinstance(result, Response) else None
            if page is None:
                return enqueue(result, request)
            for process_page in middlewares:
                process_page(page)
            for process_item in pipelines:
                page = process_item(page)
            send_or_count(signals.item_scraped)
        except DropItem:
            pass
        except Exception as error:
            fail(error)
        return None

    scraper.enqueue_scrape = scrape  # type: ignore[method-assign]
