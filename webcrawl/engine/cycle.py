"""Sees each request through Scrapy's steps in one coroutine. This uses Scrapy's private API."""

import asyncio
from collections.abc import Awaitable
from typing import TYPE_CHECKING, cast

from scrapy import Request, signals
from scrapy.core.engine import ExecutionEngine, logger
from scrapy.http import Response
from scrapy.utils.log import logformatter_adapter
from twisted.python.failure import Failure

if TYPE_CHECKING:
    from webcrawl.engine.downloader import PacedDownloader


class LeanEngine(ExecutionEngine):
    """Scrapy's own engine joins the same steps with a dozen Deferreds, which take 5% of a crawl's time."""

    def _start_scheduled_request(self) -> bool:
        assert self._slot
        if (request := self._slot.scheduler.next_request()) is None:
            self.signals.send_catch_log(signals.scheduler_empty)
            return False
        self._slot.add_request(request)
        download = cast("PacedDownloader", self.downloader).download(request)
        asyncio.get_running_loop().create_task(self._see_through(request, download))
        return True

    async def _see_through(self, request: Request, download: Awaitable[Response | Request]) -> None:
        slot = self._slot
        assert slot
        result: Response | Request | Failure
        try:
            try:
                if isinstance(result := await download, Response):
                    self._announce(result, request)
            except Exception:
                result = Failure()  # type: ignore[no-untyped-call]
            if isinstance(result, Request):
                self.crawl(result)
            else:
                self.wake()
                await self._scrape(result, request)
        except Exception:
            logger.exception("Error while handling %s", request, extra={"spider": self.spider})
        finally:
            slot.remove_request(request)
            self.wake()

    def wake(self) -> None:
        """Have it ask the scheduler now. Left alone, an idle engine asks every 5 s."""
        if self._slot and self._slot.nextcall._call is None:  # schedule() runs an import each time
            self._slot.nextcall.schedule()

    def _announce(self, response: Response, request: Request) -> None:
        assert self.spider
        response.request = request = response.request or request
        if entry := self.logformatter.crawled(request, response, self.spider):
            logger.log(*logformatter_adapter(entry), extra={"spider": self.spider})
        self.signals.send_catch_log(
            signals.response_received, response=response, request=request, spider=self.spider
        )

    async def _scrape(self, result: Response | Failure, request: Request) -> None:
        """The scraper's slot counts the bytes that wait, and holds back new requests when they are too many."""
        scraper = self.scraper
        assert scraper.slot
        scraper.slot.add_response_request(result, request)
        scraper.slot.next_response_request_deferred()
        try:
            await scraper._scrape(result, request)
        finally:
            scraper.slot.finish_response(result, request)
            scraper._check_if_closing()
