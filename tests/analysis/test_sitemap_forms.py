import gzip

import pytest

from webcrawl.analysis.exports.sitemap import as_uri
from webcrawl.extract.sitemaps import MAX_BYTES, MAX_URLS, read_sitemap
from webcrawl.items import Page

SITE = "https://example.com"


def urlset(*locations):
    entries = "".join(f"<url><loc>{location}</loc></url>" for location in locations)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def read(body):
    page = Page(f"{SITE}/sitemap.xml")
    read_sitemap(page, body.encode() if isinstance(body, str) else body)
    return page


FORMS = {
    "gzip": (gzip.compress(urlset(f"{SITE}/a").encode()), ["/a"]),
    "text": (f"\ufeff{SITE}/a\r\n\r\n{SITE}/b \r\n", ["/a", "/b"]),
    "empty": ("", []),
    "utf-16": (f'<?xml version="1.0" encoding="UTF-16"?>\n{urlset(f"{SITE}/a")}'.encode("utf-16"), ["/a"]),
    "bare ampersand": (urlset(f"{SITE}/?a=1&b=2", f"{SITE}/?c=1&amp;d=2"), ["/?a=1&b=2", "/?c=1&d=2"]),
    "cdata": (urlset(f"\n<![CDATA[{SITE}/?a=1&b=2]]>\n"), ["/?a=1&b=2"]),
    "comment": (urlset(f"<!-- new -->{SITE}/a"), ["/a"]),
    "cut off": (urlset(f"{SITE}/a", f"{SITE}/halfway").partition("way")[0], ["/a"]),
    "rss": (
        f"<rss><channel><image><url>{SITE}/i</url></image><item><link>{SITE}/a</link></item></channel></rss>",
        ["/a"],
    ),
    "atom": (
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry>'
        f'<link rel="edit" href="{SITE}/edit"/><link href="{SITE}/a"/></entry></feed>',
        ["/a"],
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_urls_as_written(form):
    body, paths = FORMS[form]
    page = read(body)
    assert page.outcome == "ok"
    assert [(link.kind, link.url) for link in page.links] == [("listed", SITE + path) for path in paths]


def test_an_index_names_sitemaps():
    page = read(f"<sitemapindex><sitemap><loc>{SITE}/1.xml</loc></sitemap></sitemapindex>")
    assert [(link.kind, link.url) for link in page.links] == [("sitemap", f"{SITE}/1.xml")]


@pytest.mark.parametrize("body", ["Not found", "<!DOCTYPE html><html><p>Sorry", "<", b"\x1f\x8bjunk"])
def test_what_is_no_sitemap_does_not_pass_for_an_empty_one(body):
    assert read(body).detail == "not a sitemap"


def test_the_protocols_limits_hold():
    assert read(f"{SITE}/\n" * (MAX_URLS + 1)).outcome == "too_large"
    assert read(gzip.compress(b" " * (MAX_BYTES + 1), 1)).outcome == "too_large"


def test_an_exported_url_is_a_valid_uri():
    assert as_uri("http://[::1]:81/a%20b?c[]=1|2&d=5%") == "http://[::1]:81/a%20b?c%5B%5D=1%7C2&d=5%25"
