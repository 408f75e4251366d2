"""Reads pages on the other cores, once reading is what holds a crawl back."""

import asyncio
import os
import socket
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic, process_time

from scrapy.http import Response

from webcrawl.extract import reader
from webcrawl.extract.bursts import Bursts
from webcrawl.extract.pages import read
from webcrawl.extract.reading import Reading, Role
from webcrawl.extract.ring import Ring
from webcrawl.items import Page

_WINDOW = 0.25  # seconds over which the load is judged
_HOLDS_BACK = 0.2  # the share of this process's time that reading must take
_WORTH_A_PROCESS = 2.0  # seconds of reading still to come
_OUTLIER = 0.02  # seconds; a page that takes longer says little about those to come
_SATURATED = 0.85
_BEHIND = 0.12  # seconds of reading that wait for each process, before this one reads too
_MOST_PROCESSES = 8
_WORTH_SENDING = 2000  # bytes; a smaller page is read sooner than it is sent
_LARGE = 2 << 20  # such pages all go to one process, as each that reads them takes much memory
_BUFFER = 4 << 20  # bytes; a reader must not run dry while the crawl commits

_Answer = tuple[Page | None, float]  # and the CPU seconds that it took


@dataclass(slots=True)
class _Work:
    """All the reading so far."""

    pages: int = 0
    size: int = 0
    seconds: float = 0.0
    usual_seconds: float = 0.0  # with the outliers cut short

    def add(self, size: int, seconds: float) -> None:
        self.pages += 1
        self.size += size
        self.seconds += seconds
        self.usual_seconds += min(seconds, _OUTLIER)


class _Process(asyncio.Protocol):
    """Our end of one reader. It answers in the order in which it was asked."""

    def __init__(self, reading: Reading) -> None:
        self._ring = Ring(_BUFFER)
        self.socket, theirs = socket.socketpair()
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER)
        with theirs:
            self.pid = reader.fork(theirs, self._ring, reading)
        self.transport: asyncio.WriteTransport | None = None
        self._backlog = 0  # bytes of the pages that it has not answered
        # With each page's size, and its end in the ring.
        self._waiting: deque[tuple[asyncio.Future[_Answer], int, int]] = deque()
        self._received = bytearray()

    def ask(self, job: bytes, body: bytes) -> asyncio.Future[_Answer]:
        assert self.transport
        self.transport.writelines(reader.message(job, body, self._ring))
        self._backlog += len(body)
        self._waiting.append(
            (future := asyncio.get_running_loop().create_future(), len(body), self._ring.end)
        )
        return future

    def seconds_behind(self, seconds_a_byte: float) -> float:
        return max(self._backlog * seconds_a_byte, len(self._waiting) * reader.LEAST_SECONDS)

    def connection_made(self, transport: asyncio.WriteTransport) -> None:  # type: ignore[override]
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self._received += data
        for answer in reader.take_answers(self._received):
            self._settle(answer)

    def connection_lost(self, error: Exception | None) -> None:
        self.transport = None
        while self._waiting:
            self._settle((None, 0.0))

    def _settle(self, answer: _Answer) -> None:
        future, size, self._ring.freed = self._waiting.popleft()
        self._backlog -= size
        if not future.done():
            future.set_result(answer)

    def close(self) -> None:
        reader.end(self.pid)
        (self.transport or self.socket).close()


class ReaderPool:
    """A page that another process fails to read is read here, so it gives the same result or the same error."""

    def __init__(self, reading: Reading, count_waiting: Callable[[], int]) -> None:
        self._reading = reading
        self._count_waiting = count_waiting
        # Only on Linux: macOS's libraries do not survive a fork.
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
        self._most = min(cores - 1, _MOST_PROCESSES)
        self._bursts = Bursts()
        self._turn = asyncio.Lock()
        self.processes: list[_Process] = []
        self._done = _Work()
        self._window = monotonic(), 0.0  # when it began, and the seconds by then

    async def read(self, response: Response, url: str, role: Role) -> Page:
        if role is Role.STATUS or (size := len(response.body)) < _WORTH_SENDING:
            return read(response, url, self._reading, role)
        if len(self.processes) < self._most and self._needs_another():
            await self._add_process()
        page = None
        if not self.processes:
            await self._bursts.wait()
        elif (process := self._choose(size) or await self._choose_later(size)) and (
            job := reader.job(response, url, role, self._reading)
        ):
            page, seconds = await process.ask(job, response.body)
        if page is None:
            began = process_time()
            page = read(response, url, self._reading, role)
            seconds = process_time() - began
            await asyncio.sleep(0)  # the rest of a burst is read before any of it goes on
        self._done.add(size, seconds)
        return page

    def _choose(self, size: int) -> _Process | None:
        """None if this process had better read it."""
        alive = [process for process in self.processes if process.transport]
        if not alive or size > _LARGE:
            return next(iter(alive), None)
        # Backlogs count in whole batches, so one process gets a row of pages, which share many links.
        seconds_a_byte = self._done.seconds / self._done.size
        process = min(alive, key=lambda one: one.seconds_behind(seconds_a_byte) // reader.BATCH_SECONDS)
        return process if process.seconds_behind(seconds_a_byte) < _BEHIND else None

    async def _choose_later(self, size: int) -> _Process | None:
        """One page at a time, with the readers' answers in between. They would run dry during a long row."""
        async with self._turn:
            await asyncio.sleep(0)
            return self._choose(size)

    def _needs_another(self) -> bool:
        done = self._done
        if (elapsed := monotonic() - self._window[0]) < _WINDOW or not done.pages:
            return False
        is_loaded = (done.seconds - self._window[1]) / elapsed > (
            _SATURATED * len(self.processes) or _HOLDS_BACK
        )
        # A crawl that has gone on for long is taken to go on for a while, however few URLs wait.
        to_come = max(self._count_waiting() * done.usual_seconds / done.pages, done.seconds / 2)
        if is_loaded and to_come <= _WORTH_A_PROCESS and elapsed < 2 * _WINDOW:
            return False  # the next commit may add many URLs
        self._window = monotonic(), done.seconds
        return is_loaded and to_come > _WORTH_A_PROCESS

    async def _add_process(self) -> None:
        try:
            self.processes.append(process := _Process(self._reading))
        except OSError:  # no memory, file or process to spare
            self._most = 0
            return
        await asyncio.get_running_loop().create_unix_connection(lambda: process, sock=process.socket)

    def close(self) -> None:
        while self.processes:
            self.processes.pop().close()
