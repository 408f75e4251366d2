import gzip
import shutil
import subprocess
from io import BytesIO
from secrets import token_hex

import pytest
from warcio import StatusAndHeaders, WARCWriter

from tests.archive.test_writing import HEAD, ZIPPED
from tests.support.cli import Cli
from tests.support.crawled import assert_plain_failure
from tests.support.site import HTML, Reply, page, plain, redirect, with_etags

pytestmark = pytest.mark.xdist_group("warc-source")

CHUNKS = b"Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n8\r\n<a href=\r\n6\r\n/deep>\r\n0\r\n\r\n"
COMMON = {
    "/robots.txt": plain("User-agent: *\nDisallow: /private"),
    "/": page("/a", "/moved", "/gone", "/chunked", "/private", head="<link rel=stylesheet href=/site.css>"),
    "/a": page("/", "/q?b=1&a=2"),
    "/q?b=1&a=2": page("/a"),
    "/moved": redirect("/café", 301),
    "/caf%C3%A9": page("/"),
    "/deep": page(),
    "/site.css": Reply("a { color: red }", headers={"Content-Type": "text/css"}),
}


def routes(more):
    tagged = with_etags(COMMON | more)
    return lambda hit: Reply(raw=HEAD + CHUNKS) if hit.target == "/chunked" else tagged


def graph(cli):
    pages = {url: (row["outcome"], row["status"], row["title"]) for url, row in cli.pages().items()}
    return cli.export("links"), pages


def test_a_crawl_of_our_archive_gives_the_graph_of_the_last_live_run(cli, other_cli, serve):
    more = {"/deep": page("/old"), "/zipped": Reply(ZIPPED, headers=HTML | {"Content-Encoding": "gzip"})}
    site = serve(routes(more))
    cli.crawl(site.url, warc="yes")
    site.routes = routes(more | {"/deep": page("/zipped", "/large"), "/large": page(text="x" * 5000)})
    cli.crawl(site.url, warc="yes", DEPTH_LIMIT=0, DOWNLOAD_MAXSIZE=4000)
    assert 304 in [hit.status for hit in site.log]
    site.log.clear()
    other_cli.crawl(site.url, source=cli.crawl_folder, assets="yes", DEPTH_LIMIT=0, DOWNLOAD_MAXSIZE=4000)
    assert not site.log
    assert ("/zipped", "/behind-gzip") in other_cli.edges(site)
    assert graph(other_cli) == graph(cli)


@pytest.mark.skipif(not shutil.which("wget"), reason="install wget")
def test_a_crawl_of_wgets_archive_gives_the_live_graph(cli, other_cli, serve):
    site = serve(routes({}))
    subprocess.run(["wget", "-qr", "--warc-file=site", site.url], cwd=cli.folder, env=cli.env, check=False)
    other_cli.crawl(site.url)
    site.stop()
    cli.crawl(site.url, source="site.warc.gz")
    assert cli.edges() == other_cli.edges()
    assert cli.summary["outcomes"] == other_cli.summary["outcomes"]


def record(path, body=b"", status="200 OK", kind="response", day=1, headers=(), **fields):
    writer = WARCWriter(buffer := BytesIO(), gzip=False)
    url = path if "//" in path else f"http://site.test{path}"
    head = StatusAndHeaders(status, [*HTML.items(), *headers], "HTTP/1.1", is_http_request=kind == "request")
    fields = {f"WARC-{name.replace('_', '-')}": value for name, value in fields.items()}
    fields["WARC-Date"] = f"2020-01-0{day}T00:00:00Z"
    made = writer.create_warc_record(url, kind, BytesIO(body), len(body), "", fields, http_headers=head)
    writer.write_record(made)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    """The pages of a crawl of another crawler's files, in which each page is a case."""
    cli = Cli(tmp_path_factory.mktemp("foreign") / "work")
    paths = ("/absent", "/newer", "/copy", "/orphan", "/posted", "/part", "/busy", "/torn", "/list?a=1&b=2")
    first = [
        record("/robots.txt", b"User-agent: *\nCrawl-delay: 100"),
        record("/", page(*paths, "http://other.test/", "http://absent.test/").body.encode()),
        record("/newer", b"<title>new</title>", day=3),
        record("/original", b"<title>shared</title>", Payload_Digest="sha1:A"),
        record("/posted", b"<title>got</title>"),
        record("/posted", b"<title>posted</title>", day=2, Record_ID="<urn:posted>"),
        record("/posted", status="POST /posted HTTP/1.1", kind="request", Concurrent_To="<urn:posted>"),
        record("/part", b"<title>half", Truncated="length"),
        record("/busy", status="429 Busy", headers=[("Retry-After", "3600")]),
        record("/list?b=2&a=1&utm_source=x", b"<title>list</title>"),
        record("http://other.test/", status="404 Gone"),
    ]
    second = [
        record("/newer", b"<title>old</title>", day=2),
        record("/copy", kind="revisit", Payload_Digest="sha1:A"),
        record("/orphan", kind="revisit", Payload_Digest="sha1:B"),
        record("/torn", b"<title>torn</title>" * 10)[:-50],
    ]
    (cli.folder / "files").mkdir()
    (cli.folder / "files/1.warc.gz").write_bytes(b"".join(map(gzip.compress, first)))
    (cli.folder / "files/2.warc").write_bytes(b"".join(second))
    # A request that missed the archive would go to this closed port.
    cli.crawl("http://site.test/", source="files", external="yes", env={"http_proxy": "http://127.0.0.1:1"})
    return {url.removeprefix("http://site.test"): row for url, row in cli.pages().items()}


@pytest.mark.parametrize(
    ("path", "outcome", "says"),
    [
        ("/absent", "excluded", "not in the archive"),
        ("http://absent.test/", "excluded", "not in the archive"),
        ("/orphan", "excluded", "not in the archive"),
        ("/torn", "excluded", "not in the archive"),
        ("/part", "excluded", "the archive has only a part of it"),
        ("/newer", "ok", "new"),
        ("/copy", "ok", "shared"),
        ("/posted", "ok", "got"),
        ("/list?a=1&b=2", "ok", "list"),
        ("/busy", "http_error", "Too Many Requests"),
        ("http://other.test/", "http_error", "Not Found"),
    ],
)
def test_what_another_crawlers_records_answer(foreign, path, outcome, says):
    row = foreign[path]
    assert (row["outcome"], row["title"] or row["detail"]) == (outcome, says)


@pytest.mark.parametrize(
    ("content", "says"),
    [(None, "cannot read"), (b"", "no HTTP response"), (gzip.compress(record("/") * 2), "gunzip")],
    ids=["missing", "empty", "compressed as a whole"],
)
def test_a_file_that_cannot_be_used_is_refused(cli, content, says):
    if content is not None:
        (cli.folder / "site.warc.gz").write_bytes(content)
    assert_plain_failure(cli.crawl("http://site.test/", source="site.warc.gz", status=2), says)
    assert not list(cli.folder.glob("crawls/*"))


def test_a_redirect_keeps_its_target_and_a_file_that_is_cut_off_is_named(cli, other_cli, serve):
    site = serve(
        {"/": redirect("/staging/"), "/staging/": page("/long"), "/long": page(text=token_hex(9000))}
    )
    cli.crawl(site.url, warc="yes", request_headers="X-Env: staging")
    (whole,) = (cli.crawl_folder / "warc").iterdir()
    (other_cli.folder / "cut.warc.gz").write_bytes(whole.read_bytes()[:-4000])
    assert "is damaged" in other_cli.crawl(site.url, source="cut.warc.gz").stderr
    assert other_cli.summary["outcomes"] == {"excluded": 1, "ok": 1, "redirect": 1}
