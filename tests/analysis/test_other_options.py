"""One blog, crawled with other options each time."""

import pytest

from tests.analysis.finished import Finished
from tests.support.cli import Cli, short
from tests.support.site import Reply, Site, page, plain
from webcrawl.analysis.audit.kinds import Selection
from webcrawl.analysis.audit.problems import find_problems
from webcrawl.analysis.caveats import Coverage
from webcrawl.analysis.crawls import open_crawl
from webcrawl.analysis.diff.changes import find_changes
from webcrawl.analysis.graph import Graph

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


@pytest.fixture(scope="module")
def graphs(blog):
    crawl = open_crawl(str(blog.cli.crawl_folder), None)
    yield [Graph(crawl.db, run) for run in crawl.runs]
    crawl.db.close()


def test_every_candidate_of_a_srcset_is_checked(blog, graphs):
    problems = find_problems(graphs[EVERYTHING], Selection().checks)
    broken = [short(p.url, blog.site) for p in problems if p.source == blog.site.url]
    assert broken == ["/a,b.webp", "/c.webp", "/d.png", "/e.png"]


def test_a_page_that_a_sitemap_redirects_to_stays_a_page(blog, graphs):
    orphans = [p.url for p in find_problems(graphs[EVERYTHING], Selection().checks) if p.problem == "orphan"]
    assert orphans == [f"{blog.site.url}unlinked"]


def test_the_audit_names_an_unread_sitemap_and_no_option_that_is_on(blog, graphs):
    lines = Coverage(graphs[EVERYTHING]).lines()
    assert f"The sitemap {blog.site.url}lost.xml was not read: 404 Not Found." in lines
    assert "external=yes" not in "".join(lines)


def test_turning_checks_on_or_off_changes_nothing(graphs):
    assert find_changes(graphs[EVERYTHING], graphs[PLAIN]) == []
    assert find_changes(graphs[PLAIN], graphs[EVERYTHING]) == []


def test_a_page_that_moved_beyond_the_limit_is_not_removed(blog, graphs):
    changes = [(c.change, short(c.url, blog.site)) for c in find_changes(graphs[PLAIN], graphs[SHALLOW])]
    assert changes == [("page_changed", "/"), ("link_removed", "/post")]


def test_another_canonical_form_removes_no_page_and_is_named(blog):
    done = blog.cli("diff", "--run", DROPPED + 1, "--only", "page_added,page_removed")
    assert "differ in drop_params" in done.stderr


def test_an_empty_corpus_says_so(blog):
    done = blog.cli("export", "corpus", "-", "--run", DROPPED + 1)
    assert not done.stdout
    assert "no document" in done.stderr
