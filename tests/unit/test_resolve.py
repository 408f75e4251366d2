from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawl.urls.resolve import Base, from_address_bar, resolve

BASE = "http://example.com/a/b?q=1"


@pytest.mark.parametrize(
    ("href", "url"),
    [
        ("c", "http://example.com/a/c"),
        ("?x", "http://example.com/a/b?x"),
        ("../../../c", "http://example.com/c"),
        ("%2e%2E/c", "http://example.com/c"),
        ("\\c\\d", "http://example.com/c/d"),
        ("///other.test", "http://other.test/"),
        ("http:c", "http://example.com/a/c"),
        ("https:c", "https://c/"),
        (" \t/c\n d ", "http://example.com/c%20d"),
        ("HTTP://EXAMPLE.com:80", "http://example.com/"),
        ("//0x7f.1/", "http://127.0.0.1/"),
        ("//[0:0::1]:81", "http://[::1]:81/"),
        ("//faß.example/", "http://xn--fa-hia.example/"),
        ("/?a[]={b}|'", "http://example.com/?a[]={b}|%27"),
        ("//a b/", None),
        ("//example.com:99999", None),
        ("mailto:a@example.com", None),
        ("file:///etc/passwd", None),
    ],
)
def test_links_resolve_as_in_a_browser(href, url):
    assert resolve(href, BASE) == url


def test_only_the_query_uses_the_pages_charset():
    assert resolve("/é?é€#é", BASE, "ISO-8859-2") == "http://example.com/%C3%A9?%E9%26%238364%3B#%C3%A9"


@given(
    st.lists(st.sampled_from([*"/\\?#:.a \t@", "http:", "..", "%2e"]), min_size=1, max_size=6).map("".join)
)
def test_sharing_results_within_a_folder_changes_none(href):
    for base in (BASE, "http://example.com/a/other", BASE):
        assert Base(base, "UTF-8").resolve(href) == resolve(href, base)


@pytest.mark.parametrize("base", [BASE, "https://u:p@example.com:8443/", "http://example.com"])
def test_the_shortcut_for_plain_links_gives_what_the_url_parser_gives(base):
    starts = ["", "/", "//", "../", "../../", "./", "http://", "https://a.", "https://xn--a.b", "http://a.0x"]
    parts = ["", "a", "B", "1", ".", "..", "/", "-", "_", "?", "%2e", "@", ":80", "'"]
    for href in map("".join, product(starts, parts, parts, parts)):
        assert Base(base, "UTF-8").resolve(href) == resolve(href, base), href


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.com", "https://example.com/"),
        (" HTTP://Example.com ", "http://example.com/"),
        ("example.com:8443/a", "https://example.com:8443/a"),
        ("localhost:8000", "http://localhost:8000/"),
        ("127.0.0.2", "http://127.0.0.2/"),
        ("[::1]:8000", "http://[::1]:8000/"),
        ("bücher.example", "https://xn--bcher-kva.example/"),
        ("ada:pw@example.com", "https://ada:pw@example.com/"),
    ],
)
def test_addresses_are_read_as_an_address_bar_reads_them(typed, url):
    assert from_address_bar(typed).href == url


@pytest.mark.parametrize(
    "typed", ["ftp://example.com/", "file:///tmp/a.html", "/tmp/a.html", "two words", "http://"]
)
def test_what_is_no_web_address_is_refused(typed):
    with pytest.raises(ValueError, match=r"http and https|not a web address"):
        from_address_bar(typed)
