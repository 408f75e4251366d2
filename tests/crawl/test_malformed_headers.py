"""Responses that are not quite HTTP, and that a browser shows all the same."""

import asyncio
import gzip
import time

from tests.support.site import Reply, page
from webcrawl.transport.client import Client
from webcrawl.transport.guard import Guard

BODY = b"<a href=/found>x</a>"
LENGTH = b"Content-Length: %d\r\n" % len(BODY)
OK = b"HTTP/1.1 200 OK\r\nConnection: close\r\n"
CHUNKED = b"%x\r\n%s\r\n0\r\n\r\n" % (len(BODY), BODY)
ODD = {
    "/no-colon": OK + b"just words\r\n" + LENGTH + b"\r\n" + BODY,
    "/space-in-name": OK + b"X Y: 1\r\nContent-Type : text/html\r\n\r\n" + BODY,
    "/folded": OK + b"Content-Type:\r\n text/html\r\n\r\n" + BODY,
    "/bare-newlines": b"HTTP/1.0 200\nContent-Type: text/html\n\n" + BODY,
    "/blank-line-first": b"\r\n" + OK + b"\r\n" + BODY,
    "/controls": OK + b"X-A: a\0b\x01c\xff\r\n\r\n" + BODY,
    "/two-lengths": OK + LENGTH * 2 + b"\r\n" + BODY,
    "/two-types": OK + b"Content-Type: text/html\r\n" * 2 + b"\r\n" + BODY,
    "/bad-length": OK + b"Content-Length: many\r\n\r\n" + BODY,
    "/length-and-chunks": OK + b"Content-Length: 3\r\nTransfer-Encoding: chunked\r\n\r\n" + CHUNKED,
    "/more-than-its-length": OK + LENGTH + b"\r\n" + BODY + b"\nstray output",
    "/early-hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + OK + b"oops\r\n\r\n" + BODY,
    "/x-gzip": OK + b"Content-Encoding: x-gzip\r\n\r\n" + gzip.compress(BODY),
    "/type-with-space": OK + b"Content-Type: text/html charset=utf-8\r\n\r\n" + BODY,
    "/xhtml": OK + b"Content-Type: application/xhtml+xml\r\n\r\n<script src='a'/>&nbsp;" + BODY,
    "/many-headers": OK + b"X-A: b\r\n" * 300 + b"\r\n" + BODY,
}


def test_an_ill_formed_head_does_not_lose_the_page(cli, serve):
    routes = {path: Reply(raw=raw) for path, raw in ODD.items()} | {"/not-http": Reply(raw=b"SSH-2.0\r\n")}
    site = serve(routes | {"/": page(*routes), "/found": page()})
    cli.crawl(site.url)
    assert {source for source, target in cli.edges(site) if target == "/found"} == set(ODD)
    assert cli.summary["outcomes"]["network_error"] == 1


def test_a_head_that_comes_before_the_request_has_left_is_mended_and_timed():
    async def speak_first(reader, writer):
        writer.write(b"HTTP/1.1 200 OK\r\njust words\r\nContent-Length: 4\r\n\r\n")
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"\nabc")
        writer.close()

    async def fetch():
        client = Client(Guard(["127.0.0.1"], []).resolve, None, 0, None)
        connect = client._connector.connect

        async def connect_while_busy(*args, **kwargs):
            return await asyncio.sleep(0.1, await connect(*args, **kwargs))

        client._connector.connect = connect_while_busy
        async with await asyncio.start_server(speak_first, "127.0.0.1") as server, asyncio.timeout(30):
            began, port = time.monotonic(), server.sockets[0].getsockname()[1]
            answer = await client.send("GET", f"http://127.0.0.1:{port}/", {}, b"", "")
            assert (await answer.content.read(), answer.written > began) == (b"\nabc", True)
            client.release(answer)
            await client.close()

    asyncio.run(fetch())
