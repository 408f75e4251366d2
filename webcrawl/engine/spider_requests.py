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
        self._fingerprints: set[bytes] = set()  # of those in memory
        self._occurrences: Counter[str] = Counter()
        self._in_memory: deque[Fetch] = deque()

    def are_under_way(self) -> bool:
        """Return whether any request in memory has not been seen through yet."""
        while self._in_memory and self._in_memory[0].state is State.DONE:
            self._in_memory.popleft()
        return bool(self._in_memory)

    def take(self, request: Request) -> bool:
        """Return False for a duplicate."""
        scrape = self.crawl.fetches.scrape
        # What `start` leads to is not stored: that is often a login, which each process must go through.
        is_storable = scrape is not None and scrape.fetch.purpose is not Purpose.IN_MEMORY
        request = self._as_the_spider_means(request, is_follow_up=is_storable)
        fingerprint = self.crawler.request_fingerprinter.fingerprint(request)
        wanted = self._for_the_rules(request)
        if not (wanted or request.dont_filter) and fingerprint in self._fingerprints:
            return False
        if not wanted and is_storable and (packed := self._packer.pack_request(request, self._spider)):
            wanted = _entry(request, token_hex(16) if request.dont_filter else fingerprint.hex(), packed)
        if wanted and scrape:
            scrape.result.output.requests.append(wanted)
        elif wanted:
            self.frontier.add(wanted)
        else:
            self._keep_in_memory(request, fingerprint)
        return True

    def _as_the_spider_means(self, request: Request, *, is_follow_up: bool) -> Request:
        if isinstance(request, FrontierRequest):  # a callback asks for its own page again
            request = self._spider.request_again(request)
        if own_meta().items() <= request.meta.items():
            # It was given a page's meta, with which Scrapy would neither redirect nor retry it.
            for key in own_meta():
                del request.meta[key]
        if request.callback is None and is_follow_up and self._spider.is_ported:
            request.callback = self._spider.parse
        return request

    def _for_the_rules(self, request: Request) -> Entry | None:
        """A GET with no callback of its own joins the graph, so that it is fetched once."""
        url, is_by_rule = resolve(request.url, request.url), compat.is_by_rule(request, self._spider)
        if not (url and request.method == "GET" and (is_by_rule or request.callback is None)):
            return None
        depth, rule = (request.meta.get("depth") or 1, request.meta["rule"]) if is_by_rule else (0, 0)
        template = request.replace(callback=None, errback=None if is_by_rule else request.errback)
        packed = self._packer.pack_template(self.plan.canonical(url), template, self._spider)
        return Entry(url.partition("#")[0], Route(Via.LINK, depth), rule=rule, request=packed)

    def _keep_in_memory(self, request: Request, fingerprint: bytes) -> None:
        if not request.dont_filter:
            self._fingerprints.add(fingerprint)
        # A process that continues the run makes it again, and this name keeps its items from being stored twice.
        self._occurrences[name := lasting_name(request)] += 1
        entry = _entry(request, hashlib.sha256(f"{name} {self._occurrences[name]}".encode()).hexdigest())
        entry.original = ""  # which may hold a credential
        obeys = entry.rule != IGNORES_ROBOTS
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
