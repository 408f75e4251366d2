"""A process that reads pages for a crawl."""

import asyncio
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any, NamedTuple

import msgspec

from webcrawl import system
from webcrawl.extract.document import media_type
from webcrawl.extract.pages import Extractor, read
from webcrawl.extract.reading import Reading, Role
from webcrawl.extract.response import Response
from webcrawl.items import HTML_TYPES, Link, Page, row_of

_DEADLINE = 10.0  # seconds for a batch, and as many again for each 5 MB of it

# A page travels as its links, its phrases and a row of the rest, which takes a third of the time of a dataclass.
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[list[Link], frozenset[str], list[Any]]).decode


class Job(NamedTuple):
    """A response, and what it is read as."""

    url: str
    status: int
    headers: dict[bytes, Any]
    body: bytes
    flags: list[str]
    encoding: str | None
    canonical_url: str
    role: Role

    @classmethod
    def of(cls, response: Response, canonical_url: str, role: Role, reading: Reading) -> "Job":
        # HTML is decoded by its parser, unless selectors read it too.
        is_decoded = reading.fields or media_type(response) not in HTML_TYPES
        encoding = getattr(response, "encoding", None) if is_decoded else None
        headers = dict(dict.items(response.headers))
        return cls(
            response.url,
            response.status,
            headers,
            response.body,
            response.flags,
            encoding,
            canonical_url,
            role,
        )


class Reader:
    """The process is spawned, not forked, so it holds none of the crawl's locks, connections or secrets."""

    def __init__(self, reading: Reading, extractor: Extractor) -> None:
        self._pipe, its_end = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("spawn").Process(
            target=_serve, args=(reading, extractor, its_end), daemon=True
        )
        with its_end, _without_main(), system.deaf_children():
            self._process.start()
        # A thread for each direction, so that the next batch is on its way while one is read.
        self._sender, self._receiver = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._has_started = self._is_stopped = False

    @property
    def is_ready(self) -> bool:
        # No thread may wait for this. On Windows, the pipe stays open if the process dies before it has taken its end.
        with suppress(EOFError, OSError):
            if not self._has_started and self._pipe.poll():
                self._has_started = self._pipe.recv()
        return self._has_started and not self._is_stopped

    async def read(self, jobs: list[Job]) -> tuple[list[Page | None], float]:
        """Return the pages and the CPU seconds that they took. A page that it could not read is None."""
        seconds = _DEADLINE * (1 + sum(len(job.body) for job in jobs) / 5e6)
        deadline = asyncio.get_running_loop().call_later(seconds, self.stop)
        try:
            self._sender.submit(self._pipe.send, jobs)
            packed, seconds = await asyncio.wrap_future(self._receiver.submit(self._pipe.recv))
        except (EOFError, OSError, RuntimeError):  # it has died, or has been shut down
            self.stop()
            return [None] * len(jobs), 0.0
        finally:
            deadline.cancel()
        return [_unpack(page) if page else None for page in packed], seconds

    def stop(self) -> None:
        self._is_stopped = True
        self._process.kill()
        self._process.join()
        self._sender.shutdown()
        self._receiver.shutdown()
        self._pipe.close()


@contextmanager
def _without_main() -> Iterator[None]:
    """A spawned process runs the main script again, and most scripts that crawl have no guard against that."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _serve(reading: Reading, extractor: Extractor, pipe: Connection) -> None:
    system.resume_collector()
    threading.Thread(target=_end_with_the_crawl, daemon=True).start()
    with suppress(EOFError, OSError):  # the crawl has ended
        pipe.send(True)
        while jobs := pipe.recv():
            began = time.process_time()
            pages = [_read(job, reading, extractor) for job in jobs]
            pipe.send((pages, time.process_time() - began))


def _end_with_the_crawl() -> None:
    """After a kill -9 of the crawl, this process would read on to the end of its batch."""
    if crawl := multiprocessing.parent_process():
        crawl.join()
        os._exit(0)


def _read(job: Job, reading: Reading, extractor: Extractor) -> bytes:
    try:
        page = read(job, job.canonical_url, reading, job.role, extractor)
    except Exception:  # the crawl reads it again, and reports the error
        return b""
    links, phrases = page.links, page.phrases
    page.links, page.phrases = [], frozenset()
    return _encode((links, phrases, row_of(page)))


def _unpack(packed: bytes) -> Page:
    links, phrases, row = _decode(packed)
    page = Page(*row)
    page.links, page.phrases = links, phrases
    return page
