"""Takes the requests that a user's code makes, and decides where they wait."""

import hashlib
from collections import Counter
from collections.abc import AsyncIterator, Callable
from inspect import isawaitable
from secrets import token_hex
from typing import Any, cast

from scrapy import Request
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.spider import iterate_spider_output
from twisted.python.failure import Failure

from webcrawl.download.requests import AbandonedError, FrontierRequest, own_meta
from webcrawl.frontier import Fetch, Purpose
from webcrawl.run.crawl import Component
from webcrawl.run.outputs import Outputs
from webcrawl.run.requests import lasting_name
from webcrawl.store.entries import IGNORES_ROBOTS, REQUEST, Entry, Route, Via
from webcrawl.urls.hosts import origin_of
from webcrawl.urls.resolve import resolve, without_credentials

_SCORE = 1e9  # before the pages, plus the request's priority


class Errback:
    """Scrapy shows no spider middleware what an errback yields, so this notes whose it is."""

    def __init__(self, inner: Callable[[Any], Any] | None, outputs: Outputs) -> None:
        self.inner = inner
        self._outputs = outputs

    def __call__(self, failure: Any) -> Any:
        fetch = self._outputs.fetch_behind(failure)
        if isinstance(failure.value, AbandonedError) or not fetch:
            return ()
        self._outputs.of(fetch)
        result = self.inner(failure) if self.inner else failure
        return result if isinstance(result, Failure) else self._noting(result, fetch)

    async def _noting(self, result: Any, fetch: Fetch) -> AsyncIterator[Any]:
        async for output in as_async_generator(
            iterate_spider_output(await result if isawaitable(result) else result)
        ):
            if isinstance(output, Request):
                self._outputs.sources[output] = fetch
            yield output


class OwnRequests(Component):
    def set_up(self) -> None:
        self._spider: Any = self.crawler.spider
        self._outputs = self.crawl.outputs
        self._in_memory: set[bytes] = set()  # fingerprints
        self._occurrences: Counter[str] = Counter()

    def take(self, request: Request) -> bool:
        """Returns False for a duplicate."""
        source = self._outputs.sources.pop(request, None)
        if isinstance(request, FrontierRequest):  # a callback asks for its own page again
            request = self._spider.request_again(request)
        while isinstance(request.errback, Errback):
            request.errback = request.errback.inner
        if own_meta().items() <= request.meta.items():
            # It was given a page's meta, with which Scrapy would neither redirect nor retry it.
            for key in own_meta():
                del request.meta[key]
        fingerprint = self.crawler.request_fingerprinter.fingerprint(request)
        wanted = self._for_the_rules(request)
        if not (wanted or request.dont_filter) and fingerprint in self._in_memory:
            return False
        if wanted := wanted or (self._for_the_store(request, source) if source else None):
            self._outputs.of(source).requests.append(wanted) if source else self.frontier.add(wanted)
            return True
        if not request.dont_filter:
            self._in_memory.add(fingerprint)
        # A process that continues the run makes it again, and this name keeps its items from being stored twice.
        self._occurrences[name := lasting_name(request)] += 1
        key = hashlib.sha256(f"{name} {self._occurrences[name]}".encode()).hexdigest()
        self.frontier.submit(_entry(request, key), request)
        return True

    def request_for(self, fetch: Fetch) -> Request:
        request = cast(Request, fetch.request or self._outputs.request_for(fetch, self._spider))
        if not isinstance(request.errback, Errback):
            request.errback = Errback(request.errback, self._outputs)
        self._outputs.fetches[request] = fetch
        return request

    def _for_the_rules(self, request: Request) -> Entry | None:
        """A GET with no callback of its own joins the graph, so that it is fetched once."""
        url, is_by_rule = resolve(request.url, request.url), self._spider.is_by_rule(request)
        if not (url and request.method == "GET" and (is_by_rule or request.callback is None)):
            return None
        depth, rule = (request.meta.get("depth") or 1, request.meta["rule"]) if is_by_rule else (0, 0)
        template = request.replace(callback=None, errback=None)
        packed = self._outputs.pack_template(self.plan.canonical(url), template, self._spider)
        return Entry(url.partition("#")[0], Route(Via.LINK, depth), rule=rule, request=packed)

    def _for_the_store(self, request: Request, source: Fetch) -> Entry | None:
        """Not what start() leads to: that is often a login, which each process must go through."""
        packed = source.purpose is not Purpose.OTHER and self._outputs.pack_request(request, self._spider)
        if not packed:
            return None
        key = (
            token_hex(16)
            if request.dont_filter
            else self.crawler.request_fingerprinter.fingerprint(request).hex()
        )
        return _entry(request, key, packed)


def _entry(request: Request, key: str, packed: bytes | None = None) -> Entry:
    url = f"{without_credentials(origin_of(request.url) + '/')}#{key[:32]}"
    rule = IGNORES_ROBOTS if request.meta.get("dont_obey_robotstxt") else 0
    return Entry(
        url, REQUEST, score=_SCORE + request.priority, original=request.url, rule=rule, request=packed
    )
