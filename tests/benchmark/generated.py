"""A generated site, served by aiohttp in a process of its own. As a proxy, it stands for any host."""

import asyncio
import json
import multiprocessing
import random
import socket
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from http.client import HTTPConnection

import uvloop
from aiohttp import web

_TEXT = "<p>" + "A generated page has some words too. " * 40
WORDS = [
    "".join(random.Random(n).choices("eeeettaaooiinnsshhrrdlcumwfgypbvk", k=3 + n % 8)) for n in range(5000)
]


@dataclass(frozen=True, kw_only=True)
class Shape:
    """A tree of pages /p/0, /p/1 ... on each host, with more links back to earlier pages."""

    size: int = 10**9
    children: int = 6
    back_links: int = 10
    delay: float = 0
    hanging_host: str = ""
    slow_host: str = ""  # its robots.txt asks for `crawl_delay`
    crawl_delay: int = 30
    menu: int = 0  # links that every page has
    has_slugs: bool = False  # URLs and link texts of a few words, as a real site's are
    dead_links: int = 0  # of every page, to the same missing pages
    pictures: int = 0  # of each page, its own
    web: int = 0  # so many hosts link to each other, mostly within groups of 500
    page_size: int = 0  # bytes of text, if more than a paragraph

    def targets(self, number):
        first = number * self.children + 1
        # Scattered targets are harder on the store than neighbours would be.
        earlier = random.Random(number).sample(range(number), min(number, self.back_links))
        return [*range(self.menu), *range(first, min(first + self.children, self.size)), *earlier]

    def page(self, number, edition, host=""):
        """In each new edition, one page in a hundred is edited."""
        name, anchor = (_name, _slug_anchor) if self.has_slugs else (_numbered, _plain_anchor)
        text = _TEXT * max(self.page_size // len(_TEXT), 1) + f"Edition {edition}." * (number % 100 == 0)
        links = "".join(map(anchor, self.targets(number)))
        links += "".join(f'<li><a href="/gone/{n}">Gone {n}</a>' for n in range(self.dead_links))
        links += "".join(f'<img alt="" src="/files/{number}-{n}.png">' for n in range(self.pictures))
        if self.web:
            links += "".join(
                f'<li><a href="http://host{n}.test/p/0">A friend</a>' for n in self._friends(host, number)
            )
        # Pages that differ only in numbers read as an outage's notice does, and some would be asked for again.
        word = WORDS[number % len(WORDS)]
        return f"<!DOCTYPE html><title>{name(number)}</title><p>{number} {word}{text}<ul>{links}</ul>"

    def _friends(self, host, number):
        chance, own = random.Random(f"{host} {number}"), int(host.removeprefix("host").partition(".")[0])
        near = (own - own % 500 + int(500 * chance.random() ** 3) for _ in range(2))
        return [n % self.web for n in near] + [chance.randrange(self.web)] * (chance.random() < 0.2)


def _numbered(number):
    return f"Page {number}"


def _plain_anchor(number):
    return f'<li><a href="/p/{number}">Page {number}</a>'


@cache
def _name(number):
    return " ".join(random.Random(number).choices(WORDS, k=3))


def slug_path(number):
    return f"/p/{number}/{_name(number).replace(' ', '-')}" if number else "/p/0"


@cache
def _slug_anchor(number):
    return f'<li><a href="{slug_path(number)}">{_name(number).capitalize()}</a>'


@dataclass(frozen=True)
class Hit:
    host: str
    target: str
    time: float  # as time.monotonic()


class Generated:
    def __init__(self, port):
        self.port = port
        self.origin = f"http://127.0.0.1:{port}"
        self.start_url = self.origin + "/p/0"

    def take_log(self):
        """The requests since the last call. It also begins a new edition of the pages."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET", "/log")
            return [Hit(*hit) for hit in json.load(connection.getresponse())]

    def take_pages(self):
        return [hit for hit in self.take_log() if hit.target != "/robots.txt"]


def write_starts(folder, count):
    """A start file of hosts that only the proxy can reach, and their names."""
    names = [f"host{number}.test" for number in range(count)]
    (folder / "starts.txt").write_text("".join(f"http://{name}/p/0\n" for name in names))
    return names


@contextmanager
def serve_generated(shape):
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        process = multiprocessing.get_context("fork").Process(
            target=_run, args=(shape, listener), daemon=True
        )
        process.start()
        try:
            site = Generated(listener.getsockname()[1])
            site.take_log()  # returns once the server is up
            yield site
        finally:
            process.kill()
            process.join()


def _run(shape, listener):
    log, edition = [], 0

    async def answer(request):
        nonlocal edition
        if request.path == "/log":
            response = web.json_response(log)
            log.clear()
            edition += 1
            return response
        log.append((request.host, request.path, time.monotonic()))
        if shape.delay:
            await asyncio.sleep(shape.delay)
        if request.path == "/robots.txt":
            slow = f"Crawl-delay: {shape.crawl_delay}\n" if request.host == shape.slow_host else ""
            return web.Response(text=f"User-agent: *\nDisallow:\n{slow}")
        if request.path.startswith("/files/"):
            return web.Response(body=bytes(2000), content_type="image/png")
        if not request.path.startswith("/p/"):
            return web.Response(status=404)
        if request.host == shape.hanging_host:
            await asyncio.Event().wait()
        return web.Response(
            text=shape.page(int(request.path.split("/")[2]), edition, request.host), content_type="text/html"
        )

    async def serve():
        server = await asyncio.get_running_loop().create_server(
            web.Server(answer, access_log=None), sock=listener, backlog=1024
        )
        await server.serve_forever()

    uvloop.run(serve())
