"""Every request of a spider or a pipeline passes robots.txt and the pace, and ends in its callback or errback."""

import json
from itertools import pairwise
from textwrap import dedent, indent

import pytest

from tests.support.crawled import assert_says
from tests.support.docs import save_example
from tests.support.ports import free_port
from tests.support.site import HTML, page, plain, redirect

ROBOTS = {"/robots.txt": plain("User-agent: *\nDisallow: /secret")}
IMPORTS = """
import scrapy
from scrapy.spiders import Rule
from webcrawl.spiders.site import SiteSpider
"""


def run(cli, site, body, *args, base="SiteSpider", **checks):
    """Runs a spider with this class body, and returns what the command said and its items."""
    head = f"class Mine({base}):\n    name, start_urls = 'mine', [{site.url!r}]\n"
    (cli.folder / "mine.py").write_text(IMPORTS + head + indent(dedent(body), "    "))
    done = cli("runspider", "mine.py", "-O", "items.jsonl", *args, **checks)
    return done, sorted(cli.rows("items.jsonl"), key=json.dumps)


def test_the_items_of_a_request_from_a_signal_handler_are_stored_and_fed(cli, serve):
    spider = """
        is_done = False

        @classmethod
        def from_crawler(cls, crawler, *args, **kwargs):
            spider = super().from_crawler(crawler, *args, **kwargs)
            crawler.signals.connect(spider.idle, scrapy.signals.spider_idle)
            return spider

        def idle(self):
            if not self.is_done:
                self.is_done = True
                self.crawler.engine.crawl(scrapy.Request(self.start_url + "extra", self.extra))
                raise scrapy.exceptions.DontCloseSpider

        def extra(self, response):
            yield {"extra": 1}
    """
    done, items = run(cli, serve({"/": page(), "/extra": page()}), spider)
    assert items == cli.export("items") == [{"extra": 1}]
    assert_says(done, "1 item,")
    assert cli.summary["items"] == 1


def test_errbacks_run_for_a_forbidden_url_and_for_a_dead_host(cli, serve):
    dead = f"http://127.0.0.1:{free_port()}/dead"
    site = serve(ROBOTS | {"/": page("/secret/linked")})
    spider = f"""
        rules = [Rule(errback="failed")]

        async def start(self):
            yield scrapy.Request(self.start_url + "secret/first", self.never, errback=self.failed)

        def parse_start_url(self, response):
            for url in "/secret/later", {dead!r}:
                yield response.follow(url, self.never, errback=self.failed)

        def never(self, response):
            yield {{"answered": response.url}}

        def failed(self, failure):
            yield {{failure.request.url.rpartition("/")[2]: failure.type.__name__}}
    """
    forbidden = [{name: "IgnoreRequest"} for name in ("first", "later", "linked")]
    assert run(cli, site, spider)[1] == [{"dead": "DownloadFailedError"}, *forbidden]
    assert site.targets == ["/"]
    assert cli.pages(site)["/secret/linked"]["outcome"] == "robots"


FILES = """
    custom_settings = {"ITEM_PIPELINES": {"scrapy.pipelines.files.FilesPipeline": 10}, "FILES_STORE": "files"}

    def parse_start_url(self, response):
        yield {"file_urls": [response.urljoin(path) for path in ("/secret.pdf", "/a.pdf", "/b.pdf")]}
"""


def test_a_pipelines_files_obey_robots_txt_and_the_pace_though_the_engine_is_full(cli, serve):
    site = serve(ROBOTS | {"/": page(), "/a.pdf": plain("a"), "/b.pdf": plain("b")})
    full = ("-s", "CONCURRENT_REQUESTS=1", "-s", "RESPONSE_MAX_ACTIVE_SIZE=1")
    _, (item,) = run(cli, site, FILES, "--delay", "0.2", *full, traceback=True)
    assert sorted(site.targets) == ["/", "/a.pdf", "/b.pdf"]
    assert len(item["files"]) == 2
    assert min(later.time - hit.time for hit, later in pairwise(site.log)) >= 0.2


def test_a_page_whose_files_were_cut_off_by_the_end_stays_pending(cli, serve):
    site = serve(
        ROBOTS | {"/": page("/late"), "/late": page(), "/a.pdf": page(delay=20), "/b.pdf": plain("b")}
    )
    spider = FILES.replace("parse_start_url", "each") + "    rules = [Rule(callback='each')]"
    assert run(cli, site, spider, "--max-time", "2s", traceback=True)[1] == []
    assert cli.pages(site)["/late"]["outcome"] == "pending"


def test_a_redirect_that_allowed_domains_filters_ends_its_fetch(cli, serve):
    site = serve({"/": page(), "/away": redirect("http://elsewhere.test/")})
    spider = """
        allowed_domains = ["127.0.0.1"]

        def parse_start_url(self, response):
            yield response.follow("/away", self.parse_start_url)
    """
    run(cli, site, spider)
    assert (site.targets, cli.summary["state"]) == (["/", "/away"], "finished")


@pytest.mark.parametrize("base", ["scrapy.Spider", "SiteSpider"])
@pytest.mark.parametrize("callback", ["self.parse", "None"])
def test_an_ordinary_spider_gives_all_its_items(cli, serve, base, callback):
    site = serve({"/": page("/1")} | {f"/{n}": page(f"/{n + 1}") for n in range(1, 8)} | {"/8": page()})
    spider = f"""
        def parse(self, response):
            yield {{"url": response.url}}
            yield from response.follow_all(css="a", callback={callback})
    """
    _, items = run(cli, site, spider, base=base)
    assert [item["url"] for item in items] == [site.url, *(f"{site.url}{n}" for n in range(1, 9))]


def test_parse_gets_no_start_page_if_it_is_the_callback_of_a_rule(cli, serve):
    site = serve({"/": page("/a"), "/a": page()})
    spider = """
        rules = [Rule(callback="parse")]

        def parse(self, response):
            yield {"url": response.url}
    """
    assert run(cli, site, spider)[1] == [{"url": site.url + "a"}]


def test_the_documented_port_follows_only_what_parse_asks_for(cli, serve):
    site = serve({"/": page("/other", text="<a rel=next href=/2>Next</a>"), "/2": page(title="Two")})
    save_example("extend.md", "quotes.py", cli.folder)
    cli("runspider", "quotes.py", "-a", f"start_url={site.url}", "-O", "items.jsonl")
    assert (site.targets, cli.rows("items.jsonl")) == (["/", "/2"], [{"title": "A page"}, {"title": "Two"}])


def test_allowed_domains_narrows_the_scope(cli, serve):
    site = serve(lambda hit: page(f"http://localhost:{site.port}/other", "/a"))
    run(cli, site, "allowed_domains = ['127.0.0.1']", "--scope", "any")
    assert site.targets == ["/", "/a"]


@pytest.mark.parametrize("callback", ["None", "self.parse"])
def test_a_start_page_is_fetched_once_with_what_start_sets_on_its_request(cli, serve, callback):
    site = serve({"/": redirect("/home"), "/home": page()})
    spider = f"""
        rules = ()

        async def start(self):
            async for request in super().start():
                yield request.replace(callback={callback}, headers={{"X-Mine": "1"}}, cb_kwargs={{"kept": 2}})
            yield scrapy.Request(self.start_url + "gone", meta={{"handle_httpstatus_list": [404]}})

        def parse(self, response, kept=0):
            yield {{"status": response.status, "kept": kept}}
    """
    _, items = run(cli, site, spider)
    assert items == [{"status": 200, "kept": 2}, {"status": 404, "kept": 0}]
    assert [hit.target for hit in site.log if hit.headers.get("X-Mine")] == ["/", "/home"]
    assert site.targets.count("/") == 1


def test_a_spider_without_rules_follows_a_start_pages_refresh_and_no_link(cli, serve):
    site = serve({"/": page(headers={**HTML, "Refresh": "0; url=/home"}), "/home": page("/a")})
    run(cli, site, "rules = ()")
    assert site.targets == ["/", "/home"]
    assert cli.edges(site) == [("/", "/home"), ("/home", "/a")]


def test_redirects_to_one_page_give_its_item_once_and_other_schemes_end_in_the_errback(cli, serve):
    site = serve({"/": page(), "/a": redirect("/one"), "/b": redirect("/one"), "/one": page()})
    spider = """
        def parse(self, response):
            for url in ("a", "b", "one", "data:,hello", "ftp://127.0.0.1/file"):
                yield response.follow(url, self.one, errback=self.failed)

        def one(self, response):
            yield {"got": response.url[-3:]}

        def failed(self, failure):
            yield {"failed": failure.request.url[:3]}
    """
    assert run(cli, site, spider)[1] == [{"failed": "dat"}, {"failed": "ftp"}, {"got": "one"}]


def test_a_middleware_may_await_a_request_to_a_host_with_one_slot_and_one_after_the_end_fails(cli, serve):
    spider = """
        class Token:
            async def process_request(self, request):
                if request.url.endswith("/a"):
                    token = await Mine.engine.download_async(scrapy.Request(request.url + "/token"))
                    request.meta["token"] = token.text

        custom_settings = {"DOWNLOADER_MIDDLEWARES": {Token: 500}, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
        rules = [Rule(callback="seen")]

        async def start(self):
            Mine.engine = self.crawler.engine
            yield {"token": ""}

        def seen(self, response):
            yield {"token": response.meta["token"]}

        async def closed(self, reason):
            try:
                await self.engine.download_async(scrapy.Request(self.start_url + "late"))
            except Exception:
                print("too late")
    """
    done, items = run(cli, serve({"/": page("/a"), "/a": page(), "/a/token": plain("abc")}), spider)
    assert items == [{"token": ""}, {"token": "abc"}]
    assert "too late" in done.stdout
