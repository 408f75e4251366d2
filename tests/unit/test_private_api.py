"""Fails when Scrapy or aiohttp drops a private name that we use. An override would be lost in silence."""

import inspect

import pytest
from aiohttp import BaseConnector, ClientSession, TCPConnector
from aiohttp.http_writer import StreamWriter
from scrapy.commands import crawl
from scrapy.core.engine import ExecutionEngine, _Slot
from scrapy.downloadermiddlewares import cookies
from scrapy.extensions.feedexport import FeedExporter
from scrapy.spiders import CrawlSpider

USES = {
    ExecutionEngine: ["self._slot", "nextcall.schedule()", "_slot.closing"],
    _Slot: ["self.inprogress"],
    crawl.Command: ["def run(self", "self.exitcode"],
    cookies: ["_split_domain("],
    FeedExporter: ["self._start_new_batch(", "self._close_slot(", "self._get_uri_params("],
    CrawlSpider: ["self._rules", "self._callback", "self._handle_failure(", "self._follow_links"],
    TCPConnector: ["self._resolve_host(", "self._factory"],
    BaseConnector: ["def _release(", "self._conns"],
    StreamWriter: ["_serialize_headers("],
    ClientSession: ["self._retry_connection"],
}


@pytest.mark.parametrize("owner", USES, ids=lambda owner: owner.__name__)
def test_the_library_still_uses_the_name(owner):
    source = inspect.getsource(owner)
    assert [use for use in USES[owner] if use not in source] == []
