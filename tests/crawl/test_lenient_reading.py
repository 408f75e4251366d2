"""What a browser can open is not broken, and what nothing can read is never an empty page."""

import gzip
import zlib

import brotli
import pytest

from tests.support.crawled import Crawled
from tests.support.site import HTML, Reply, page, plain, redirect

pytestmark = pytest.mark.xdist_group("tolerance")
BODY = b'<a href="/target">link</a>'


def coded(coding, body):
    return Reply(body, headers=HTML | {"Content-Encoding": coding})


def framed(header):
    """The connection stays open, so only the header can say where the body ends."""
    return Reply(
        BODY,
        headers=HTML | {"Content-Length": header} if "," in header else HTML | {"Transfer-Encoding": header},
    )


READABLE = {
    "/stacked": coded("gzip, br", brotli.compress(gzip.compress(BODY))),
    "/twice": coded(["gzip", "gzip"], gzip.compress(gzip.compress(BODY))),
    "/trailing": coded("gzip", gzip.compress(BODY) + b"<!-- cached -->"),
    "/raw-deflate": coded("deflate", zlib.compress(BODY)[2:-4]),
    "/mislabelled": coded("utf-8", BODY),
    "/two-lengths": framed(f"{len(BODY)}, {len(BODY)}"),
    "/identity": framed("identity"),
}
UNREADABLE = {
    "/undeclared": coded("gzip", gzip.compress(gzip.compress(BODY))),
    "/unknown": coded("compress", zlib.compress(BODY) + b"\0"),
    "/half": coded("gzip", gzip.compress(bytes(range(32, 127)) * 9 + BODY)[:70]),
    "/not-brotli": coded("br", BODY),
}


@pytest.fixture(scope="module")
def other(serve_shared):
    challenge = "<title>Just a moment...</title>"
    return serve_shared(
        {
            "/999": Reply(status=999),
            "/200": Reply(challenge),
            "/404": Reply(status=404, headers={"cf-mitigated": "challenge"}),
        }
    )


@pytest.fixture(scope="module")
def crawled(new_cli, serve_shared, other):
    front = page(
        *READABLE, *UNREADABLE, "/cdn-cgi/l/email-protection#1a72", *(other.origin + p for p in other.routes)
    )
    front.headers["Set-Cookie"] = [
        "name=Jos\udce9; Expires=Thu, 01 Foo 99999 00:00:00 GMT",
        "old=1; Expires=Thu, 01-Jan-70 00:00:01 GMT",
    ]
    site = serve_shared(READABLE | UNREADABLE | {"/": front, "/target": page()})
    return Crawled(new_cli(), site, external="yes", COOKIES_ENABLED=True, DOWNLOAD_TIMEOUT=5)


@pytest.mark.parametrize("path", READABLE)
def test_it_is_read(crawled, path):
    assert crawled.targets_of(path) == {"/target"}


@pytest.mark.parametrize("path", UNREADABLE)
def test_it_is_an_error(crawled, path):
    assert crawled.outcome(path) == "network_error"


def test_a_cookie_goes_back_as_the_bytes_that_came(crawled):
    assert crawled.site.log[-1].headers["Cookie"] == "name=José"  # the server reads Latin-1


def test_a_hidden_mail_address_is_no_link_and_a_site_that_turns_robots_away_is_not_broken(crawled):
    assert not [url for url in crawled.pages if "cdn-cgi" in url]
    assert crawled.cli.summary["broken"] == len(UNREADABLE)
    assert "3 URLs could not be checked" in crawled.done.stderr


def test_what_robots_txt_names_is_a_sitemap_however_it_is_served(cli, serve):
    def urlset(*paths):
        entries = "".join(f"<url><loc>{site.origin}{path}</loc></url>" for path in paths)
        return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'

    site = serve(routes := {"/": page(), "/a": page(), "/b": page(), "/c": page()})
    routes["/robots.txt"] = plain(
        "".join(f"Sitemap: {site.origin}{path}\n" for path in ("/old.xml", "/z", "/empty"))
    )
    routes["/old.xml"] = redirect("/index.php?type=77")
    routes["/index.php?type=77"] = Reply(urlset("/a", "/x?1<2", "/b"))
    routes["/z"] = Reply(
        gzip.compress(urlset("/c").encode()) + b"\n", headers={"Content-Type": "application/gzip"}
    )
    routes["/empty"] = plain(urlset())
    cli.crawl(site.url, sitemap="auto")
    assert {"/a", "/b", "/c"} < set(site.targets)
    assert f"{site.origin}/empty was not read: it lists no URL" in cli("audit", status=None).stdout
