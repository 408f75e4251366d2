"""Scrapy's own parts, less the work that changes nothing. Every component still sees every call, in the same order."""

from collections.abc import AsyncIterator
from typing import Any

from pydispatch import dispatcher
from scrapy import Request
from scrapy.core.scraper import Scraper
from scrapy.crawler import Crawler
from scrapy.signalmanager import SignalManager
from scrapy.utils.defer import aiter_errback


def install(crawler: Crawler) -> None:
    """Scrapy has no setting for these two classes."""
    crawler.signals.__class__ = LeanSignals
    crawler.engine.scraper.__class__ = LeanScraper


class LeanSignals(SignalManager):
    """Does not send a signal that has no receiver."""

    def _is_heard(self, signal: object) -> bool:
        ours = dispatcher.connections.get(id(self.sender), ())
        return signal in ours or dispatcher.Any in ours or id(dispatcher.Any) in dispatcher.connections

    def send_catch_log(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        is_heard = self._is_heard(signal) or "sender" in kwargs
        return super().send_catch_log(signal, **kwargs) if is_heard else []

    async def send_catch_log_async(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        is_heard = self._is_heard(signal) or "sender" in kwargs
        return await super().send_catch_log_async(signal, **kwargs) if is_heard else []


class LeanScraper(Scraper):
    """Needs no queue and no tasks to take a response's items one at a time."""

    async def handle_spider_output_async(self, result: Any, request: Request, response: Any) -> None:
        if self.concurrent_items > 1 or not isinstance(result, AsyncIterator):
            return await super().handle_spider_output_async(result, request, response)
        async for output in aiter_errback(result, self.handle_spider_error, request, response):
            await self._process_spidermw_output_async(output, response)
        return None
