"""`audit FOLDER` and `audit URL` on a build with every kind of fault, and what they write."""

import json

import openpyxl
import pytest

from tests.analysis.builds import (
    FAILURES,
    FURTHER,
    HOSTILE,
    SITE,
    UNLINKED_FILE,
    WARNINGS,
    static_host,
    write_build,
)
from tests.support.cli import Cli
from tests.support.docs import save_example
from tests.support.site import Reply, Site, page

pytestmark = pytest.mark.xdist_group("builds")
OF_THIS_BUILD = ",".join({problem for problem, _, _ in FURTHER})  # test_seo_checks.py has the others


def rows_of(done, origin=SITE):
    return [json.loads(line) for line in done.stdout.replace(origin, "").splitlines()]


def found(done, origin=SITE):
    """Each row once. An hreflang's row is told from the page's others by its code."""
    third = {"bad_hreflang": "text"}
    rows = [(r["problem"], r["url"], r[third.get(r["problem"], "from")]) for r in rows_of(done, origin)]
    assert len(rows) == len(set(rows))
    return set(rows)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("built") / "work")
    write_build(cli.folder / "site", faulty=True)
    cli.first = cli("audit", "site", "--checks", OF_THIS_BUILD, "-O", "-", status=4)
    return cli


def test_a_folder_gives_exactly_its_faults(built):
    assert found(built.first) == FAILURES | WARNINGS | FURTHER | {UNLINKED_FILE}
    texts = {row["url"]: row["text"] for row in rows_of(built.first)}
    assert texts["/#nowhere"] == "Its own text"


@pytest.mark.parametrize("twin", ["https://www.docs.example.test/", "http://docs.example.test/"])
def test_a_link_to_the_sites_twin_repeats_no_row(cli, twin):
    write_build(cli.folder / "site", faulty=True)
    with (cli.folder / "site/twin-a/index.html").open("a") as file:
        file.write(f'<a href="{twin}"></a><a href="{twin}gone/"></a>')
    done = cli("audit", "site", "--checks", OF_THIS_BUILD, "-O", "-", status=4)
    new = {("broken_link", f"{twin}gone/", "/twin-a/")}
    new |= {("insecure_link", url, "/twin-a/") for url in (twin, f"{twin}gone/") if url.startswith("http:")}
    assert found(done) == FAILURES | WARNINGS | FURTHER | {UNLINKED_FILE} | new


def test_a_chain_of_diagrams_is_followed_one_step_from_the_page(cli, serve):
    svg = {"Content-Type": "image/svg+xml"}
    routes = {f"/{n}.svg": Reply(f'<svg><a href="/{n + 1}.svg"/></svg>', headers=svg) for n in range(9)}
    site = serve(routes | {"/": page(text='<embed src="/0.svg">')})
    cli.crawl(site.url, assets="yes")
    assert site.targets == ["/", "/0.svg", "/1.svg"]


def test_every_file_that_is_named_is_written(built):
    built("audit", "-O", "one.md", "-O", "two.xml", status=4)
    assert all("/gone/" in (built.folder / name).read_text() for name in ("one.md", "two.xml"))


def test_a_staging_server_gives_the_same_rows_and_only_it_is_asked(cli, serve):
    site = serve(static_host(cli.folder / "site"))
    write_build(cli.folder / "site", origin=site.origin, faulty=True)
    done = cli("audit", "--source", site.url, SITE, "--checks", OF_THIS_BUILD, "-O", "-", status=4)
    assert found(done) == FAILURES | WARNINGS | FURTHER
    assert "/subscribe" not in site.targets


def test_a_url_gives_the_default_rows(cli):
    site = Site(static_host(cli.folder / "site"))
    try:
        write_build(cli.folder / "site", origin=site.origin, faulty=True)
        done = cli("audit", site.url, "-O", "-", status=4)
    finally:
        site.stop()
    assert found(done, site.origin) == FAILURES | WARNINGS


def test_a_clean_build_has_no_fault(cli):
    write_build(cli.folder / "site")
    done = cli(
        "audit",
        "site",
        "--checks",
        OF_THIS_BUILD,
        "--fail-on",
        f"{OF_THIS_BUILD},soft_404,redirect,orphan,duplicate",
    )
    assert done.stdout.startswith("Found no problems.")


def test_only_the_three_fail_unless_more_are_named(built):
    quiet = (
        "--ignore",
        "png$|css$|xml$|#|^ht+ps?://(?!docs)|gone|absolute|Guide|search|/2/|from-|original|/fr/",
    )
    assert "Soft 404s (1)" in built("audit", *quiet).stdout
    assert "Missing titles (1)" in built("audit", *quiet, "--fail-on", "missing_title", status=4).stdout
    assert "missing_alt" in built("audit", "--fail-on", "mising_alt", status=2).stderr


def test_the_check_in_the_docs_runs_by_its_dotted_name(built):
    save_example("extend.md", "checks.py", built.folder)
    rows = rows_of(built("audit", "--checks", "checks.ShortTitle", "-O", "-", status=4))
    assert "/twin-a/" in [row["url"] for row in rows if row["problem"] == "short_title"]


def test_text_stays_text_in_markdown_and_in_a_workbook(built):
    summary = built("audit", "-O", "-:md", status=4).stdout
    assert f"- `{SITE}/gone/`: 404 Not Found" in summary
    assert r"=1+1 &lt;img src=x&gt; \[a\](http\://b) \`c\` \*d\* \@e" in summary
    built("audit", "-O", "audit.xlsx", status=4)
    built("export", "links", "links.xlsx")
    for name in ("audit.xlsx", "links.xlsx"):
        cells = [cell for row in openpyxl.load_workbook(built.folder / name).active for cell in row]
        assert [(cell.data_type, cell.hyperlink) for cell in cells if cell.value == HOSTILE] == [("s", None)]


def test_the_exports_have_each_pages_facts_and_each_links_position(built):
    pages = {row["url"].removeprefix(SITE): row for row in built.export("pages")}
    facts = dict(list(pages["/de/"].items())[-10:-2])
    assert facts.pop("seconds") >= 0
    assert facts == {
        "description": "About /de/.",
        "h1": "About /de/",
        "canonical": f"{SITE}/de/",
        "indexable": True,
        "lang": "en",
        "bytes": (built.folder / "site/de/index.html").stat().st_size,
        "words": 2,
    }
    sitemap = built("export", "sitemap", "-").stdout
    for path in ("/print/", "/private/", "/moved/", "/index.html"):
        assert (pages[path]["indexable"], SITE + path in sitemap) == (False, False)
    links = {r["to"].removeprefix(SITE): r for r in built.export("links") if r["from"] == f"{SITE}/guide/"}
    assert [links[to]["position"] for to in ("/logo.png", "/de/", "/gone/")] == ["header", "nav", "content"]
    assert (links["/guide/2/"]["kind"], pages["/guide/2/"]["depth"]) == ("alternate", None)
    assert "position" not in built.rows(built.crawl_folder / "links.jsonl")[0]


@pytest.mark.parametrize(("keeps_links", "verdict"), [(True, "failed"), (False, "incomplete")])
def test_a_build_that_lost_most_of_its_pages_is_still_audited(cli, keeps_links, verdict):
    (build := cli.folder / "public").mkdir()
    names = [f"{number}.html" for number in range(12)]
    (build / "index.html").write_text("".join(f'<a href="{name}">link</a>' for name in names))
    for name in names:
        (build / name).write_text(name)
    cli("audit", "public")
    for name in names:
        (build / name).unlink()
    if not keeps_links:
        (build / "index.html").write_text("Nothing")
    summary = cli("audit", "public", "-O", "-:md", status=1).stdout
    assert summary.startswith(f"## Audit: {verdict}")
    assert ("Found 12 broken links" in summary) == keeps_links
