"""Schemes, certificates, open ports and credentials."""

from base64 import b64encode
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.certificates import certified
from tests.support.cli import crawl_args
from tests.support.crawled import Crawled, assert_says
from tests.support.gate import Gate
from tests.support.site import page, redirect


def test_a_local_file_is_never_read(cli, serve, tmp_path):
    local = tmp_path / "local.html"
    site = serve(
        {"/": page(local.as_uri(), "/leave", "data:text/html,x"), "/leave": redirect(local.as_uri())}
    )
    local.write_text(page(site.origin + "/from-the-file").body)
    crawled = Crawled(cli, site, scope="any")
    assert site.targets == ["/", "/leave"]
    assert set(crawled.links) == {("/", "/leave")}


def test_an_untrusted_certificate_is_refused_unless_the_user_says_otherwise(cli, serve):
    site = serve({"/": page()}, tls=certified(cli.folder, "self-signed"))
    assert_says(cli.crawl(site.url, status=1, RETRY_TIMES=0), "certificate")
    assert not site.log
    cli.crawl(site.url, DOWNLOAD_VERIFY_CERTIFICATES=False)
    assert site.targets == ["/"]


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="it reads Linux's /proc")
def test_no_port_is_opened(cli, serve):
    gate = Gate({}, 0)
    process = cli.start(*crawl_args(serve(gate).url))
    gate.wait(process)

    proc, opened = Path(f"/proc/{process.pid}"), set()
    for descriptor in (proc / "fd").iterdir():
        with suppress(FileNotFoundError):
            opened.add(str(descriptor.readlink()))
    rows = [line.split() for table in proc.glob("net/tcp*") for line in table.read_text().splitlines()[1:]]
    established = "01"
    assert {row[3] for row in rows if f"socket:[{row[9]}]" in opened} == {established}


def test_credentials_go_only_to_their_host_and_reach_no_log_feed_or_store(cli, serve):
    password = "correct-horse-battery"
    token = b64encode(f"ann:{password}".encode()).decode()
    other = serve(lambda hit: page())
    site = serve({"/": page("/next", "/leave", other.url), "/leave": redirect(other.origin + "/landed")})
    start = site.url.replace("://", f"://ann:{password}@")
    done = cli.crawl(start, "-O", "links.csv", scope="any", LOG_LEVEL="DEBUG")

    pages = [hit for hit in site.log if hit.target != "/robots.txt"]
    assert [hit.headers["Authorization"] for hit in pages] == [f"Basic {token}"] * 3
    assert sorted(other.targets) == ["/", "/landed"]
    written = [done.stdout, done.stderr, *(str(hit.headers) for hit in other.log)]
    written.append(str(cli.written()))
    assert [text[:200] for text in written if password in text or token in text] == []
