import re
import signal
import threading
import time
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import pytest

from tests.support.cli import wait_until
from tests.support.crawled import assert_plain_failure
from webcrawl.testsite import GrowingSite

PERFECT = [
    "41 pages visited exactly once",
    "81 pages not visited at all",
    "0 pages visited many times",
    "0 pages visited before being created",
]


def start_server(cli, timeout=0):
    process = cli.start("testserver", "localhost", 0, timeout)
    wait_until(lambda: process.paths[1].read_text().endswith("\n"))
    return process, re.search(r"http://\S+", process.paths[1].read_text())[0]


def get(url, target):
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=30)) as connection:
        connection.request("GET", target)
        response = connection.getresponse()
        return response.status, re.findall(r'href="(.*?)"', response.read().decode())


@pytest.mark.parametrize(("slash", "shutdown"), [("/", "/shutdown"), ("", "/a/shutdown/")])
def test_the_default_crawl_visits_41_pages_once_and_leaves_81(cli, other_cli, slash, shutdown):
    server, url = start_server(other_cli)
    cli.crawl(url.rstrip("/") + slash)
    get(url, shutdown)
    assert other_cli.finish(server).stdout.splitlines() == PERFECT


def test_the_same_holds_for_bare_links_served_one_request_at_a_time(cli):
    site = GrowingSite()

    class Bare(BaseHTTPRequestHandler):
        def do_GET(self):
            hrefs = site.visit(self.path)
            self.send_response(200 if hrefs else 404)
            self.end_headers()
            self.wfile.write("".join(f'<a href="{href}">{href}</a><br>' for href in hrefs or ()).encode())

    with HTTPServer(("127.0.0.1", 0), Bare) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            cli.crawl(f"http://localhost:{server.server_port}")
        finally:
            server.shutdown()
    assert site.report().splitlines() == PERFECT


def test_pages_come_into_being_as_they_are_linked_and_ctrl_c_reports_every_kind_of_visit(cli):
    server, url = start_server(cli)
    assert get(url, "/a") == (404, [])
    assert get(url, "/robots.txt") == (404, [])
    assert get(url, "/")[0] == get(url, "/")[0] == 200
    children = [f"/a{letter}{part}" for letter in "abc" for part in ("", "#fragment")]
    assert get(url, "/a") == (200, [*children, "/", "/deadend"])
    assert get(url, "/deadend") == (200, ["/", "/deadend"])
    assert get(url, "/deadenda") == (404, [])

    server.send_signal(signal.SIGINT)
    assert cli.finish(server).stdout.splitlines() == [
        "2 pages visited exactly once",
        "5 pages not visited at all",
        "1 page visited many times",
        "  /: 2 times",
        "2 pages visited before being created",
        "  /a",
        "  /deadenda",
    ]


def test_the_timeout_counts_from_the_first_contact(cli):
    server, url = start_server(cli, timeout=0.3)
    time.sleep(0.5)
    contact = time.monotonic()
    assert get(url, "/")[0] == 200
    assert "1 page visited exactly once" in cli.finish(server).stdout
    assert time.monotonic() - contact >= 0.3


def test_a_port_in_use_is_a_one_line_error(cli, serve):
    port = serve({}).port
    done = cli("testserver", "127.0.0.1", port, status=1)
    assert done.stderr.count("\n") == 1
    assert f"port {port} is in use" in done.stderr


def test_a_port_that_is_no_number_is_wrong_usage(cli):
    assert_plain_failure(cli("testserver", "localhost", "eighty", status=2), "PORT", "65535")
