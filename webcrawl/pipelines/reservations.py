"""Gives each page of a corpus the uses that its site opts out of, from all the places where a site can say so."""

import asyncio
from typing import Any

from scrapy import Request
from scrapy.exceptions import DropItem, NotConfigured

from webcrawl.engine.crawl import Component
from webcrawl.extract.reservations import USES
from webcrawl.items import Page
from webcrawl.policies.tdmrep import PATH, MiningRules
from webcrawl.transport.requests import AbandonedError
from webcrawl.urls.hosts import origin_of

_MOST_KEPT = 5000  # origins


class ReservationPipeline(Component):
    def set_up(self) -> None:
        if not self.plan.options.corpus:
            raise NotConfigured
        self._files: dict[str, asyncio.Task[MiningRules]] = {}

    async def process_item(self, item: Any) -> Any:
        scrape = isinstance(item, Page) and item.outcome == "ok" and self.crawl.fetches.scrape
        if not (scrape and scrape.fetch.is_page):
            return item
        uses = {*item.opt_outs, *self.frontier.reserved_by_robots(item.url)}
        reserves_mining = item.reserves_mining  # the page's own word overrides the site's file
        if reserves_mining is None and self.plan.options.use == "ai-train":
            reserves_mining = (await self._rules(origin_of(item.url))).reserve(item.url)
        item.reserved = [use for use in USES if use in uses or (use == "ai-train" and reserves_mining)]
        return item

    def _rules(self, origin: str) -> asyncio.Task[MiningRules]:
        if origin not in self._files:
            if len(self._files) >= _MOST_KEPT:
                del self._files[next(iter(self._files))]
            self._files[origin] = asyncio.create_task(self._fetch(origin))
        return self._files[origin]

    async def _fetch(self, origin: str) -> MiningRules:
        try:
            response = await self.crawler.engine.download_async(
                Request(origin + PATH, meta={"dont_obey_robotstxt": True})
            )
        except AbandonedError:
            raise DropItem("it stays pending", log_level="DEBUG") from None
        except Exception:  # TDMRep: a server that does not give the file does not use the protocol
            return MiningRules()
        return MiningRules(response.body) if response.status == 200 else MiningRules()
