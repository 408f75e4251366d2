"""One blog, crawled with other options each time."""

import pytest

from tests.analysis.finished import Finished
from tests.support.cli import Cli
from tests.support.site import Reply, Site, page, plain

pytestmark = pytest.mark.xdist_group("analysis")

EVERYTHING, PLAIN, DROPPED, SHALLOW = range(4)
PICTURE = (
    '<picture><source srcset="/a,b.webp 1x,/c.webp 2x"><img src="/d.png" srcset="/e.png 100w"></picture>'
)


@pytest.fixture(scope="module")
def blog(tmp_path_factory):
    cli, site, other = Cli(tmp_path_factory.mktemp("blog") / "work"), Site({}), Site({"/": page("/deeper")})
    maps = "".join(f"<sitemap><loc>{site.url}{name}</loc></sitemap>" for name in ("a.txt", "lost.xml", "old"))
    menu = ("/sitemap.xml", "/about?from=home", "/page/2", other.url)
    site.routes = {
        "/": page(*menu, "/post", text=PICTURE),
        "/about?from=home": page("/team", other.url, text="About"),
        "/page/2": page("/page/3"),
        "/sitemap.xml": Reply(f"<sitemapindex>{maps}</sitemapindex>", headers={"Content-Type": "text/xml"}),
        "/a.txt": plain(f"{site.url}unlinked\n{other.url}listed\n"),
        "/old": Reply(status=302, headers={"Location": "/about?from=home"}, delay=0.3),
    } | {path: page(text=path) for path in ("/post", "/page/3", "/team", "/unlinked")}
    try:
        cli.crawl(site.url, sitemap="auto", assets="yes", external="yes")
        cli.crawl(site.url)
        cli.crawl(site.url, drop_params="from", corpus="yes")
        site.routes |= {"/": page(*menu), "/page/3": page("/post")}
        cli.crawl(site.url, DEPTH_LIMIT=1)
    finally:
        site.stop()
        other.stop()
    assert other.targets == ["/"]
    return Finished(cli, site)


def problems(blog):
    return blog.rows("audit", "--run", EVERYTHING + 1, "-O", "-", status=4)


def changes(blog, old, new):
    return blog.rows("diff", "--against", old + 1, "--run", new + 1, "-O", "-", status=None)


def test_every_candidate_of_a_srcset_is_checked(blog):
    broken = [row["url"] for row in problems(blog) if row["from"] == "/"]
    assert broken == ["/a,b.webp", "/c.webp", "/d.png", "/e.png"]


def test_a_page_that_a_sitemap_redirects_to_stays_a_page(blog):
    assert [row["url"] for row in problems(blog) if row["problem"] == "orphan"] == ["/unlinked"]


def test_the_audit_names_an_unread_sitemap_and_no_option_that_is_on(blog):
    said = blog.cli("audit", "--run", EVERYTHING + 1, status=4).stdout
    assert f"The sitemap {blog.site.url}lost.xml was not read: 404 Not Found." in said.splitlines()
    assert "external=yes" not in said


def test_turning_checks_on_or_off_changes_nothing(blog):
    assert "no changes" in blog.cli("diff", "--against", EVERYTHING + 1, "--run", PLAIN + 1).stdout
    assert "no changes" in blog.cli("diff", "--against", PLAIN + 1, "--run", EVERYTHING + 1).stdout


def test_a_page_that_moved_beyond_the_limit_is_not_removed(blog):
    found = [(row["change"], row["url"]) for row in changes(blog, PLAIN, SHALLOW)]
    assert found == [("page_changed", "/"), ("link_removed", "/post")]


def test_another_canonical_form_removes_no_page_and_is_named(blog):
    done = blog.cli("diff", "--run", DROPPED + 1, "--only", "page_added,page_removed")
    assert "differ in drop_params" in done.stderr


def test_an_empty_corpus_says_so(blog):
    done = blog.cli("export", "corpus", "-", "--run", DROPPED + 1)
    assert not done.stdout
    assert "no document" in done.stderr
