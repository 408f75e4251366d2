"""A page that goes to a reader and back is the page that the crawl would have read itself."""

import socket
from dataclasses import replace

import pytest
from scrapy.http import HtmlResponse, Response, TextResponse, XmlResponse

from webcrawl.extract import reader
from webcrawl.extract.pages import read
from webcrawl.extract.reading import Reading, Role
from webcrawl.extract.ring import Ring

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


@pytest.mark.parametrize("ring_size", [1, 1000], ids=["by socket", "by ring"])
@pytest.mark.parametrize("reading", [EVERYTHING, replace(EVERYTHING, fields=(("p", "p::text"),))])
@pytest.mark.parametrize(("kind", "content_type", "body"), RESPONSES)
def test_a_reader_gives_the_same_page(kind, content_type, body, reading, ring_size):
    response, ring = kind(URL, body=body, headers={"Content-Type": content_type}), Ring(ring_size)
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(b"".join(reader.message(reader.job(response, URL, Role.PAGE, reading), body, ring)))
        pid = reader.fork(theirs, ring, reading)
        [(page, _)] = reader.take_answers(bytearray(ours.recv(1 << 20)))
        reader.end(pid)
    assert page == read(response, URL, reading)
