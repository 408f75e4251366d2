"""Which crawl, run and format a command takes, and what it says when it cannot."""

import shutil

import pytest

from tests.support.crawled import assert_plain_failure

pytestmark = pytest.mark.xdist_group("analysis")


@pytest.mark.parametrize(
    ("args", "status", "words"),
    [
        (("export", "edges", "-"), 2, ["links|pages|corpus|items|sites|graph|picture|tree|sitemap"]),
        (("export", "graph", "site.png"), 2, [".graphml", ".dot"]),
        (("export", "corpus", "-"), 2, ["corpus=yes"]),
        (("export", "links", "scrapy.txt/links.csv"), 1, ["cannot write scrapy.txt/links.csv"]),
        (("audit", "--ignore", "("), 2, ["not a regular expression"]),
        (("diff", "--only", "broken"), 2, ["newly_broken", "link_removed"]),
        (("report", "r.html", "--run", "last"), 2, ["--run"]),
        (("runs", "--kepe=1"), 2, ["--kepe"]),
    ],
)
def test_a_mistake_gets_one_line_with_the_choices(faulty, args, status, words):
    (faulty.cli.folder / "scrapy.txt").touch()
    assert_plain_failure(faulty.cli(*args, status=status), *words)


def test_with_no_crawl_it_says_how_to_make_one(cli):
    assert_plain_failure(cli("audit", status=2), "no crawl", "start_url")


def test_several_crawls_are_listed_and_chosen_by_folder_or_start_url(cli, faulty, edited):
    for crawl in (faulty, edited):
        shutil.copytree(crawl.cli.folder / "crawls", cli.folder / "crawls", dirs_exist_ok=True)
    folders = [f"crawls/{crawl.cli.crawl_folder.name}" for crawl in (faulty, edited)]
    assert_plain_failure(cli("runs", status=2), "--crawl", *folders)
    assert cli("runs", "--crawl", folders[0]).stdout.count("finished") == 1
    assert cli("runs", "--crawl", edited.site.origin).stdout.count("finished") == 4


def test_a_run_that_got_nothing_has_pages_to_say_why_and_no_report(cli, serve):
    site = serve({})
    cli.crawl(site.url, status=1)
    assert cli.pages(site)["/"]["status"] == 404
    assert_plain_failure(cli("report", "site.html", status=1), "no pages")
    assert not (cli.folder / "site.html").exists()
