"""A site for checking any crawler. Its pages come into being as they are linked, and it counts visits."""

import socket
import threading
from collections import Counter
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from webcrawl.analysis.wording import counted

DEAD_END = "/deadend"
_EXAMPLES = 10


class GrowingSite:
    def __init__(self) -> None:
        self.visits = {"/": 0}  # every page that exists
        self.too_early: Counter[str] = Counter()
        self._lock = threading.Lock()

    def visit(self, target: str) -> list[str] | None:
        """The hrefs on that page, or None if there is no such page."""
        if target == "/robots.txt":
            return None
        with self._lock:
            if target not in self.visits:
                self.too_early[target] += 1
                return None
            self.visits[target] += 1
            children = [] if target == DEAD_END else [target + letter for letter in "abc"]
            for path in (*children, DEAD_END):
                self.visits.setdefault(path, 0)
        return [*(child + part for child in children for part in ("", "#fragment")), "/", DEAD_END]

    def report(self) -> str:
        with self._lock:
            counts = list(self.visits.values())
            repeated = {path: count for path, count in self.visits.items() if count > 1}
            early = list(self.too_early)
        lines = [
            f"{counted(counts.count(1), 'page')} visited exactly once",
            f"{counted(counts.count(0), 'page')} not visited at all",
            f"{counted(len(repeated), 'page')} visited many times",
            *(f"  {path}: {count} times" for path, count in sorted(repeated.items())),
            f"{counted(len(early), 'page')} visited before being created",
            # These are the client's own bytes, so they must not reach a terminal raw.
            *(f"  {path.encode('unicode_escape').decode()}" for path in early[:_EXAMPLES]),
        ]
        if len(early) > _EXAMPLES:
            lines.append(f"  and {len(early) - _EXAMPLES} more")
        return "\n".join(lines)


class SiteServer(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, address: str, port: int) -> None:
        # IPv4 where the name has both, since every client tries that.
        self.address_family = min(
            info[0] for info in socket.getaddrinfo(address, port, type=socket.SOCK_STREAM)
        )
        super().__init__((address, port), _Handler)
        host = f"[{address}]" if ":" in address else address
        self.url = f"http://{host}:{self.server_address[1]}/"
        self.site = GrowingSite()
        self.contacted = threading.Event()
        self.stopping = threading.Event()

    def serve(self, lifetime: float) -> None:
        """Until told to stop, or for `lifetime` seconds from the first request unless that is 0."""
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        try:
            self.contacted.wait()
            self.stopping.wait(min(lifetime, threading.TIMEOUT_MAX) or None)
        finally:
            self.stopping.set()
            self.shutdown()
            self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: SiteServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # crawlers hang up
            super().handle()

    def do_GET(self) -> None:
        if self.server.stopping.is_set():
            self.close_connection = True
            return
        self.server.contacted.set()
        target = self.requestline.split()[1]  # `path` would hide a doubled leading slash
        if target.endswith(("shutdown", "shutdown/")):
            try:
                self._answer(HTTPStatus.OK, "Shutting down.")
            finally:
                self.server.stopping.set()
        elif (hrefs := self.server.site.visit(target)) is None:
            self._answer(HTTPStatus.NOT_FOUND, "No such page.")
        else:
            links = "\n".join(f'<p><a href="{href}">{href}</a></p>' for href in hrefs)
            self._answer(HTTPStatus.OK, links, title=f"Page {target}")

    do_HEAD = do_GET

    def _answer(self, status: HTTPStatus, content: str, title: str = "Test site") -> None:
        body = (
            f"<!DOCTYPE html>\n<html><head><title>{title}</title></head><body>\n{content}\n</body></html>\n"
        )
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        """The report is the only output."""
