import csv
from collections import Counter
from xml.etree import ElementTree

import pytest

from tests.analysis.finished import Finished
from tests.analysis.sites import HOSTILE
from tests.support.cli import crawl_args, wait_until
from tests.support.manuals import MANUALS, serve_manual
from tests.support.site import page, plain, redirect

pytestmark = pytest.mark.xdist_group("analysis")


@pytest.fixture(scope="module")
def problems(faulty):
    return faulty.rows("audit", "-O", "-", status=4)


def pairs(problems, name):
    return [(row["url"], row["from"]) for row in problems if row["problem"] == name]


def test_a_broken_link_is_reported_for_every_page_that_has_it(problems):
    broken = pairs(problems, "broken_link")
    assert [pair for pair in broken if pair[0].startswith("/")] == [
        ("/gone", "/a"),
        ("/gone", "/b"),
        ("/gone", "/hostile?a=1&b=2"),
        ("/lost.png", "/a"),
        ("/to-gone", "/b"),
    ]
    assert [row["text"] for row in problems if row["url"] == "/gone"] == ["Old price list", "link", HOSTILE]


def test_another_site_that_refuses_crawlers_is_not_broken(problems):
    off_site = [(row["problem"], row["url"].rpartition("/")[2]) for row in problems if "://" in row["url"]]
    assert off_site == [("broken_link", "missing"), ("unreachable", "forbidden")]


def test_fragments_are_matched_as_a_browser_does(problems):
    assert pairs(problems, "broken_fragment") == [
        ("/a#absent", "/a"),
        ("/b#nowhere", "/a"),
        ("/moved#lost", "/a"),
    ]


def test_a_broken_fragment_of_a_picture_link_has_that_pictures_label(cli, serve):
    links = '<a href="/b#one"><img src="/b"></a><a href="/b#two"><img src="/b" alt="Pricing"></a>'
    site = serve({"/": page(text=links), "/b": page()})
    cli("audit", site.url, "-O", "problems.jsonl", status=4)
    assert [(row["url"][-4:], row["text"]) for row in cli.rows("problems.jsonl")] == [
        ("#one", ""),
        ("#two", "Pricing"),
    ]


def test_loops_chains_orphans_and_duplicates(problems):
    assert pairs(problems, "redirect_loop") == [("/loop1", "/")]
    assert pairs(problems, "redirect_chain") == [("/old", "/")]
    assert pairs(problems, "orphan") == [("/orphan", "/map.xml")]
    assert pairs(problems, "duplicate") == [("/twin2", "/twin1")]


def test_the_table_names_everything_and_what_was_not_checked(faulty, problems):
    table = faulty.cli("audit", status=4).stdout
    for row in problems:
        assert row["url"] in table
        assert row["text"] in table
    assert "2 linked URLs not checked" in table
    assert "1 forbidden by robots.txt" in table
    assert "could not check" in table
    assert table.replace("\n", "").isprintable()


def test_junit_fails_a_case_for_each_target(faulty, problems):
    faulty.cli("audit", "-O", "audit.xml", status=4)
    suite = ElementTree.parse(faulty.cli.folder / "audit.xml").find("testsuite")
    failures = {row["url"] for row in problems if row["problem"].startswith(("broken", "redirect_loop"))}
    assert int(suite.get("failures")) == len(suite.findall("testcase/failure")) == len(failures)
    assert any(HOSTILE in failure.text for failure in suite.iterfind("testcase/failure"))


def test_ignoring_the_failures_leaves_warnings_that_pass(faulty):
    done = faulty.cli("audit", "--ignore", "gone$|missing|loop", "--ignore", r"#|\.png", "-O", "audit.csv")
    with (faulty.cli.folder / "audit.csv").open(newline="") as file:
        assert [row["problem"] for row in csv.DictReader(file)] == [
            "unreachable",
            "redirect_chain",
            *["redirect"] * 4,
            "orphan",
            "duplicate",
        ]
    assert "10 ignored" in done.stderr
    assert "not checked" in done.stderr


def test_a_depth_limit_does_not_pass_for_a_clean_site(edited):
    table = edited.cli("audit", "--run", "3", "--ignore", "tea|stock").stdout
    assert "2 linked URLs not checked" in table
    assert "DEPTH_LIMIT" in table


def test_a_running_crawl_can_be_read_but_not_pruned(cli, serve):
    site = serve({"/": page("/slow"), "/slow": page(delay=25), "/unlinked": page()})
    site.routes["/map.txt"] = plain(f"{site.url}unlinked\n")
    cli.start(*crawl_args(site.url, sitemap=f"{site.url}map.txt"))
    wait_until(lambda: {"/slow", "/unlinked"} <= set(site.targets))
    wait_until(lambda: cli.pages(site)["/unlinked"]["outcome"] == "ok")

    table = cli("audit", status=3).stdout
    assert "1 still waiting" in table
    assert "Orphans" not in table  # /slow may yet link to it
    assert "in use" in cli("runs", "--keep", "1", status=1).stderr


@pytest.mark.skipif(bool(MANUALS["python"].missing), reason=MANUALS["python"].missing)
def test_the_python_manual_has_one_broken_target_and_four_broken_fragment_links(cli):
    with serve_manual("python") as manual:
        cli.crawl(manual.start_url, fragments="yes")
    problems = Finished(cli, manual).rows("audit", "-O", "-", status=4)
    assert Counter((row["problem"], row["url"]) for row in problems) == {
        ("broken_link", "/whatsnew/changelog.html"): 1449,  # on 17 pages
        ("broken_fragment", "/glossary.html#index-19"): 2,
        ("broken_fragment", "/glossary.html#index-20"): 2,
    }


def test_an_old_url_that_leads_to_the_new_hosts_front_page_is_a_soft_404(cli, serve):
    new = serve({"/": page(text="Home")})
    old = serve({"/blog/post": redirect(new.url.replace("127.0.0.1", "localhost"))})
    done = cli("audit", f"{old.url}blog/post", "--fail-on", "soft_404", status=4)
    assert "it redirects to the front page" in done.stdout
