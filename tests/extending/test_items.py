"""A spider's own items survive any stop, each once."""

import json
import random
import signal
import time
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum

import pytest
import scrapy

from tests.support.cli import wait_until
from tests.support.crawled import assert_says
from tests.support.gate import Gate
from tests.support.network import StubNetwork
from tests.support.site import Reply, page, redirect
from webcrawl.engine.packing import lasting_name, pack_request, unpack_request
from webcrawl.errors import CrawlError
from webcrawl.store.values import UnstorableError, pack_value, unpack_value

SHOP = """
import datetime, scrapy
from scrapy.spiders import Rule
from webcrawl.spiders.site import SiteSpider

class Price(scrapy.Item):
    key = scrapy.Field()
    day = scrapy.Field(serializer=lambda day: day.strftime("%d.%m."))

class Stamp:
    def process_item(self, item):
        item["key"] += "!"
        return item

class Shop(SiteSpider):
    name = "shop"
    custom_settings = {"ITEM_PIPELINES": {Stamp: 300}, "DEPTH_LIMIT": 0, "DOWNLOAD_DELAY": 0}
    rules = [Rule(callback="listing", follow=True)]

    async def start(self):
        yield {"key": "loose"}
        yield scrapy.Request("http://shop0.test/hello", self.hello)

    def hello(self, response):
        yield {"key": "hello"}

    def listing(self, response):
        yield {"key": f"{response.url} {response.meta['link_text']}"}
        for n in range(2):
            yield scrapy.Request(f"{response.url}/api", self.detail, "POST", body=str(n), cb_kwargs={"n": (n,)})
        yield response.follow("/gone" + response.url[-3:], self.detail, errback=self.gone)

    def detail(self, response, n):
        yield {"key": f"{response.url} {n} {response.text}"}
        yield response.follow("/moved", self.price, meta={"of": f"{response.url} {n}"}, dont_filter=True)

    def price(self, response):
        yield Price(key=response.meta["of"], day=datetime.date(2024, 5, 31))

    def gone(self, failure):
        yield {"key": failure.request.url}
"""
HOSTS, LISTS = [f"shop{n}.test" for n in range(3)], range(100, 125)


class Shops(dict):
    def get(self, target):
        if target.endswith("/api"):
            return lambda hit: Reply(hit.body, delay=0.01)
        if target.startswith("/list"):
            return page(f"/list{min(int(target[5:]) + 1, LISTS[-1])}")
        front = page(*(f"http://{host}/list{n}" for host in HOSTS for n in LISTS[::5]))
        return {"/": front, "/hello": page(), "/moved": redirect("/price"), "/price": page()}.get(target)


def expected():
    rows = [{"key": "loose!"}, {"key": "hello!"}]
    for host, number in ((host, number) for host in HOSTS for number in LISTS):
        url = f"http://{host}/list{number}"
        rows += [{"key": f"{url} link!"}, {"key": f"http://{host}/gone{number}!"}]
        rows += [{"key": f"{url}/api ({n},) {n}!"} for n in range(2)]
        rows += [{"key": f"{url}/api ({n},)!", "day": "31.05."} for n in range(2)]
    return sorted(rows, key=json.dumps)


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.long
def test_20_kills_leave_each_item_once(cli, serve, request, workers):
    def command(worker):
        return [
            "runspider",
            "shop.py",
            "-a",
            "start_url=http://shop0.test/",
            "-a",
            "scope=any",
            "-o",
            f"{worker}.jsonl",
            *shared,
        ]

    chance, gate = random.Random(17), Gate(Shops())
    StubNetwork(cli, serve(gate))
    (cli.folder / "shop.py").write_text(SHOP)
    store = request.getfixturevalue("cluster").new_database() if workers > 1 else None
    shared = ["-a", f"store={store}", "-s", "WORKER_TIMEOUT=2"] if store else []
    processes = {}
    for kill in range(20):
        gate.reopen(chance.randint(3, 22))
        processes |= {n: cli.start(*command(n)) for n in range(workers) if n not in processes}
        gate.wait(victim := processes.pop(chance.randrange(workers)))
        time.sleep(chance.choice([0, 0.02, 0.3]))
        victim.send_signal(signal.SIGKILL if kill % 7 else signal.SIGTERM if not store else signal.SIGKILL)
        victim.wait()
    gate.reopen(0)
    for n in {*range(workers)} - {*processes}:
        gate.wait(processes.setdefault(n, cli.start(*command(n))))
    time.sleep(2 * bool(store))  # a worker that starts after the end would begin the next run
    gate.reopen()
    for process in processes.values():
        cli.finish(process)
    assert (
        sorted((row for n in range(workers) for row in cli.rows(f"{n}.jsonl")), key=json.dumps) == expected()
    )
    exported = cli.export("items", *([f"--store={store}"] if store else []))
    assert Counter(row["key"] for row in exported) == Counter(row["key"] for row in expected())


FLAWED = """
import scrapy
from scrapy.spiders import Rule
from webcrawl.spiders.site import SiteSpider

class Flawed(SiteSpider):
    name = "flawed"
    rules = [Rule(callback="each")]

    def each(self, response):
        yield {"url": response.url[-2:]}
        EXTRA
"""


def flawed(cli, site, extra):
    (cli.folder / "flawed.py").write_text(FLAWED.replace("EXTRA", extra))
    return ["runspider", "flawed.py", "-a", f"start_url={site.url}", "-O", "items.jsonl"]


def test_a_callback_that_raises_costs_its_own_pages_items(cli, serve):
    site = serve({"/": page("/a", "/b", "/c"), "/a": page(), "/b": page(), "/c": page()})
    done = cli(*flawed(cli, site, "assert response.url[-1] != 'b'"), status=1, traceback=True)
    assert_says(done, "items of 1 page are lost")
    assert sorted(row["url"] for row in cli.rows("items.jsonl")) == ["/a", "/c"]


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ("yield {'url': 'x', 'raw': response.request}", "An item cannot be stored, as it holds a Frontier"),
        (
            "yield response.follow('/x', lambda r: [{'url': 'x'}], dont_filter=True)",
            "no method of the spider",
        ),
        (
            "yield response.follow('/x', self.x, headers={'X-Api-Key': 'hunter2'}, dont_filter=True)\n"
            "    def x(self, r): yield {'url': 'x'}",
            "a credential",
        ),
    ],
    ids=["item", "callback", "credential"],
)
def test_what_cannot_be_stored_is_named_once_and_the_run_is_not_continued(cli, serve, extra, words):
    gate = Gate(
        {"/": page("/a", "/b", "/c"), "/a": page(), "/b": page(), "/c": page(), "/x": page()}, allowed=3
    )
    command = [*flawed(cli, serve(gate), extra), "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=1"]
    gate.wait(process := cli.start(*command))
    process.terminate()
    assert "starts anew" in cli.finish(process, status=3).stderr
    gate.reopen()
    assert cli(*command).stderr.count(words) == 1
    assert (cli.summary["run"], Counter(row["url"] for row in cli.rows("items.jsonl"))["x"]) == (2, 3)
    assert not [path for path in cli.crawl_folder.iterdir() if b"hunter2" in path.read_bytes()]


class Declared(scrapy.Item):
    name = scrapy.Field()


@dataclass
class Counted:
    n: int

    def __post_init__(self):
        self.n += 1


def test_values_come_back_as_they_were_and_no_code_runs_for_it():
    value = {
        1: (Decimal("1.10"), {b"x"}, 10**30, datetime(2024, 5, 31, tzinfo=UTC)),
        "items": [Declared(name="a"), Counted(1)],
    }
    assert unpack_value(pack_value(value)) == value
    assert list(map(type, unpack_value(pack_value(value))["items"])) == [Declared, Counted]
    forged = pack_value(Counted(1)).replace(b"Counted", b"Counter")
    assert unpack_value(forged) == {"n": 2}


def test_an_item_that_a_feed_cannot_hold_costs_only_itself(cli, serve):
    site = serve({"/": page("/a", "/b"), "/a": page(), "/b": page()})
    done = cli(*flawed(cli, site, "yield {'url': b'bytes'}"), status=1)
    assert done.stderr.count("lacks each item") == 1
    assert sorted(row["url"] for row in cli.rows("items.jsonl")) == ["/a", "/b"]


PIPELINES = """
class Raises:
    def process_item(self, item):
        assert item["url"] != "/a"
        return item

class FailsToCommit:
    def close_spider(self):
        raise OSError("the commit failed")
"""


def test_an_item_that_was_lost_before_a_stop_still_fails_the_run(cli, serve):
    gate = Gate({"/": page("/a", "/b", "/c"), "/a": page(), "/b": page(), "/c": page()}, allowed=3)
    (cli.folder / "pipes.py").write_text(PIPELINES)
    command = [*flawed(cli, serve(gate), ""), "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=1"]
    command += ["-s", 'ITEM_PIPELINES={"pipes.Raises": 0}']  # and at that priority it gets no Page
    gate.wait(process := cli.start(*command))
    wait_until(lambda: "AssertionError" in process.paths[1].read_text())
    process.terminate()
    cli.finish(process, status=3)
    gate.reopen()
    assert_says(cli(*command, status=1), "raised errors (1)")
    assert sorted(row["url"] for row in cli.rows("items.jsonl")) == ["/b", "/c"]


@pytest.mark.parametrize(
    ("extra", "pipelines"),
    [("", '{"pipes.FailsToCommit": 300}'), ("pass\n    def closed(self, reason): 1 / 0", "{}")],
)
def test_an_error_at_the_close_fails_the_run(cli, serve, extra, pipelines):
    (cli.folder / "pipes.py").write_text(PIPELINES)
    command = flawed(cli, serve({"/": page()}), extra)
    assert_says(
        cli(*command, "-s", f"ITEM_PIPELINES={pipelines}", status=1, traceback=True), "raised errors (1)"
    )


def test_follow_ups_act_as_in_scrapy(cli, serve):
    site = serve({"/": page("/a"), "/a": page(), "/moved": redirect("/x"), "/x": page(), "/1": page()})
    extra = """yield response.follow('/moved', self.x, meta=response.meta)
        yield response.follow('/1', self.x)
        yield scrapy.http.JsonRequest(response.urljoin('/x'), self.json, data={})
    async def start(self): yield scrapy.Request(self.start_url + '1', self.x)
    def x(self, r): yield {'url': r.url[-2:]}
    def json(self, r): yield {'url': type(r.request).__name__}"""
    cli(*flawed(cli, site, extra))
    assert sorted(row["url"] for row in cli.rows("items.jsonl")) == ["/1", "/a", "/x", "JsonRequest"]


Color = Enum("Color", {"RED": "red"}, type=str)


def test_an_enum_in_an_item_is_its_value():
    assert unpack_value(pack_value({"color": Color.RED})) == {"color": "red"}


@pytest.mark.parametrize(
    "fields",
    [
        {"cb_kwargs": {"color": Color.RED}},
        {"meta": {"seen": Counter()}},
        {"cb_kwargs": {"login": {"password": "hunter2"}}},
        {"meta": {"headers": {"Authorization": "Bearer hunter2"}}},
        {"meta": {"splash": {"proxy": "http://ada:hunter2@proxy.test"}}},
        {"body": 'Content-Disposition: form-data; name="password"\r\n\r\nhunter2'},
    ],
)
def test_a_request_that_would_change_or_leak_is_not_stored(fields):
    with pytest.raises(UnstorableError):
        pack_request(scrapy.Request("http://shop.test/", **fields), scrapy.Spider("shop"), ())


def test_a_callback_that_is_gone_is_named():
    class Old(scrapy.Spider):
        def detail(self, response): ...

    packed = pack_request(scrapy.Request("http://shop.test/", (old := Old("shop")).detail), old, ())
    with pytest.raises(CrawlError, match="method detail"):
        unpack_request(packed, scrapy.Spider("shop"))


def test_a_request_of_start_is_known_again_by_its_body_without_tokens_and_secrets():
    def name(body):
        return lasting_name(scrapy.Request("http://a.test/", method="POST", body=body))

    assert name("page=1&csrf=a&password=b") == name("page=1&csrf=c&password=d") != name("page=2&csrf=a")
    assert name('{"n": [1], "token": "a"}') == name('{"n": [1], "token": "b"}') != name('{"n": [2]}')
    assert name("3") != name("4")
