"""Only a whole answer is read, and what a browser accepts is whole."""

import gzip
import random
import socket
import struct
import threading
import time

import brotli
import pytest
import zstandard

from tests.support.site import Reply, page, plain

CHUNKED = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked\r\n\r\n"


@pytest.mark.parametrize(
    ("coding", "compress"), [("gzip", gzip.compress), ("br", brotli.compress), ("zstd", zstandard.compress)]
)
def test_a_compressed_stream_with_no_end_is_no_page_and_no_304_keeps_it(cli, serve, coding, compress):
    whole = compress(b"<p>" + random.Random(0).randbytes(150_000).hex().encode() + b"<a href=/last>x</a>")
    headers = {"Content-Type": "text/html", "Content-Encoding": coding, "ETag": '"1"'}
    reply = Reply(whole[: len(whole) * 3 // 4], headers=headers)

    def answer(hit):
        return Reply(status=304) if hit.headers["If-None-Match"] else reply

    site = serve({"/": page("/big"), "/big": answer, "/last": page()})
    cli.crawl(site.url)
    assert cli.outcomes(site)["/big"] == "network_error"
    reply.body = whole
    cli.crawl(site.url)
    assert cli.outcomes(site) == {"/": "ok", "/big": "ok", "/last": "ok"}


def test_a_body_that_a_reset_ends_is_no_page(cli, serve):
    def reset_each(listener):
        while True:
            try:
                connection = listener.accept()[0]
            except OSError:
                return
            with connection:
                is_robots = b"robots" in connection.recv(9999)
                connection.sendall(
                    b"HTTP/1.1 %d OK\r\nContent-Type: text/html\r\n\r\n<p>Half" % (200 + 204 * is_robots)
                )
                time.sleep(0.1)
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=reset_each, args=(listener,), daemon=True).start()
        done = cli.crawl(f"http://127.0.0.1:{listener.getsockname()[1]}/", status=1)
    assert "cut short" in done.stderr


@pytest.mark.parametrize(
    "body",
    [
        b"10\r\n<a href=/b>x</a>\r\n0\r\n\r\n<!-- cached -->\n",
        b"9;a=b\n<a href=/\n7 \nb>x</a>\n0\nLate: 1\n\n",
    ],
    ids=["stray output", "bare line feeds"],
)
def test_a_chunked_body_that_chromium_accepts_is_whole(cli, serve, body):
    site = serve({"/": page("/a"), "/a": Reply(raw=CHUNKED + body), "/b": page()})
    cli.crawl(site.url, RETRY_TIMES=0)
    assert cli.outcomes(site) == {"/": "ok", "/a": "ok", "/b": "ok"}


def test_a_text_file_that_was_cut_has_not_changed(cli, serve):
    site = serve({"/": page("/a.txt"), "/a.txt": plain("Hello")})
    cli.crawl(site.url)

    def slowly():
        yield b"Hello"
        time.sleep(1.5)

    site.routes["/a.txt"] = Reply(slowly(), headers={"Content-Type": "text/plain"})
    cli.crawl(site.url)
    assert "1 not compared" in cli("diff").stdout
