"""A page that goes to a reader and back is the page that the crawl would have read itself."""

import asyncio
from dataclasses import replace

import pytest
from scrapy.http import HtmlResponse, Response, TextResponse, XmlResponse

from tests.support.cli import wait_until
from webcrawl.extract.links import PageLinkExtractor
from webcrawl.extract.pages import read
from webcrawl.extract.reader import Job, Reader
from webcrawl.extract.reading import Reading, Role

URL = "http://a.test/2024/05/x?y=1"
HTML = "<title>Grüße</title><p>Grüße <a href='b#c'>one</a> <a href='b#d'>two</a><img src=i.png>".encode()
RESPONSES = [
    (HtmlResponse, "text/html; charset=utf-8", HTML),
    (HtmlResponse, "text/plain; charset=utf-8", HTML),
    (XmlResponse, "application/xhtml+xml", HTML),
    (XmlResponse, "image/svg+xml", b"<svg><a href='b'>one</a></svg>"),
    (TextResponse, "text/css; charset=latin-1", b"a { background: url(\xe4.png) }"),
    (Response, "image/png", b"\x89PNG"),
]
EVERYTHING = Reading(assets=True, fragments=True, text=True, documents=True, context=True)


@pytest.mark.parametrize("reading", [EVERYTHING, replace(EVERYTHING, fields=(("p", "p::text"),))])
def test_a_reader_gives_the_same_page(reading):
    responses = [kind(URL, body=body, headers={"Content-Type": given}) for kind, given, body in RESPONSES]
    reader = Reader(reading, PageLinkExtractor())
    wait_until(lambda: reader.is_ready)
    pages, _ = asyncio.run(reader.read([Job.of(response, URL, Role.PAGE, reading) for response in responses]))
    reader.stop()
    assert pages == [read(response, URL, reading) for response in responses]


def test_a_refresh_header_in_utf_8_forwards_to_where_its_edge_leads():
    headers = {"Content-Type": "text/html", "Refresh": "0; url=/grüße".encode()}
    page = read(HtmlResponse(URL, body=b"<p>Moved", headers=headers), URL, Reading())
    assert page.forwards_to == page.links[0].url == "http://a.test/gr%C3%BC%C3%9Fe"


def test_a_reader_can_be_stopped_before_it_has_started():
    reader = Reader(Reading(), PageLinkExtractor())
    reader.stop()
    assert not reader.is_ready
