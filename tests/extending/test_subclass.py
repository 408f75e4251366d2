import json

from tests.support.docs import save_example
from tests.support.site import Reply, page, plain, redirect


def shop():
    return {
        "/": page("/product/1", "/terms", text="<nav><a href='/tea'>Tea</a></nav>"),
        "/tea": page("/product/1", "/product/old", "/product/gone"),
        "/product/1": page("/product/unseen", text="<h1>Sencha</h1>"),
        "/product/old": redirect("/product/2"),
        "/product/2": page(text="<h1>Assam</h1>"),
    }


def test_the_documented_subclass_gets_its_own_items_in_the_feed(cli, serve):
    site = serve(shop())
    save_example("extend.md", "shop.py", cli.folder)
    for _ in range(2):  # the second run too fetches in full
        site.log.clear()
        cli("runspider", "shop.py", "-a", f"start_url={site.url}", "-a", "currency=GBP", "-O", "items.jsonl")
        assert sorted(cli.rows("items.jsonl"), key=lambda item: item["url"]) == [
            {"name": "Sencha", "url": f"{site.origin}/product/1", "currency": "GBP"},
            {"name": "Assam", "url": f"{site.origin}/product/2", "currency": "GBP"},
        ]
        assert sorted(site.targets) == [
            "/",
            "/product/1",
            "/product/2",
            "/product/gone",
            "/product/old",
            "/tea",
        ]
    assert {("/", "/terms"), ("/product/1", "/product/unseen")} < set(cli.edges(site))


BUSY = """
import scrapy
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule
from webcrawl.spiders.site import SiteSpider

class Stamp:
    def process_request(self, request):
        request.headers["X-Stamp"] = "yes"

    def process_item(self, item):
        return item | {"stamped": True} if isinstance(item, dict) else item

class Busy(SiteSpider):
    name = "busy"
    start_urls = [URL]
    custom_settings = {"ITEM_PIPELINES": {Stamp: 300}, "DOWNLOADER_MIDDLEWARES": {Stamp: 543}}
    rules = [Rule(LinkExtractor(allow="product"), "product", {"shop": 7}, process_request="tag", errback="failed")]

    def tag(self, request, response):
        return request.replace(headers={"X-Tag": "t"})

    def parse_start_url(self, response):
        yield {"start": response.meta["depth"]}
        for path in ("/api", "/api", "/secret"):
            yield response.follow(path, self.api)

    def product(self, response, shop):
        yield {"shop": shop, "text": response.meta["link_text"], "depth": response.meta["depth"]}

    def api(self, response):
        yield response.json()

    def failed(self, failure):
        yield {"failed": failure.value.response.status}
"""


def test_a_subclass_keeps_its_requests_errbacks_and_components(cli, serve):
    site = serve(
        {
            "/robots.txt": plain("User-agent: *\nDisallow: /secret"),
            "/": page("/product/1", "/product/gone"),
            "/product/1": page(),
            "/api": redirect("/api/v2"),
            "/api/v2": Reply('{"api": 2}', headers={"Content-Type": "application/json"}),
        }
    )
    (cli.folder / "busy.py").write_text(BUSY.replace("URL", repr(site.url)))
    cli("runspider", "busy.py", "-O", "items.jsonl")
    expected = [{"start": 0}, {"api": 2}, {"failed": 404}, {"shop": 7, "text": "link", "depth": 1}]
    assert sorted(cli.rows("items.jsonl"), key=json.dumps) == sorted(
        (item | {"stamped": True} for item in expected), key=json.dumps
    )
    assert sorted(site.targets) == ["/", "/api", "/api/v2", "/product/1", "/product/gone"]
    assert all(hit.headers["X-Stamp"] for hit in site.log)
    assert [hit.headers["X-Tag"] for hit in site.log if hit.target == "/product/1"] == ["t"]
    assert len(cli.edges()) == 2


def test_a_callback_that_raises_fails_the_crawl_but_loses_no_edge(cli, serve):
    site = serve(shop())
    save_example("extend.md", "shop.py", cli.folder)
    source = (cli.folder / "shop.py").read_text()
    (cli.folder / "shop.py").write_text(source.replace("self.currency", "1 / 0"))
    done = cli("runspider", "shop.py", "-a", f"start_url={site.url}", status=1, traceback=True)
    assert "ZeroDivisionError" in done.stderr
    assert ("/product/1", "/product/unseen") in cli.edges(site)


DROPPING = """
from scrapy.exceptions import DropItem

class NoTea:
    def process_item(self, page):
        if page.url.endswith("/tea"):
            raise DropItem("tea", log_level="DEBUG")
        page.links = page.links[:1]
        return page
"""


def test_a_pipeline_shapes_the_feed_and_leaves_the_graph_whole(cli, serve):
    site = serve(shop())
    (cli.folder / "dropping.py").write_text(DROPPING)
    cli.crawl(site.url, "-O", "feed.jsonl", ITEM_PIPELINES='{"dropping.NoTea": 100}')
    assert cli.edges(site, "feed.jsonl") == [
        ("/", "/tea"),
        ("/product/1", "/product/unseen"),
        ("/product/old", "/product/2"),
    ]
    assert len(cli.edges()) == 8


LOGGING_IN = """
from scrapy import Request
from scrapy.spiders import Rule
from webcrawl.spiders.site import SiteSpider

class Tag:
    def process_item(self, item):
        item["tag"] = 1
        return item

class Member(SiteSpider):
    name = "member"
    custom_settings = {"ITEM_PIPELINES": {Tag: 300}}
    rules = [Rule(callback="member", follow=True)]

    async def start(self):
        yield Request(URL + "session", self.logged_in, method="POST")

    def logged_in(self, response):
        yield Request(URL)

    def member(self, response):
        yield {"url": response.url}
"""


def test_a_subclass_that_logs_in_by_itself_does_so_first_and_then_crawls_once(cli, serve):
    site = serve({"/session": page(delay=0.3), "/": page("/a"), "/a": page("/")})
    (cli.folder / "member.py").write_text(LOGGING_IN.replace("URL", repr(site.url)))
    cli("runspider", "member.py", "-a", f"start_url={site.url}", "-O", "items.jsonl")
    assert site.targets == ["/session", "/", "/a"]
    assert cli.rows("items.jsonl") == [{"url": site.url + "a", "tag": 1}]


PAGING = """
from webcrawl.spiders.site import SiteSpider

class Paging(SiteSpider):
    name = "paging"

    def parse_start_url(self, response, number=0):
        yield {"number": number}
        if number < 5:
            yield response.follow(f"/api/{number + 1}", self.parse_start_url, cb_kwargs={"number": number + 1})
"""


def test_the_summary_says_when_the_users_depth_limit_cuts_a_chain_of_own_requests(cli, serve):
    site = serve({"/": page()} | {f"/api/{n}": plain(f"part {n}") for n in range(1, 6)})
    (cli.folder / "paging.py").write_text(PAGING)
    command = ("runspider", "paging.py", "-a", f"start_url={site.url}", "-O", "items.jsonl")
    assert "own requests beyond depth 3 were dropped (1)" in cli(*command, "-s", "DEPTH_LIMIT=3").stderr
    assert len(cli.rows("items.jsonl")) == 4
    assert "dropped" not in cli(*command).stderr
    assert len(cli.rows("items.jsonl")) == 6
