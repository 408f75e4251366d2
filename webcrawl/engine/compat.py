"""All that we need of Scrapy beyond its public API. tests/unit/test_private_api.py fails when any of it changes."""

import asyncio
import sys
from collections.abc import Callable
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.spiders import CrawlSpider


def wake(crawler: Crawler) -> None:
    """Have the engine ask the scheduler now. Left alone, an idle engine asks every 5 s."""
    if slot := crawler.engine._slot:
        slot.nextcall.schedule()


def is_closing(crawler: Crawler) -> bool:
    slot = crawler.engine._slot
    return slot is None or slot.closing is not None


def when_scraped(callback: Callable[[], None]) -> None:
    """Call back once all that came of the current response or failure has left the pipelines.

    Scrapy has no signal for that. But it gives each a task, which runs its spider middlewares or its errback.
    """
    task = asyncio.current_task()
    assert task
    task.add_done_callback(lambda _: callback())


def compiled_rules(spider: CrawlSpider) -> list[Any]:
    """Return its rules, with methods in place of their names."""
    return spider._rules


def is_by_rule(request: Request, spider: CrawlSpider) -> bool:
    """Return whether CrawlSpider's own code has made the request, of a link that a rule took."""
    return request.callback == spider._callback


def is_taken_over(spider_class: type[Spider]) -> bool:
    """Return whether `scrapy check`, `fetch` or `parse` has put its own `start` in the spider's place."""
    return spider_class.start.__module__.startswith("scrapy.commands.")


def runs_a_command() -> bool:
    """Return whether this process is a `scrapy` command. Only that loads the commands' modules."""
    return "scrapy.commands.crawl" in sys.modules
