"""Fails when Scrapy or aiohttp changes what engine/compat.py and transport/hook.py rely on."""

import inspect

import pytest
from aiohttp.base_protocol import BaseProtocol
from aiohttp.client_proto import ResponseHandler
from aiohttp.http_writer import StreamWriter
from scrapy import cmdline
from scrapy.commands import check, fetch, parse
from scrapy.core.engine import ExecutionEngine
from scrapy.core.scraper import Scraper
from scrapy.spiders import CrawlSpider

USES = {
    ExecutionEngine: ["self._slot.nextcall.schedule()", "self._slot.closing is not None"],
    Scraper: ["_schedule_coro(self._wait_for_processing(", "await self._scrape(result, request)"],
    CrawlSpider: ["self._rules", "callback=self._callback"],
    check: ["spidercls.start = start"],
    fetch: ["spidercls.start = start"],
    parse: ["spidercls.start = start"],
    cmdline: ['_get_commands_from_module("scrapy.commands"'],
    ResponseHandler: ["def force_close("],
    BaseProtocol: ["self.transport = "],
    StreamWriter: ["self._protocol.transport"],
}


@pytest.mark.parametrize("owner", USES, ids=lambda owner: owner.__name__)
def test_the_library_still_does_it(owner):
    source = inspect.getsource(owner)
    assert [use for use in USES[owner] if use not in source] == []
