"""A process that reads pages for a crawl, and the messages to and from it."""

import gc
import os
import select
import signal
import socket
import struct
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

import msgspec
from scrapy.http import HtmlResponse, Response, TextResponse, XmlResponse

from webcrawl.extract.document import media_type
from webcrawl.extract.pages import read
from webcrawl.extract.reading import Reading, Role
from webcrawl.extract.ring import Ring
from webcrawl.items import HTML_TYPES, Link, Page, row_of

BATCH_SECONDS = 0.05  # of reading
# A page counts as at least so many seconds. The pages in flight are limited in number, and on a fast machine all
# of them would fit in one batch: the crawl and the reader would then take turns.
LEAST_SECONDS = 0.002
_CLASSES: tuple[Any, ...] = (HtmlResponse, XmlResponse, TextResponse, Response)
# The sizes of the _Job that follows and of its body, and the body's position in the ring.
_JOB = struct.Struct("<QQq")
_FOLLOWS = -1  # in place of a position
_ANSWER = struct.Struct("<Qd")  # the size of the page that follows, and the CPU seconds that it took


class _Job(msgspec.Struct, array_like=True, gc=False):
    """It has the attributes of a response, apart from those for its text."""

    url: str
    status: int
    headers: dict[bytes, list[bytes]]
    flags: list[str]
    canonical_url: str
    role: Role
    response_class: int
    encoding: str | None  # if its text is needed
    body: bytes = b""  # which is sent apart


_encode = msgspec.msgpack.Encoder().encode
_decode_job = msgspec.msgpack.Decoder(_Job).decode
# A page goes as its links, its phrases and a row of the rest, which takes a third of the time of a dataclass.
_decode_page = msgspec.msgpack.Decoder(tuple[list[Link], frozenset[str], list[Any]]).decode


def job(response: Response, url: str, role: Role, reading: Reading) -> bytes | None:
    """None for a class of response that only its maker knows."""
    if type(response) not in _CLASSES:
        return None
    # HTML is decoded by its parser, unless selectors read it too.
    is_decoded = reading.fields or media_type(response) not in HTML_TYPES
    encoding = response.encoding if is_decoded and isinstance(response, TextResponse) else None
    kind, headers = _CLASSES.index(type(response)), dict(dict.items(response.headers))
    return _encode(_Job(response.url, response.status, headers, response.flags, url, role, kind, encoding))


def message(job: bytes, body: bytes, ring: Ring) -> list[bytes]:
    if (position := ring.put(body)) is None:
        return [_JOB.pack(len(job), len(body), _FOLLOWS) + job, body]
    return [_JOB.pack(len(job), len(body), position) + job]


def take_answers(received: bytearray) -> Iterator[tuple[Page | None, float]]:
    """Removes those that have come whole."""
    while len(received) >= _ANSWER.size:
        size, seconds = _ANSWER.unpack_from(received)
        if len(received) < (end := _ANSWER.size + size):
            return
        page = _unpack(received[_ANSWER.size : end]) if size else None
        del received[:end]
        yield page, seconds


def _pack(page: Page) -> bytes:
    links, phrases, page.links, page.phrases = page.links, page.phrases, [], frozenset()
    return _encode((links, phrases, row_of(page)))


def _unpack(packed: bytearray) -> Page:
    links, phrases, row = _decode_page(packed)
    page = Page(*row)
    page.links, page.phrases = links, phrases
    return page


def fork(connection: socket.socket, ring: Ring, reading: Reading) -> int:
    """A fork needs no imports. It ends when the crawl's end of the connection closes, so also after a kill."""
    if pid := os.fork():
        return pid
    try:
        gc.freeze()  # the crawl's garbage must not be finalised here as well
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)  # the crawl decides when to stop
        # It must not keep the folder's lock, a connection or a pipe open.
        os.closerange(0, connection.fileno())
        os.closerange(connection.fileno() + 1, os.sysconf("SC_OPEN_MAX"))
        _serve(connection, ring, reading)
    finally:
        os._exit(0)


def end(pid: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):
        if os.waitpid(pid, os.WNOHANG)[0] == 0:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def _serve(connection: socket.socket, ring: Ring, reading: Reading) -> None:
    """It answers several pages at a time if more wait, as the crawl then deals with them faster."""
    connection.setblocking(True)
    # The buffer is too small for a job, so poll() tells whether another waits.
    receive = open(connection.fileno(), "rb", _JOB.size).read  # noqa: SIM115, PTH123
    incoming = select.poll()
    incoming.register(connection, select.POLLIN)
    answers, unsent, clock = bytearray(), 0.0, time.process_time()
    while sizes := receive(_JOB.size):
        head_size, size, position = _JOB.unpack(sizes)
        head, body = receive(head_size), receive(size) if position == _FOLLOWS else ring.get(position, size)
        try:
            packed = _pack(_read(_decode_job(head), body, reading))
        except Exception:  # the crawl reads it again, and reports the error
            packed = b""
        began, clock = clock, time.process_time()
        unsent += max(seconds := clock - began, LEAST_SECONDS)
        answers += _ANSWER.pack(len(packed), seconds) + packed
        if unsent > BATCH_SECONDS or not incoming.poll(0):
            connection.sendall(answers)
            answers, unsent = bytearray(), 0.0


def _read(job: _Job, body: bytes, reading: Reading) -> Page:
    job.body = body
    response = cast(Response, job)  # making a true response takes 2% of the time of reading it
    if job.encoding:
        response = _CLASSES[job.response_class](
            job.url, job.status, None, body, job.flags, encoding=job.encoding
        )
        dict.update(response.headers, job.headers)
    return read(response, job.canonical_url, reading, job.role)
