"""Sends the signals about a transfer. They are many, so it skips those that nobody listens to."""

from functools import cache
from typing import Any

from pydispatch.dispatcher import getAllReceivers
from scrapy.crawler import Crawler


class TransferSignals:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._is_heard = cache(lambda signal: any(True for _ in getAllReceivers(crawler, signal)))

    def send(self, signal: object, **details: object) -> list[tuple[Any, Any]]:
        if not self._is_heard(signal):
            return []
        return self._crawler.signals.send_catch_log(signal, spider=self._crawler.spider, **details)
