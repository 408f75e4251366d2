"""Fails when Scrapy or aiohttp changes what we use of its private API. An override would be lost in silence."""

import hashlib
import inspect

import pytest
from aiohttp import BaseConnector, TCPConnector
from aiohttp.client_proto import ResponseHandler
from scrapy.commands import crawl
from scrapy.core.downloader.handlers import DownloadHandlers
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.core.engine import ExecutionEngine, _Slot
from scrapy.core.scraper import Scraper
from scrapy.core.spidermw import SpiderMiddlewareManager
from scrapy.downloadermiddlewares import cookies
from scrapy.extensions.feedexport import FeedExporter
from scrapy.middleware import MiddlewareManager
from scrapy.spiders import CrawlSpider
from scrapy.utils.reactor import CallLaterOnce

USES = {
    ExecutionEngine: ["self._slot", "_slot.closing", "self._start_scheduled_request()"],
    _Slot: ["self.inprogress"],
    CallLaterOnce: ["self._call is None"],
    Scraper: ["self.handle_spider_output_async(", "def _process_spidermw_output_async("],
    SpiderMiddlewareManager: ["self._process_callback_output("],
    DownloaderMiddlewareManager: ["self._process_request(", "self._process_response("],
    DownloadHandlers: ["self._handlers", "self._old_style_handlers"],
    crawl.Command: ["def run(self", "self.exitcode"],
    cookies: ["_split_domain("],
    FeedExporter: ["self._start_new_batch(", "self._close_slot(", "self._get_uri_params("],
    CrawlSpider: ["self._rules", "self._callback", "self._handle_failure(", "self._follow_links"],
    TCPConnector: ["self._resolve_host(", "self._factory"],
    BaseConnector: ["def _release(", "self._conns", "def _update_proxy_auth_header_and_build_proxy_req("],
    ResponseHandler: ["self._parser = HttpResponseParser(", "was_paused = self._reading_paused"],
}

# Scrapy's steps that engine/cycle.py and engine/calls.py take in their own way, as they were when compared.
MIRRORED = {
    ExecutionEngine._start_scheduled_request: "92e88b0d",
    ExecutionEngine._download: "c058b362",
    ExecutionEngine._handle_downloader_output: "5457d73c",
    Scraper.enqueue_scrape: "13797600",
    Scraper.handle_spider_output_async: "194d5488",
    SpiderMiddlewareManager._process_spider_output: "9ec4b7fc",
    DownloaderMiddlewareManager._process_request: "f2b83eff",
    DownloaderMiddlewareManager._process_response: "d94bf8a9",
    MiddlewareManager._process_chain: "c4e98e82",
}


@pytest.mark.parametrize("owner", USES, ids=lambda owner: owner.__name__)
def test_the_library_still_uses_the_name(owner):
    source = inspect.getsource(owner)
    assert [use for use in USES[owner] if use not in source] == []


@pytest.mark.parametrize("step", MIRRORED, ids=lambda step: step.__qualname__)
def test_a_step_that_we_mirror_is_unchanged(step):
    digest = hashlib.sha256(inspect.getsource(step).encode()).hexdigest()[:8]
    assert digest == MIRRORED[step], (
        "Scrapy has changed it. Bring ours in line, and then note the new digest."
    )
