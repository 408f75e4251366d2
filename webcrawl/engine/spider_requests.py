"""Takes the requests that a user's code makes, and decides where they wait."""

import hashlib
from collections import Counter, deque
from secrets import token_hex
from typing import Any

from scrapy import Request

from webcrawl.engine import compat
from webcrawl.engine.crawl import Component
from webcrawl.engine.packing import lasting_name
from webcrawl.frontier import Fetch, Purpose, State
from webcrawl.store.entries import IGNORES_ROBOTS, REQUEST, Entry, Route, Via
from webcrawl.transport.requests import FrontierRequest, own_meta
from webcrawl.urls.hosts import origin_of
from webcrawl.urls.resolve import resolve, without_credentials

_SCORE = 1e9  # before the pages, plus the request's priority


class SpiderRequests(Component):
    def set_up(self) -> None:
        self._spider: Any = self.crawler.spider
        self._packer = self.crawl.packer
        self._claims: dict[bytes, object] = {}  # who asked first for each fingerprint
        self._occurrences: Counter[str] = Counter()
        self._in_memory: deque[Fetch] = deque()

    def are_under_way(self) -> bool:
        """Return whether any request in memory has not been seen through yet."""
        while self._in_memory and self._in_memory[0].state is State.DONE:
            self._in_memory.popleft()
        return bool(self._in_memory)

    def take(self, request: Request, *, may_repeat: bool) -> bool:
        """Return False for a duplicate."""
        scrape = self.crawl.fetches.scrape
        # What `start` leads to is not stored: that is often a login, which each process must go through.
        is_storable = scrape is not None and scrape.fetch.purpose is not Purpose.IN_MEMORY
        request = self._as_the_spider_means(request)
        may_repeat |= request.dont_filter
        url = resolve(request.url, request.url)  # None unless it is http or https
        if url and not is_storable and self._is_for_start_page(url, request):
            self._packer.keep_template(self.plan.canonical(url), request.replace(callback=None))
            return True
        wanted = self._for_the_rules(url, request) if url else None
        if not wanted:
            fingerprint = self.crawler.request_fingerprinter.fingerprint(request)
            if not (may_repeat or self._claim(fingerprint, "stored" if is_storable else object())):
                return False
            if url and is_storable and (packed := self._packer.pack_request(request, self._spider)):
                wanted = _entry(request, token_hex(16) if may_repeat else fingerprint.hex(), packed)
            elif is_storable and not may_repeat:
                self._claims[fingerprint] = object()
        if wanted and scrape:
            scrape.result.output.requests.append(wanted)
        elif wanted:
            self.frontier.add(wanted)
        else:
            self._keep_in_memory(request, obeys_robots=bool(url))
        return True

    def repeats_another(self, redirect: Request, fetch: Fetch) -> bool:
        """Return whether a redirect leads to what has been asked for. One back to itself is after a cookie."""
        if redirect.url in redirect.meta.get("redirect_urls", ()):
            return False
        return not self._claim(self.crawler.request_fingerprinter.fingerprint(redirect), fetch.entry.url)

    def _claim(self, fingerprint: bytes, owner: object) -> bool:
        """The owner may claim it again: the store drops its own duplicates, and a fetch may be tried again."""
        return self._claims.setdefault(fingerprint, owner) == owner

    def _is_for_start_page(self, url: str, request: Request) -> bool:
        spider = self._spider
        is_usual = request.callback is None or (spider.is_ported and request.callback == spider.parse)
        return is_usual and request.method == "GET" and self.plan.canonical(url) in self.plan.start_set

    def _as_the_spider_means(self, request: Request) -> Request:
        if isinstance(request, FrontierRequest):  # a callback asks for its own page again
            request = self._spider.request_again(request)
        if own_meta().items() <= request.meta.items():
            # The request was given a page's meta, with which Scrapy would neither redirect nor retry it.
            for key in own_meta():
                del request.meta[key]
        if request.callback is None and self._spider.is_ported:
            request.callback = self._spider.parse
        return request

    def _for_the_rules(self, url: str, request: Request) -> Entry | None:
        """A GET with no callback of its own joins the graph, so that it is fetched once."""
        is_by_rule = compat.is_by_rule(request, self._spider)
        if not (request.method == "GET" and (is_by_rule or request.callback is None)):
            return None
        depth, rule = (request.meta.get("depth") or 1, request.meta["rule"]) if is_by_rule else (0, 0)
        template = request.replace(callback=None, errback=None if is_by_rule else request.errback)
        packed = self._packer.pack_template(self.plan.canonical(url), template, self._spider)
        return Entry(url.partition("#")[0], Route(Via.LINK, depth), rule=rule, request=packed)

    def _keep_in_memory(self, request: Request, *, obeys_robots: bool) -> None:
        # A process that continues the run makes it again, and this name keeps its items from being stored twice.
        self._occurrences[name := lasting_name(request)] += 1
        entry = _entry(request, hashlib.sha256(f"{name} {self._occurrences[name]}".encode()).hexdigest())
        entry.original = ""  # which may hold a credential
        obeys = obeys_robots and entry.rule != IGNORES_ROBOTS
        fetch = Fetch(request.url, entry, Purpose.IN_MEMORY, request=request, obeys_robots=obeys)
        self.frontier.add(fetch)
        self.are_under_way()  # which lets go of those that are done
        self._in_memory.append(fetch)


def _entry(request: Request, key: str, packed: bytes | None = None) -> Entry:
    url = f"{without_credentials(origin_of(request.url) + '/')}#{key[:32]}"
    rule = IGNORES_ROBOTS if request.meta.get("dont_obey_robotstxt") else 0
    return Entry(
        url, REQUEST, score=_SCORE + request.priority, original=request.url, rule=rule, request=packed
    )
