"""webcrawl.crawl and webcrawl.load, in a program of the user's."""

import json
import re
import subprocess
import sys

import pytest

import webcrawl
from tests.support.docs import example
from tests.support.site import page

ROUTES = {"/": page("/a", "/gone", text="The front page"), "/a": page("/", text="Another page")}


def python(cli, source):
    done = subprocess.run(
        [sys.executable, "-c", source], cwd=cli.folder, env=cli.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_example(cli, serve):
    url = serve(ROUTES).url
    count, ranked, problems = python(
        cli, example("extend.md", "study.py").replace("https://example.com/", url)
    ).splitlines()
    assert (count, url + "a" in ranked, problems) == ("2 pages", True, f"['{url}gone']")


def test_it_crawls_in_a_loop_and_a_thread_and_gives_the_rows_of_the_exports(cli, serve):
    printed = python(
        cli,
        f"""
import asyncio, json, logging, signal, sys, webcrawl
assert "scrapy" not in sys.modules
before = signal.getsignal(signal.SIGTERM), logging.getLogRecordFactory(), logging.root.handlers[:]
async def main():
    webcrawl.crawl({(url := serve(ROUTES).url)!r})
    return await asyncio.to_thread(webcrawl.crawl, {url!r}, corpus=True, fields={{"first": "a::attr(href)"}})
run = asyncio.run(main())
assert before == (signal.getsignal(signal.SIGTERM), logging.getLogRecordFactory(), logging.root.handlers)
rows = map(list, (run.links(), run.pages(), run.documents()))
print(json.dumps([run.summary, webcrawl.load(run=1).summary["run"], *rows]))
""",
    )
    summary, first, *rows = json.loads(printed)
    assert rows == [cli.export(what) for what in ("links", "pages", "corpus")]
    assert (first, rows[1][0]["first"]) == (1, "/a")
    times = {"ended": 0, "seconds": 0}
    assert summary | times == cli.summary | times


def test_a_failure_raises_with_its_status_and_is_not_finished_for_scrapys_runner(cli, serve):
    printed = python(
        cli,
        f"""
import webcrawl
for options in ({{"scop": "path"}}, {{}}):
    try:
        webcrawl.crawl({(url := serve({}).url)!r}, **options)
    except webcrawl.CrawlError as error:
        print(int(error.status), error)
from scrapy.crawler import AsyncCrawlerProcess
from webcrawl.spiders.site import SiteSpider
process = AsyncCrawlerProcess()
process.crawl(crawler := process.create_crawler(SiteSpider), start_url={url!r})
process.start()
print(crawler.stats.get_value("finish_reason"))
""",
    )
    typo, missing, reason = printed.splitlines()
    assert (typo[0], "scope" in typo, missing[0], "404" in missing, reason) == (
        "2",
        True,
        "1",
        True,
        "failed",
    )


@pytest.mark.parametrize(
    "given", [{"settings": {"FEED_URI_PARAMS": lambda p, s: p}}, {"deny": re.compile("a")}]
)
def test_a_value_that_cannot_reach_the_crawl_is_status_2(given):
    with pytest.raises(webcrawl.CrawlError) as caught:
        webcrawl.crawl(**given)
    assert (caught.value.status, re.search("importable|compiled", str(caught.value)) is not None) == (2, True)
