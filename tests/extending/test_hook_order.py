"""A request takes the same steps under SiteSpider as under a plain Scrapy spider."""

import json

import pytest

from tests.support.site import page

SPIDERS = """
import asyncio, json
import scrapy
from scrapy import signals
from scrapy.exceptions import DropItem, IgnoreRequest
from webcrawl.spiders.site import SiteSpider

def note(url, step):
    if "/own/" in url:
        with open("steps", "a") as file:
            print(json.dumps([url.rpartition("/")[2], step]), file=file)

class Downloads:
    def process_request(self, request):
        note(request.url, "process_request")
        if request.url.endswith("/ignored"):
            raise IgnoreRequest
        if request.url.endswith("/answered"):
            return scrapy.http.TextResponse(request.url, body=b"made up")
        return "neither" if request.url.endswith("/invalid") else None

    async def process_response(self, request, response):
        await asyncio.sleep(0)
        note(request.url, "process_response")
        if request.url.endswith("/moved"):
            return request.replace(url=request.url + "-here")
        return None if request.url.endswith("/forgotten") else response

    def process_exception(self, request, exception):
        note(request.url, f"process_exception {type(exception).__name__}")

class Outputs:
    def process_spider_input(self, response):
        note(response.url, "process_spider_input")

    async def process_spider_output(self, response, result):
        async for output in result:
            note(output["url"] if isinstance(output, dict) else "", "process_spider_output")
            yield output

class Rescue:
    def process_spider_exception(self, response, exception):
        if response:  # there is none after a failed download
            note(response.url, "process_spider_exception")
            return [{"url": response.url}]

class Pipeline:
    async def process_item(self, item):
        await asyncio.sleep(0)
        note(item["url"], "process_item")
        if item["url"].endswith("/dropped"):
            raise DropItem("unwanted")
        return item

class Steps:
    name = "steps"

    async def start(self):
        for name in SIGNALS:
            self.crawler.signals.connect(self.heard, getattr(signals, name))
        for name in NAMES:
            yield scrapy.Request(f"{ORIGIN}/own/{name}", self.answered, errback=self.failed)

    def heard(self, signal, **sent):
        name = next(name for name in SIGNALS if getattr(signals, name) is signal)
        note((sent.get("request") or sent["response"].request).url, name)

    def answered(self, response):
        note(response.url, "callback")
        if response.url.endswith("/raises"):
            raise ValueError
        yield {"url": response.url}

    def failed(self, failure):
        note(failure.request.url, f"errback {failure.type.__name__}")
        yield {"url": failure.request.url}

class Spider(Steps, BASE):
    pass
"""
NAMES = ["plain", "ignored", "answered", "invalid", "moved", "forgotten", "dropped", "raises"]
SIGNALS = [
    *("request_scheduled", "request_reached_downloader", "response_downloaded", "request_left_downloader"),
    *("response_received", "spider_error", "item_scraped", "item_dropped"),
]


@pytest.mark.parametrize("rescues", [False, True])
@pytest.mark.parametrize("items_at_a_time", [1, 100])
def test_hooks_and_signals_come_in_scrapys_order(cli, other_cli, serve, rescues, items_at_a_time):
    site = serve(lambda hit: page())
    settings = {
        "CONCURRENT_ITEMS": items_at_a_time,
        "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
        "DOWNLOADER_MIDDLEWARES": {"steps.Downloads": 543},
        "SPIDER_MIDDLEWARES": {
            "steps.Outputs": 543,
            "steps.Rescue": 400 if rescues else None,
            "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": None,  # it handles exceptions
        },
        "ITEM_PIPELINES": {"steps.Pipeline": 300},
    }

    def steps(cli, base, status):
        given = f"ORIGIN, NAMES, SIGNALS = {(site.origin, NAMES, SIGNALS)!r}\n"
        source = given + SPIDERS.replace("BASE", base) + f"    custom_settings = {settings!r}\n"
        (cli.folder / "steps.py").write_text(source)
        cli("runspider", "steps.py", "-a", f"start_url={site.url}", status=status, traceback=True)
        found = {}
        for name, step in map(json.loads, (cli.folder / "steps").read_text().splitlines()):
            found.setdefault(name, []).append(step)
        return found

    expected = steps(other_cli, "scrapy.Spider", 0)
    assert set(expected) == {*NAMES, "moved-here"}
    assert steps(cli, "SiteSpider", 0 if rescues else 1) == expected
