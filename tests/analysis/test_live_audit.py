"""The problems that only a server can have, and the false alarms that a live site invites."""

import pytest

from tests.analysis.finished import Finished
from tests.support.cli import Cli
from tests.support.site import Site, page, plain, redirect
from webcrawl.analysis.tables.nodes import says_not_found
from webcrawl.items import Page

pytestmark = pytest.mark.xdist_group("live")
POSTS = [f"/post/{number}" for number in range(20)]


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    other = Site({"/readme": page(text='<h1 id="user-content-use">'), "/temporary": redirect("/readme")})
    other.routes["/permanent"] = redirect("/readme", 308)
    outside = ("/readme#use", "/readme#nowhere", "/readme#L10", "/temporary", "/permanent")
    links = ("/r/2019", "/shop/old-hat", "/home", "/slow", *POSTS, *(other.origin + path for path in outside))
    site = Site(
        {
            "/": page(*links, text='<form action="/find"></form>'),
            "/find": plain("Type something", 400),
            "/r/2019": redirect("/error"),
            "/error": page(title="404 Page not found", text="Sorry"),
            "/shop/old-hat": redirect("/", 301),
            "/home": redirect("/"),
            "/slow": page(text="Slow", delay=2.1),
            "/sitemap.xml": plain(f"{other.url}\n"),
        }
        | {post: page("/imprint", *["/rare"] * (post in POSTS[:5]), text=post) for post in POSTS}
    )
    cli = Cli(tmp_path_factory.mktemp("live") / "work")
    try:
        cli.table = cli("audit", site.url, "--external", status=4).stdout.replace(site.origin, "")
    finally:
        site.stop()
        other.stop()
    return Finished(cli, site)


def test_soft_404s_redirects_other_sites_fragments_and_slow_pages(live):
    rows = live.rows(
        "audit", "--checks", "slow,sitemap_mismatch", "--ignore", "imprint|rare", "-O", "-", status=4
    )
    assert sorted((row["problem"], row["url"].rpartition("/")[2]) for row in rows) == [
        ("broken_fragment", "readme#nowhere"),
        ("redirect", "home"),
        ("redirect", "permanent"),
        ("sitemap_mismatch", "sitemap.xml"),
        ("slow", "slow"),
        ("soft_404", "2019"),
        ("soft_404", "old-hat"),
    ]
    assert [row["final_url"] for row in rows if row["url"] == "/home"] == ["/"]


def test_the_table_counts_targets_and_puts_a_site_wide_one_in_a_line(live):
    imprint, rare, *referrers = live.cli.table.partition("\n\n")[0].splitlines()[1:]
    assert "/imprint  404 Not Found  (site-wide: 20 pages" in imprint
    assert ("/rare" in rare, len(referrers), referrers[-1].strip()) == (True, 4, "and 2 more links")
    assert "Found 2 broken links," in live.cli.table
    assert "LINK:" not in live.cli.table


@pytest.mark.parametrize(
    ("title", "size", "says_so"),
    [
        ("Page not found – Shop", 100, True),
        ("Oops! That page can’t be found.", 100, True),
        ("Error 404 (Not Found)!!", 100, True),
        ("Seite nicht gefunden | Laden", 100, True),
        ("404 Not Found - HTTP reference", 9000, False),
        ("Why is my file not found?", 100, False),
        ("FileNotFoundException", 100, False),
        ("Room 404", 100, False),
    ],
)
def test_what_says_that_it_is_not_found(title, size, says_so):
    page = Page("", title=title, content_type="text/html", size=size, content_size=size)
    assert says_not_found(page) is says_so
