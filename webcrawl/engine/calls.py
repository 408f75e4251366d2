"""Calls middlewares and pipelines as Scrapy does, without wrapping each call in coroutines and generators.

Those wrappers would take a tenth of a crawl's time. This uses Scrapy's private API.
"""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from typing import TYPE_CHECKING, Any, cast

from scrapy import Request
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.core.scraper import Scraper
from scrapy.core.spidermw import SpiderMiddlewareManager
from scrapy.exceptions import _InvalidOutput
from scrapy.http import Response
from scrapy.pipelines import ItemPipelineManager
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import ensure_awaitable
from twisted.python.failure import Failure

from webcrawl.download.requests import fetch_of

if TYPE_CHECKING:
    from webcrawl.engine.scheduler import PageSpider


class LeanDownloaderMiddlewares(DownloaderMiddlewareManager):
    async def _process_request(
        self, request: Request, download_func: Callable[[Request], Coroutine[Any, Any, Response]]
    ) -> Response | Request:
        if self._mw_methods_requiring_spider:
            return await super()._process_request(request, download_func)
        method: Any
        for method in self.methods["process_request"]:
            result = method(request=request)
            if result is not None and (result := await ensure_awaitable(result)) is not None:
                return _checked(result, method)
        return await download_func(request)

    async def _process_response(self, response: Response | Request, request: Request) -> Response | Request:
        if self._mw_methods_requiring_spider:
            return await super()._process_response(response, request)
        method: Any
        for method in self.methods["process_response"]:
            if isinstance(response, Request):
                break
            result = method(request=request, response=response)
            if result is not response:
                response = _checked(await ensure_awaitable(result), method)
        return response


def _checked(result: object, method: Callable[..., Any]) -> Response | Request:
    if not isinstance(result, Response | Request):
        raise _InvalidOutput(f"{method.__qualname__} must return a Response or a Request, not {type(result)}")
    return result


class LeanSpiderMiddlewares(SpiderMiddlewareManager):
    async def _process_callback_output(self, response: Response, result: AsyncIterator[Any]) -> Any:
        """Scrapy's layers between the middlewares serve only those that handle exceptions."""
        if any(self.methods["process_spider_exception"]) or self._mw_methods_requiring_spider:
            return await super()._process_callback_output(response, result)
        for method in filter(None, self.methods["process_spider_output"]):
            result = method(response=response, result=result)
        return result


class LeanPipelines(ItemPipelineManager):
    async def process_item_async(self, item: Any) -> Any:
        method: Any
        for method in self.methods["process_item"]:
            result = (
                method(item, self._spider) if method in self._mw_methods_requiring_spider else method(item)
            )
            if result is not item:
                item = await ensure_awaitable(result)
        return item


class LeanScraper(Scraper):
    async def call_spider_async(self, result: Response | Failure, request: Request) -> Any:
        """Scrapy first lets other work go ahead. The callback of our own requests does that itself."""
        if isinstance(result, Response) and result.request is request and fetch_of(request):
            spider = cast("PageSpider", self.crawler.spider)
            if request.callback == spider.on_response:
                return spider.on_response(result, **request.cb_kwargs)
        return await super().call_spider_async(result, request)

    async def handle_spider_output_async(
        self, result: Iterable[Any] | AsyncIterator[Any], request: Request, response: Response | Failure
    ) -> None:
        """One item at a time needs no queue and no further tasks."""
        if self.concurrent_items > 1:
            return await super().handle_spider_output_async(result, request, response)
        try:
            async for output in result if hasattr(result, "__aiter__") else as_async_generator(result):
                await self._process_spidermw_output_async(output, response)
        except Exception:
            self.handle_spider_error(Failure(), request, response)  # type: ignore[no-untyped-call]
