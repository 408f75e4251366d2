"""A web site on loopback, described by a dict or a function, that logs what it is asked."""

import hashlib
import select
import socket
import ssl
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

HTML = {"Content-Type": "text/html; charset=utf-8"}


@dataclass
class Reply:
    body: str | bytes | Iterable[bytes] = b""  # an iterable is streamed, and then the connection closes
    status: int = 200
    headers: dict = field(default_factory=lambda: dict(HTML))  # a list as a value repeats the header
    delay: float = 0
    raw: bytes | None = None  # sent in place of all the above; b"" just hangs up
    tunnel: int = 0  # the port on loopback that the connection is then joined to


@dataclass
class Hit:
    target: str
    host: str
    method: str
    headers: Message
    body: bytes
    time: float
    status: int = 0
    reused: bool = False  # whether its connection had carried a request before


def page(*hrefs, text="", title="A page", head="", **reply):
    links = "\n".join(f'<a href="{escape(href)}">link</a>' for href in hrefs)
    return Reply(
        f"<!DOCTYPE html><html><head><title>{title}</title>{head}</head><body>{text}\n{links}", **reply
    )


def redirect(location, status=302, **headers):
    return Reply(
        status=status, headers={"Location": location, **{k.replace("_", "-"): v for k, v in headers.items()}}
    )


def plain(text, status=200):
    return Reply(text, status, {"Content-Type": "text/plain"})


def with_etags(routes):
    def answer(hit):
        reply = routes.get(hit.target)
        if reply is None or reply.status != 200:
            return reply
        etag = f'"{hashlib.md5(repr(reply.body).encode()).hexdigest()}"'
        if hit.headers["If-None-Match"] == etag:
            return Reply(status=304, headers={"ETag": etag})
        return Reply(reply.body, headers=reply.headers | {"ETag": etag})

    return answer


class Site(ThreadingHTTPServer):
    """`routes` maps targets to a Reply or a function of the Hit, or is such a function. None is a 404.

    It also acts as a plain HTTP proxy that answers for every host: see `Hit.host`.
    """

    request_queue_size = 512

    def __init__(self, routes, *, address="127.0.0.1", port=0, tls: ssl.SSLContext | None = None):
        super().__init__((address, port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.routes = routes
        self.log: list[Hit] = []
        self.stopped = threading.Event()
        self.port = self.server_address[1]
        self.origin = f"{'https' if tls else 'http'}://{address}:{self.port}"
        self.url = self.origin + "/"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def targets(self):
        """What was requested, in order, robots.txt aside."""
        return [hit.target for hit in self.log if hit.target != "/robots.txt"]

    def stop(self):
        if not self.stopped.is_set():
            self.stopped.set()
            self.shutdown()
            self.server_close()

    def handle_error(self, request, client_address):
        with suppress(OSError):  # clients hang up
            raise


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    is_used = False

    def do_GET(self):
        site, now = self.server, time.monotonic()
        if site.stopped.is_set():
            self.close_connection = True
            return
        target = self.requestline.split()[1]
        if target.startswith("http://"):
            target = target.removeprefix(f"http://{urlsplit(target).netloc}")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hit = Hit(target, self.headers.get("Host", ""), self.command, self.headers, body, now)
        hit.reused, self.is_used = self.is_used, True
        site.log.append(hit)
        reply = site.routes if callable(site.routes) else site.routes.get(target)
        while callable(reply):
            reply = reply(hit)
        reply = reply or Reply("Not found", 404)
        hit.status = reply.status
        site.stopped.wait(reply.delay)
        self._send(reply)
        if reply.tunnel:
            self._tunnel(reply.tunnel)

    do_POST = do_HEAD = do_CONNECT = do_GET

    def _tunnel(self, port):
        with socket.create_connection(("127.0.0.1", port)) as far:
            ends = {far: self.connection, self.connection: far}
            while (ready := select.select(list(ends), [], [], 30)[0]) and (data := ready[0].recv(65536)):
                ends[ready[0]].sendall(data)

    def _send(self, reply):
        if reply.raw is not None:
            self.close_connection = True
            self.wfile.write(reply.raw)
            return
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        whole = isinstance(body, bytes)
        headers = {"Content-Length": len(body)} if whole else {"Connection": "close"}
        lines = [f"HTTP/1.1 {reply.status} Status"]
        for name, values in (headers | reply.headers).items():
            lines += [f"{name}: {value}" for value in (values if isinstance(values, list) else [values])]
        self.close_connection = not whole
        self.wfile.write(
            "\r\n".join([*lines, "", ""]).encode(errors="surrogateescape") + (body if whole else b"")
        )
        for chunk in () if whole else body:
            if self.server.stopped.is_set():
                return
            self.wfile.write(chunk)

    def log_message(self, *args):
        pass
