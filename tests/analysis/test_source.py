"""What `source=` may read, and where it may send a login."""

from base64 import b64encode

import pytest

from tests.analysis.builds import SITE
from tests.analysis.folders import links, write
from tests.support.crawled import assert_plain_failure
from tests.support.network import StubNetwork
from tests.support.site import page, plain
from webcrawl.sources.builds import site_address


def test_nothing_outside_the_folder_is_read_and_no_delay_is_kept(cli):
    (build := cli.folder / "build").mkdir()
    (cli.folder / "outside.html").write_text("<title>Outside</title>")
    (build / "link.html").symlink_to(cli.folder / "outside.html")
    (build / "up").symlink_to(cli.folder)
    (build / "alias.html").symlink_to("index.html")
    (build / "loop").symlink_to("loop")
    (build / "robots.txt").write_text("User-agent: *\nCrawl-delay: 100\n")
    escapes = (
        "..%2Foutside.html",
        "%2e%2e%2foutside.html",
        f"/{cli.folder}/outside.html".replace("/", "%2F"),
    )
    others = ("link.html", "up/outside.html", "%00", "alias.html", "http://docs.example.test/alias.html")
    (build / "index.html").write_text(page(*escapes, *others, "loop", "loop/a", title="Inside").body)
    cli.crawl(SITE, source="build", DOWNLOAD_DELAY=100)
    pages = {url.removeprefix(f"{SITE}/"): row for url, row in cli.pages().items()}
    assert {url for url, row in pages.items() if row["status"] == 200} == {"", *others[3:]}
    assert pages["loop"]["status"] == pages["loop/a"]["status"] == 404
    assert pages["link.html"]["outcome"] == pages["up/outside.html"]["outcome"] == "excluded"


@pytest.mark.parametrize(
    ("canonical", "listed", "address"),
    [
        ("https://a.test/", [], "https://a.test/"),
        ("https://a.test/v2/index.html", [], "https://a.test/v2/"),
        ("", ["https://a.test/project", "https://a.test/project/guide/"], "https://a.test/project/"),
        ("", ["https://a.test/guide/a.html", "https://a.test/guide/b.html"], "https://a.test/"),
        ("/", [], "http://my-site.invalid/"),
        ("/project/", [], "http://my-site.invalid/project/"),
        ("/", ["https://a.test/"], "https://a.test/"),
        ("https://a.test/guide/", [], "https://a.test/guide/"),
    ],
)
def test_a_builds_address_comes_from_its_canonical_link_or_its_sitemap(tmp_path, canonical, listed, address):
    (build := tmp_path / "My site").joinpath("guide").mkdir(parents=True)
    (build / "index.html").write_text(f'<link rel="canonical" href="{canonical}">')
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in listed)
    (build / "sitemap.xml").write_text(f"<urlset>{entries}</urlset>")
    assert site_address(build) == address


def test_a_build_that_is_served_under_a_path_answers_only_for_that_path(cli):
    head = f'<link rel="canonical" href="{SITE}/project/">'
    (cli.folder / "index.html").write_text(page("/project/gone", "/neighbour/", head=head).body)
    table = cli("audit", ".", status=4).stdout
    assert f"{SITE}/project/gone" in table
    assert "Found 1 broken link." in table


@pytest.mark.parametrize("root", ["/docs", ""])
def test_a_folder_with_the_name_of_the_front_pages_path_is_placed_by_its_own_canonical(cli, root):
    (build := cli.folder / "build").joinpath("docs").mkdir(parents=True)
    for file, path in (("index.html", "/docs/"), ("docs/index.html", f"{root}/docs/")):
        head = f'<link rel="canonical" href="{SITE}{path}">'
        (build / file).write_text(page(f"{root}/docs/", f"{root}/a.html", text=file, head=head).body)
    (build / "a.html").write_text(page(text="a").body)
    assert "Found no problems.\n3 URLs checked; 0 linked" in cli("audit", "build").stdout


def test_staging_gets_the_login_and_opens_no_other_private_address(cli, serve):
    staging = serve({"/": page("http://127.0.0.1:81/"), "/robots.txt": plain("")})
    network = StubNetwork(cli, staging)
    source = staging.url.replace("//", "//ann:sesame@")
    done = cli.crawl(SITE, source=source, external="yes", request_headers="X-Key: open")
    assert {(hit.headers["Authorization"], hit.headers["X-Key"]) for hit in staging.log} == {
        (f"Basic {b64encode(b'ann:sesame').decode()}", "open")
    }
    assert network.connections == {("127.0.0.1", staging.port)}
    assert b"sesame" not in cli.written() + done.stderr.encode()


def test_a_login_for_https_is_not_sent_to_staging_in_the_clear(cli):
    done = cli.crawl(SITE, source="http://staging.invalid/", request_headers="X-Key: open", status=2)
    assert_plain_failure(done, "unencrypted")


def test_an_audit_names_a_missing_sitemap_once(cli):
    (build := cli.folder / "build").mkdir()
    (build / "index.html").write_text(page(title="Home").body)
    result = cli("audit", "build")
    assert (result.stdout + result.stderr).count("sitemap.xml was not read") == 1


def test_links_that_are_merged_keep_the_text_of_each_fragment(cli):
    (build := cli.folder / "build").mkdir()
    (build / "a.html").write_text("<h1 id=top-of-a>A</h1>")
    (build / "index.html").write_text(
        "<a href='a.html'>Plain</a> <a href='a.html#one'>One</a> <a href='a.html?utm_source=x#two'>Two\nlines</a>"
        "<a href='./a.html#one'>Later</a> <a href='./a.html#three'></a> <a href='./a.html#four'>Plain</a>"
    )
    cli("audit", "build", "-O", "found.jsonl", status=4)
    texts = [(row["url"].partition("#")[2], row["text"]) for row in cli.rows("found.jsonl")]
    assert texts == [("four", "Plain"), ("one", "One"), ("one", "Later"), ("three", ""), ("two", "Two lines")]


def test_a_builds_answer_never_stands_in_for_the_live_sites(cli, serve):
    site = serve({"/": page("/a.html"), "/a.html": page("/gone")})
    write(cli, {"index.html": links("a.html"), "a.html": ""})
    cli("audit", site.url, "--source", "public")
    assert "/gone" in cli("audit", site.url, "--revisit", "none", status=4).stdout
