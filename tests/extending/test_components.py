"""A user's Scrapy components work the same, wherever they are listed."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.cli import ROOT
from tests.support.crawled import assert_plain_failure, assert_says
from tests.support.network import StubNetwork
from tests.support.site import Reply, page, redirect, with_etags

MINE = """
import asyncio
from scrapy import signals

def note(line):
    with open("notes", "a") as file:
        print(line, file=file)

class Pipeline:
    async def process_item(self, page):
        await asyncio.sleep(0.3)
        page.links = [link for link in page.links if not link.url.endswith("/unfed")]
        return page

class Downloads:
    async def process_request(self, request):
        await asyncio.sleep(0)
        request.headers["X-Seen-Agent"] = request.headers["User-Agent"]

class Pages:
    async def process_spider_output(self, response, result):
        async for page in result:
            page.links = [link for link in page.links if not link.url.endswith("/cut")]
            yield page

class Extension:
    @classmethod
    def from_crawler(cls, crawler):
        crawler.signals.connect((extension := cls()).scraped, signals.item_scraped)
        return extension

    async def scraped(self, item):
        note(item.url)

class Addon:
    def update_settings(self, settings):
        settings.set("DEPTH_LIMIT", 1, "addon")
        settings["ITEM_PIPELINES"][Pipeline] = 300
"""
SETTINGS = {
    "DOWNLOADER_MIDDLEWARES": {"mine.Downloads": 543},
    "SPIDER_MIDDLEWARES": {"mine.Pages": 543},
    "EXTENSIONS": {"mine.Extension": 0},
    "ADDONS": {"mine.Addon": 0},
}
ASSIGNED = "".join(f"{name} = {value!r}\n" for name, value in SETTINGS.items())
SUBCLASS = "from webcrawl.spiders.site import SiteSpider\nclass Mine(SiteSpider):\n    name = 'mine'\n"
PLAIN_SPIDER = """
import scrapy
class Plain(scrapy.Spider):
    name = "plain"
    async def start(self):
        yield {name: self.settings[name] for name in ("USER_AGENT", "DEPTH_LIMIT", "SCHEDULER")}
"""


def other_project(cli, settings=""):
    del cli.env["SCRAPY_SETTINGS_MODULE"]
    cli("startproject", "shop", ".")
    (cli.folder / "shop/spiders/sub.py").write_text(SUBCLASS)
    with (cli.folder / "shop/settings.py").open("a") as file:
        file.write(f"DOWNLOAD_DELAY = 0\nLOG_LEVEL = 'INFO'\n{settings}")


def in_settings_py(cli, args):
    shutil.copytree(ROOT / "webcrawl", cli.folder / "webcrawl")
    with (cli.folder / "webcrawl/settings.py").open("a") as file:
        file.write(ASSIGNED)
    cli("crawl", "site", *args)


def with_s(cli, args):
    typed = [f"--set={name}={json.dumps(value)}" for name, value in SETTINGS.items()]
    # -P keeps the current folder off the path, as the installed command does.
    command = [sys.executable, "-P", "-m", "webcrawl", "crawl", "site", *args, *typed]
    subprocess.run(command, cwd=cli.folder, env=cli.env, check=True)


def in_custom_settings(cli, args):
    (cli.folder / "sub.py").write_text(f"{SUBCLASS}    custom_settings = {SETTINGS!r}\n")
    cli("runspider", "sub.py", *args)


def in_another_project(cli, args):
    other_project(cli, ASSIGNED)
    cli("crawl", "mine", *args)


def in_a_script(cli, args):
    settings = SETTINGS | {"FEEDS": {args[3]: {"format": "jsonl"}}}
    script = f"""{SUBCLASS}
from scrapy.crawler import CrawlerProcess
process = CrawlerProcess({settings!r})
process.crawl(Mine, start_url={args[1].partition("=")[2]!r})
process.start()
"""
    subprocess.run([sys.executable, "-c", script], cwd=cli.folder, env=cli.env, check=True)


@pytest.mark.parametrize(
    "crawl", [in_settings_py, with_s, in_custom_settings, in_another_project, in_a_script]
)
def test_components_of_every_kind_run(cli, serve, crawl):
    site = serve({"/": page("/a", "/cut", "/unfed"), "/a": page("/deep"), "/unfed": page()})
    (cli.folder / "mine.py").write_text(MINE)
    crawl(cli, ["-a", f"start_url={site.url}", "-O", "feed.jsonl"])
    assert sorted(site.targets) == ["/", "/a", "/unfed"]
    assert {hit.headers["X-Seen-Agent"].partition("/")[0] for hit in site.log} == {"webcrawl"}
    assert cli.edges(site) == [("/", "/a"), ("/", "/unfed"), ("/a", "/deep")]
    assert cli.edges(site, "feed.jsonl") == [("/", "/a"), ("/a", "/deep")]
    assert sorted((cli.folder / "notes").read_text().split()) == [
        site.url + path for path in ("", "a", "unfed")
    ]


def test_another_project_gets_true_statuses_and_its_other_spiders_are_untouched(cli, serve):
    other_project(cli, "DEPTH_PRIORITY = 1\nDUPEFILTER_DEBUG = True\n")
    done = cli("crawl", "mine", "-a", f"start_url={serve({}).url}", status=1)
    assert_says(done, "no start page", "no effect on this spider: DEPTH_PRIORITY, DUPEFILTER_DEBUG.")
    assert "Telnet console listening" not in done.stderr
    assert_says(cli("crawl", "mine", "-a", "scoep=host", status=2), "scope")
    (cli.folder / "shop/spiders/plain.py").write_text(PLAIN_SPIDER)
    cli(
        "crawl",
        "plain",
        "-O",
        "plain.jsonl",
        "-s",
        "TELNETCONSOLE_ENABLED=0",
        "-s",
        "REMOTE_CONTROL_ENABLED=0",
    )
    ((agent, depth, scheduler),) = (row.values() for row in cli.rows("plain.jsonl"))
    assert (agent[:7], depth, scheduler) == ("Scrapy/", 0, "scrapy.core.scheduler.Scheduler")


def test_without_a_reactor_the_handler_is_still_ours(cli, serve):
    site = serve({"/": page("http://inside.test/")})
    StubNetwork(cli, site, {"inside.test": [["10.0.0.1"]]})
    options = {"scope": "any", "request_headers": "X-Key: k", "DOWNLOAD_DELAY": 0}
    cli.crawl("http://public.test/", TWISTED_REACTOR_ENABLED=False, **options)
    assert {(hit.host, hit.headers["X-Key"], hit.headers["User-Agent"][:8]) for hit in site.log} == {
        ("public.test", "k", "webcrawl")
    }
    assert cli.pages()["http://inside.test/"]["detail"] == "private address"


FAULTY = """
from webcrawl.extract.links import PageLinkExtractor

class Faulty:
    def __init__(self):
        extract = PageLinkExtractor.extract_links
        PageLinkExtractor.extract_links = lambda e, r: 1 / 0 if r.url.endswith("/unread") else extract(e, r)

    def process_request(self, request):
        assert not request.url.endswith("/unsent")
"""


def test_an_exception_over_one_page_costs_that_page_and_the_status(cli, serve):
    site = serve({"/": page("/unread", "/unsent", "/a"), "/unread": page(), "/a": page("/b"), "/b": page()})
    (cli.folder / "faulty.py").write_text(FAULTY)
    done = cli.crawl(site.url, DOWNLOADER_MIDDLEWARES='{"faulty.Faulty": 1}', status=1, traceback=True)
    assert_says(done, "ZeroDivisionError", "AssertionError", "errors (2)")
    assert (cli.summary["state"], cli.summary["outcomes"]) == ("finished", {"excluded": 2, "ok": 3})


@pytest.mark.parametrize(
    ("setting", "word"),
    [
        ('ITEM_PIPELINES={"webcrawl.pipelines.edges.EdgePipeline": null}', "needs EdgePipeline"),
        ('SPIDER_MIDDLEWARES={"webcrawl.middlewares.deduplicate.DeduplicateMiddleware": null}', "needs"),
        ('ITEM_PIPELINES={"nowhere.Pipeline": 1}', "cannot be loaded"),
        ("SCHEDULER=scrapy.core.scheduler.Scheduler", "no effect"),
        ("DEPTH_LIMT=1", "DEPTH_LIMIT"),
    ],
)
def test_a_setting_that_cannot_be_followed_is_refused(cli, serve, setting, word):
    site = serve({})
    assert_plain_failure(cli.crawl(site.url, "-s", setting, status=2), word)
    assert (site.log, list(cli.folder.iterdir())) == ([], [])


def test_the_http_cache_holds_whole_responses_and_serves_a_new_folder(cli, serve):
    pdf = Reply(b"%PDF-" + bytes(400_000), headers={"Content-Type": "application/pdf"})
    site = serve(lambda hit: pdf if hit.target == "/a.pdf" else with_etags({"/": page("/a.pdf")})(hit))
    cli.crawl(site.url)
    cached = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": cli.folder / "cache"}
    cli.crawl(site.url, **cached)
    assert pdf.body in [path.read_bytes() for path in cli.folder.glob("cache/**/response_body")]
    site.log.clear()
    cli.crawl(site.url, "-O", "feed.jsonl", JOBDIR="new", **cached)
    assert (site.log, cli.edges(site, "feed.jsonl")) == ([], [("/", "/a.pdf")])


@pytest.mark.parametrize(
    "command", [["fetch"], ["parse"], ["shell", "-c", "response.text"]], ids=lambda c: c[0]
)
def test_scrapys_commands_for_one_page_take_the_spider(cli, serve, command):
    site = serve({"/": redirect("/a"), "/a": page("/linked")})
    done = cli(*command, "--spider=site", site.url, env={"PYTHONWARNINGS": "ignore"})  # parse warns of itself
    assert "/linked" in done.stdout
    assert (site.targets, list(cli.folder.iterdir())) == (["/", "/a"], [])


def test_a_pipeline_that_changes_nothing_changes_no_output(cli, other_cli, serve):
    (cli.folder / "same.py").write_text(
        "class Same:\n    def process_item(self, item):\n        return item\n"
    )
    site = serve({"/": page("/a", "http://elsewhere.test/"), "/a": page("/")})
    start = serve({"/": redirect(site.url)})
    done = cli.crawl(start.url, "-O", "feed.jsonl", ITEM_PIPELINES='{"same.Same": 500}')
    other_cli.crawl(start.url)
    (ours,), (plain,) = (one.folder.glob("crawls/*/links.jsonl") for one in (cli, other_cli))
    assert ours.read_text() == plain.read_text() == (cli.folder / "feed.jsonl").read_text()
    assert ours.read_text().count('"internal":false') == 1
    assert "WARNING" not in done.stderr


def test_any_error_of_a_middleware_is_the_middlewares_and_no_broken_link(cli, serve):
    site = serve({"/": page("/json", "/file"), "/json": page(), "/file": page()})
    (cli.folder / "faulty.py").write_text(
        "import json\nclass Faulty:\n    def process_response(self, request, response):\n"
        "        if request.url.endswith('/json'): json.loads('{')\n"
        "        if request.url.endswith('/file'): open('missing')\n"
        "        return response\n"
    )
    cli.crawl(site.url, DOWNLOADER_MIDDLEWARES='{"faulty.Faulty": 600}', status=1, traceback=True)
    assert (cli.summary["broken"], cli.summary["outcomes"]) == (0, {"excluded": 2, "ok": 1})


@pytest.mark.parametrize(
    "at_first",
    [{"SPIDER_MIDDLEWARES": '{"mine.Pages": 500}'}, {"max_page_links": 1}],
    ids=["middleware", "limit"],
)
def test_a_304_stands_for_the_page_as_it_was_read(cli, serve, at_first):
    site = serve(with_etags({"/": page("/a", "/cut"), "/a": page(), "/cut": page()}))
    (cli.folder / "mine.py").write_text(MINE)
    cli.crawl(site.url, status=None, **at_first)
    assert "/cut" not in site.targets
    site.log.clear()
    cli.crawl(site.url)
    assert [hit.status for hit in site.log if hit.target == "/"] == [304]
    assert cli.edges(site) == [("/", "/a"), ("/", "/cut")]


LISTING = """
from scrapy import signals

class Listing:
    @classmethod
    def from_crawler(cls, crawler):
        (extension := cls()).crawler = crawler
        crawler.signals.connect(extension.opened, signals.spider_opened)
        return extension

    def opened(self):
        engine = self.crawler.engine
        managers = engine.downloader.middleware, engine.scraper.spidermw, engine.scraper.itemproc
        parts = [engine, engine.scraper, self.crawler.signals, *managers]
        parts += [part for manager in (*managers, self.crawler.extensions) for part in manager.middlewares]
        print(*(f"{type(part).__module__}.{type(part).__name__}" for part in parts))
"""


def test_every_crawl_runs_the_same_components_on_scrapys_own_engine(cli, serve):
    site = serve({"/": page()})
    (cli.folder / "listing.py").write_text(LISTING)
    (cli.folder / "sub.py").write_text(f"{SUBCLASS}    def parse(self, response): yield {{}}\n")
    args = ("-a", f"start_url={site.url}", "-s", 'EXTENSIONS={"listing.Listing": 9}')
    plain = cli("crawl", "site", *args).stdout.split()
    assert cli("runspider", "sub.py", *args).stdout.split() == plain
    assert [name for name in plain[:6] if not name.startswith("scrapy.")] == []


TWO_CRAWLS = """
import asyncio, gc, logging, scrapy, sys
from scrapy.crawler import AsyncCrawlerProcess
from webcrawl.engine.crawl import Crawl
from webcrawl.spiders.site import SiteSpider

class Talker(SiteSpider):
    def closed(self, reason):
        logging.warning("said %s, 1 of staging", self.start_url[-1] * 12)

process = AsyncCrawlerProcess({"LOG_LEVEL": "WARNING"})
process.crawl(type("First", (scrapy.Spider,), {"name": "first"}))  # Scrapy itself keeps its first crawler
for letter in "ab":
    headers = f"X-Api-Key: {letter * 12}\\nX-Preview: 1\\nX-Stage: staging"
    process.crawl(Talker, start_url=sys.argv[1] + letter, request_headers=headers)
process.start()
asyncio.get_event_loop().close()  # its cancelled timers still hold their context
gc.collect()
print(sum(isinstance(thing, Crawl) for thing in gc.get_objects()))
"""


def test_two_crawls_in_a_process_hide_the_secrets_of_both_and_are_freed(cli, serve):
    command = [sys.executable, "-c", TWO_CRAWLS, serve(lambda hit: page()).url]
    done = subprocess.run(command, cwd=cli.folder, env=cli.env, capture_output=True, text=True, check=True)
    assert done.stderr.count("said ***, 1 of staging") == 2
    assert done.stdout == "0\n"


def test_scrapy_check_tries_the_contracts_and_starts_no_crawl(cli, serve):
    site = serve({"/": page("/a"), "/item": page("/a"), "/a": page()})
    other_project(cli)
    with (cli.folder / "shop/spiders/sub.py").open("a") as file:
        file.write(
            f"    start_urls = [{site.url!r}]\n    def item(self, response):\n"
            f"        '\\n@url {site.url}item\\n@returns items 1 1'\n        yield {{}}\n"
        )
    assert "Ran 1 contract" in cli("check").stderr
    assert site.targets == ["/item"]
    assert not (cli.folder / "crawls").exists()
