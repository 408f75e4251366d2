"""Hands each page to the frontier for the next commit."""

from copy import copy
from dataclasses import replace
from typing import Any

from scrapy.exceptions import DropItem

from webcrawl.items import Page
from webcrawl.run.crawl import Component


class StorePipeline(Component):
    def process_item(self, item: Any) -> Any:
        if not isinstance(item, Page):
            return item
        crawl = self.crawl
        if fetch := crawl.frontier.fetch_for(item.url):
            try:
                # A user's pipeline may change the item, and the store must not see that.
                is_shared = crawl.plan.overrides.has_pipelines
                crawl.frontier.complete(
                    fetch, replace(item, links=[*map(copy, item.links)]) if is_shared else item
                )
                # After a second try, only the edges that are new go on.
                return replace(item, links=fetch.new_links(item)) if fetch.earlier else item
            except Exception as error:
                crawl.fail(error)
        raise DropItem("it stays pending", log_level="DEBUG")
