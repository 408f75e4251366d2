"""Servers that would exhaust a crawler's memory or patience."""

import resource
import struct
import time
import zlib
from itertools import repeat

import pytest

from tests.support.cli import crawl_args
from tests.support.crawled import Crawled
from tests.support.site import HTML, Reply, page, redirect

pytestmark = [
    pytest.mark.xdist_group("limits"),
    pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="it needs Linux's prlimit"),
]

MIB = 1 << 20
LONG_URL = "/" + "x" * 8000


def gzip_bomb(mebibytes):
    """After a full flush each block stands alone, so one can be compressed and then repeated."""
    spaces, packer, checksum = b" " * MIB, zlib.compressobj(9, wbits=-15), 0
    block = packer.compress(spaces) + packer.flush(zlib.Z_FULL_FLUSH)
    for _ in range(mebibytes):
        checksum = zlib.crc32(spaces, checksum)
    trailer = packer.flush() + struct.pack("<II", checksum, mebibytes * MIB)
    return b"\x1f\x8b\x08\0\0\0\0\0\0\xff" + block * mebibytes + trailer


class Download:
    """2 GiB that count how much of them was taken."""

    def __init__(self):
        self.mebibytes_sent = 0

    def __iter__(self):
        for chunk in repeat(bytes(MIB), 2048):
            self.mebibytes_sent += 1
            yield chunk


@pytest.fixture(scope="module")
def download():
    return Download()


@pytest.fixture(scope="module")
def pages(new_cli, serve_shared, download):
    routes = {
        "/endless": Reply(repeat(b"<p>more" * 10_000)),
        "/bomb": Reply(gzip_bomb(1024), headers=HTML | {"Content-Encoding": "gzip"}),
        "/film": Reply(download, headers={"Content-Type": "video/mp4", "Content-Length": 2048 * MIB}),
        "/nested": page("/under-nesting", text="<div>" * 50_000),
        "/many-links": page(*(f"/target/{number}" for number in range(200_000))),
        "/big-but-real": page("/after-10-mib", text="<p>" + "word " * (2 * MIB)),
    }
    routes["/"] = page(*routes, LONG_URL, "/hop/0")
    routes |= {f"/hop/{number}": redirect(f"/hop/{number + 1}") for number in range(100)}
    routes |= {"/under-nesting": page(), "/after-10-mib": page()}
    cli, site = new_cli(), serve_shared(routes)
    process = cli.start(*crawl_args(site.url, "-O", "out.jsonl"))
    resource.prlimit(process.pid, resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))
    assert "Traceback" not in cli.finish(process).stderr
    return cli.pages(site)


@pytest.mark.parametrize(
    "path", ["/endless", "/bomb", "/many-links", pytest.param(LONG_URL, id="a URL of 8,000 characters")]
)
def test_what_passes_a_limit_is_recorded_as_too_large_with_the_reason(pages, path):
    assert pages[path]["outcome"] == "too_large"
    assert pages[path]["detail"]


def test_a_large_file_is_asked_for_its_status_and_type_and_not_downloaded(pages, download):
    assert (pages["/film"]["status"], pages["/film"]["content_type"]) == (200, "video/mp4")
    assert download.mebibytes_sent < 100  # socket buffers take a few


def test_deep_and_big_pages_within_the_limits_keep_their_links(pages):
    assert pages["/under-nesting"]["outcome"] == pages["/after-10-mib"]["outcome"] == "ok"


def test_a_chain_of_redirects_is_cut_after_20_hops(pages):
    hops = [pages[f"/hop/{number}"] for number in range(22)]
    assert [row["outcome"] for row in hops] == ["redirect"] * 21 + ["trap"]
    assert hops[-1]["detail"] == "redirect_chain"


def test_the_timeout_covers_a_whole_response_and_the_limits_can_be_changed(cli, serve):
    def drip():
        while True:
            time.sleep(0.1)
            yield b"<p>drop"

    routes = {
        "/drip": lambda hit: Reply(drip()),
        "/heavy": page(text="x" * 6000),
        "/linky": page(*(f"/{number}" for number in range(6))),
        "/fine": page(),
    }
    site = serve(routes | {"/": page(*routes)})
    crawled = Crawled(cli, site, DOWNLOAD_TIMEOUT=2, RETRY_TIMES=0, DOWNLOAD_MAXSIZE=5000, max_page_links=5)
    assert list(map(crawled.outcome, routes)) == ["network_error", "too_large", "too_large", "ok"]


def test_a_bracket_in_a_script_is_no_tag(cli, serve):
    site = serve({"/": page("/a", head="<script>a='" + "<b>x</b>" * 800_000 + "'</script>"), "/a": page()})
    cli.crawl(site.url)
    assert cli.outcomes(site) == {"/": "ok", "/a": "ok"}
