import shutil

import pytest

from tests.support.site import Reply, page

pytestmark = pytest.mark.xdist_group("analysis")


def changes(edited, *args, status=4):
    return [(r["change"], r["url"], r["from"]) for r in edited.rows("diff", "-O", "-", *args, status=status)]


def test_edits_are_reported_with_the_links_concerned_and_nothing_else(edited):
    assert changes(edited, "--run", "2") == [
        ("newly_broken", "/stock", "/"),  # it is not removed, nor is /shelf behind it
        ("newly_broken", "/tea", "/"),
        ("newly_broken", "/tea", "/drinks"),
        ("fixed", "/help", "/"),
        ("page_added", "/cocoa", None),
        ("page_removed", "/blog", None),
        ("page_removed", "/post", None),
        ("page_removed", "/tea", None),
        ("page_changed", "/", None),
        ("page_changed", "/about", None),
        ("page_changed", "/drinks", None),
        ("link_added", "/", "/cocoa"),
        ("link_added", "/cocoa", "/drinks"),
        ("link_removed", "/", "/blog"),
        ("link_removed", "/", "/post"),
        ("link_removed", "/", "/tea"),
        ("link_removed", "/blog", "/"),
        ("link_removed", "/blog", "/post"),
        ("link_removed", "/post", "/blog"),
    ]


@pytest.mark.parametrize(("new", "old"), [(3, 2), (2, 3)])
def test_pages_beyond_one_runs_limit_are_neither_removed_nor_added(edited, new, old):
    assert changes(edited, "--run", new, "--against", old, status=0) == []


def test_a_menu_change_is_shown_once_and_hides_no_edit(edited):
    table = edited.cli("diff", "--against", "2", status=4).stdout
    assert "/sale  on 6 pages" in table
    assert "/coffee" not in table
    assert "/help  main text and links" in table
    assert "6 page_changed" in table


def test_only_narrows_the_rows_and_the_status(edited):
    assert changes(edited, "--only", "newly_broken", status=0) == []
    assert changes(edited, "--run", "2", "--only", "fixed") == [("fixed", "/help", "/")]


@pytest.mark.parametrize(("first_night", "is_news"), [(page(), True), (Reply(status=404), False)])
def test_a_link_that_the_run_before_did_not_get_to_is_compared_with_the_last_that_did(
    cli, serve, first_night, is_news
):
    site = serve(routes := {"/": page("/b"), "/b": page("/c"), "/c": first_night})
    cli.crawl(site.url)
    cli.crawl(site.url, max_pages=1)
    del routes["/c"]
    for expected in ([site.url + "c"] * is_news, []):
        cli.crawl(site.url)
        cli("diff", "--only", "newly_broken", "-O", "changes.jsonl", status=4 if expected else 0)
        assert [row["url"] for row in cli.rows("changes.jsonl")] == expected


def test_the_first_night_passes_and_leaves_no_stale_file(faulty):
    (stale := faulty.cli.folder / "changes.csv").write_text("stale")
    done = faulty.cli("diff", "-O", stale, "-O", "changes.jsonl")
    assert (faulty.cli.folder / "changes.jsonl").read_text() == ""
    assert "one run" in done.stderr
    assert done.stderr.count("\n") == 1
    assert stale.read_text() == "change,url,from,text,detail,before,after\n"


def test_keep_drops_old_runs_and_leaves_the_others_whole(edited, cli):
    shutil.copytree(edited.cli.folder / "crawls", cli.folder / "crawls")
    done = cli("runs", "--keep", "2")
    assert "Dropped 2 runs" in done.stderr
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["run", "3", "4"]
    assert cli("export", "links", "-").stdout == edited.cli("export", "links", "-").stdout
    assert "Its runs are 3, 4" in cli("diff", "--against", "1", status=2).stderr
