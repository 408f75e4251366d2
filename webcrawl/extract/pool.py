"""Reads pages on the other cores, once reading is what holds a crawl back."""

import asyncio
import os
import socket
from collections import deque
from collections.abc import Callable
from time import monotonic, process_time

from scrapy.http import Response

from webcrawl.extract import reader
from webcrawl.extract.bursts import Bursts
from webcrawl.extract.pages import read
from webcrawl.extract.reading import Reading, Role
from webcrawl.items import Page

_WINDOW = 0.5  # seconds over which the load is judged
_HOLDS_BACK = 0.2  # the share of this process's time that reading must take
_WORTH_A_PROCESS = 2.0  # seconds of reading still to come
_OUTLIER = 0.03  # seconds; a page that takes longer says little about those to come
_SATURATED = 0.85
_DOMINATES = 1.5  # reading against all other work, before it gets the core of the crawl itself too
_MOST_PROCESSES = 8
_WORTH_SENDING = 2000  # bytes; a smaller page is read sooner than it is sent
_LARGE = 2 << 20  # such pages all go to one process, as each that reads them takes much memory
_SEND_BUFFER = 4 << 20  # a reader must not run dry while the crawl commits


class _Process(asyncio.Protocol):
    """Our end of one reader. It answers in the order in which it was asked."""

    def __init__(self, reading: Reading, count: Callable[[float], None]) -> None:
        self.socket, theirs = socket.socketpair()
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)
        with theirs:
            self.pid = reader.fork(theirs, reading)
        self.waiting: deque[asyncio.Future[Page | None]] = deque()
        self.transport: asyncio.WriteTransport | None = None
        self._count = count
        self._received = bytearray()

    def connection_made(self, transport: asyncio.WriteTransport) -> None:  # type: ignore[override]
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self._received += data
        for page, seconds in reader.take_answers(self._received):
            self._count(seconds)
            if not (future := self.waiting.popleft()).done():
                future.set_result(page)

    def connection_lost(self, error: Exception | None) -> None:
        self.transport = None
        for future in self.waiting:
            if not future.done():
                future.set_result(None)


class ReaderPool:
    """A page that another process fails to read is read here, so it gives the same result or the same error."""

    def __init__(self, reading: Reading, count_waiting: Callable[[], int]) -> None:
        self._reading = reading
        self._count_waiting = count_waiting
        # Only on Linux: macOS's libraries do not survive a fork.
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
        self._most = min(cores, _MOST_PROCESSES) if cores > 1 else 0
        self._spare_cores = cores - 1
        self._other_work_from = process_time()  # it moves on by the time that is spent reading here
        self._bursts = Bursts()
        self.processes: list[_Process] = []
        self._pages, self._seconds = 0, 0.0  # of all reading so far
        self._window = monotonic(), 0.0  # when it began, and the seconds by then

    async def read(self, response: Response, url: str, role: Role) -> Page:
        if role is Role.STATUS or len(response.body) < _WORTH_SENDING:
            return read(response, url, self._reading, role)
        if len(self.processes) < self._most and self._needs_another():
            await self._add_process()
        if not self.processes:
            await self._bursts.wait()
        elif page := await self._send(response, url, role):
            return page
        began = process_time()
        page = read(response, url, self._reading, role)
        self._count(seconds := process_time() - began)
        self._other_work_from += seconds
        return page

    async def _send(self, response: Response, url: str, role: Role) -> Page | None:
        process = self._choose(len(response.body))
        if not (process.transport and (job := reader.job(response, url, role, self._reading))):
            return None
        future: asyncio.Future[Page | None] = asyncio.get_running_loop().create_future()
        process.waiting.append(future)
        process.transport.writelines(job)
        return await future

    def _choose(self, size: int) -> _Process:
        """The first that has less than a batch of work: pages in a row are read faster, and share more links."""
        alive = [process for process in self.processes if process.transport] or self.processes
        if len(alive) == 1 or size > _LARGE:
            return alive[0]
        batch = reader.BATCH_SECONDS * self._pages / self._seconds
        return min(alive, key=lambda process: len(process.waiting) // batch)

    def _count(self, seconds: float) -> None:
        self._pages += 1
        self._seconds += min(seconds, _OUTLIER)

    def _needs_another(self) -> bool:
        if (elapsed := monotonic() - self._window[0]) < _WINDOW or not self._pages:
            return False
        load, self._window = (self._seconds - self._window[1]) / elapsed, (monotonic(), self._seconds)
        other_work = process_time() - self._other_work_from
        if len(self.processes) >= self._spare_cores and self._seconds < _DOMINATES * other_work:
            return False
        # A crawl that has gone on for long is taken to go on for a while, however few URLs wait.
        to_come = max(self._count_waiting() * self._seconds / self._pages, self._seconds / 2)
        return load > (_SATURATED * len(self.processes) or _HOLDS_BACK) and to_come > _WORTH_A_PROCESS

    async def _add_process(self) -> None:
        try:
            self.processes.append(process := _Process(self._reading, self._count))
        except OSError:  # no memory, file or process to spare
            self._most = 0
            return
        await asyncio.get_running_loop().create_unix_connection(lambda: process, sock=process.socket)

    def close(self) -> None:
        while self.processes:
            reader.end(self.processes.pop().pid)
