"""Reads pages on the other cores, once reading is what holds a crawl back."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing import current_process
from time import monotonic, thread_time

from webcrawl.extract.pages import Extractor, read
from webcrawl.extract.reader import Job, Reader
from webcrawl.extract.reading import Reading, Role
from webcrawl.extract.response import Response
from webcrawl.items import Page
from webcrawl.system import usable_cores

_WINDOW = 0.25  # seconds over which the load is judged
_HOLDS_BACK = 0.2  # the share of this process's time that reading must take
_WORTH_A_PROCESS = 2.0  # seconds of reading still to come
_OUTLIER = 0.02  # seconds; a page that takes longer says little about those to come
_SATURATED = 0.85
_MOST_READERS = 8
_WORTH_SENDING = 2000  # bytes; a smaller page is read sooner than it is sent
_BATCH = 48  # pages; each batch costs as much as reading a page or two
_BEHIND = 0.1  # seconds of reading that may wait for a reader, before this process reads too


@dataclass(slots=True)
class _Work:
    """All the reading so far."""

    pages: int = 0
    size: int = 1
    seconds: float = 0.0
    usual_seconds: float = 0.0  # with the outliers cut short

    def add(self, pages: int, size: int, seconds: float) -> None:
        self.pages += pages
        self.size += size
        self.seconds += seconds
        self.usual_seconds += min(seconds, pages * _OUTLIER)


class ReaderPool:
    """A page that a reader fails to read is read here, so it gives the same result or the same error."""

    def __init__(self, reading: Reading, extractor: Extractor, count_waiting: Callable[[], int]) -> None:
        self._reading, self._extractor = reading, extractor
        self._count_waiting = count_waiting
        # A daemon, such as a worker of multiprocessing.Pool, may start no process.
        self._most = 0 if current_process().daemon else min(usable_cores() - 1, _MOST_READERS)
        self._readers: list[Reader] = []
        self._batches: dict[asyncio.Task[None], Reader] = {}  # that are being read
        self._queue: list[tuple[Job, asyncio.Future[Page | None]]] = []
        self._queued_size = 0
        self._done = _Work()
        self._window = monotonic(), 0.0  # when it began, and the seconds by then

    async def read(self, response: Response, url: str, role: Role) -> Page:
        size = len(response.body)
        if role is Role.STATUS or size < _WORTH_SENDING:
            return read(response, url, self._reading, role, self._extractor)
        if len(self._readers) < self._most and self._needs_another():
            self._add_reader()
        is_behind = self._queued_size * self._done.seconds / self._done.size > _BEHIND
        if not is_behind and any(reader.is_ready for reader in self._readers):
            loop = asyncio.get_running_loop()
            answer: asyncio.Future[Page | None] = loop.create_future()
            self._queue.append((Job.of(response, url, role, self._reading), answer))
            self._queued_size += size
            if len(self._queue) in (1, _BATCH):
                loop.call_soon(self._send)
            if page := await answer:
                return page
        began = thread_time()
        page = read(response, url, self._reading, role, self._extractor)
        self._done.add(1, size, thread_time() - began)
        return page

    def close(self) -> None:
        """End the readers. The pages that wait for them are read here."""
        self._most = 0
        for reader in self._readers:
            reader.stop()

    def _send(self) -> None:
        """Give an idle reader what waits, and a busy one a full batch to go on with."""
        loads = Counter(self._batches.values())
        ready = sorted((reader for reader in self._readers if reader.is_ready), key=loads.__getitem__)
        for reader in ready:
            if self._queue and (not loads[reader] or (loads[reader] == 1 and len(self._queue) >= _BATCH)):
                batch, self._queue = self._queue[:_BATCH], self._queue[_BATCH:]
                self._queued_size -= sum(len(job.body) for job, _ in batch)
                task = asyncio.create_task(self._read_batch(reader, batch))
                self._batches[task] = reader
                task.add_done_callback(self._send_more)
        if not ready:
            for _, answer in self._queue:
                answer.set_result(None)
            self._queue, self._queued_size = [], 0

    def _send_more(self, finished: asyncio.Task[None]) -> None:
        del self._batches[finished]
        self._send()

    async def _read_batch(self, reader: Reader, batch: list[tuple[Job, asyncio.Future[Page | None]]]) -> None:
        pages, seconds = await reader.read([job for job, _ in batch])
        self._done.add(len(batch), sum(len(job.body) for job, _ in batch), seconds)
        for (_, answer), page in zip(batch, pages, strict=True):
            answer.set_result(page)

    def _needs_another(self) -> bool:
        done, (began, seconds_by_then) = self._done, self._window
        if (elapsed := monotonic() - began) < _WINDOW or not done.pages:
            return False
        is_loaded = (done.seconds - seconds_by_then) / elapsed > (
            _SATURATED * len(self._readers) or _HOLDS_BACK
        )
        # A crawl that has gone on for long is taken to go on for a while, however few URLs wait.
        to_come = max(self._count_waiting() * done.usual_seconds / done.pages, done.seconds / 2)
        if is_loaded and to_come <= _WORTH_A_PROCESS and elapsed < 2 * _WINDOW:
            return False  # the next commit may add many URLs
        self._window = monotonic(), done.seconds
        return is_loaded and to_come > _WORTH_A_PROCESS

    def _add_reader(self) -> None:
        try:
            self._readers.append(Reader(self._reading, self._extractor))
        except OSError:  # no memory, file or process to spare
            self._most = 0
