"""A relay on loopback that puts a server a round trip of so many seconds away."""

import asyncio
import multiprocessing
import socket
from contextlib import contextmanager
from types import SimpleNamespace

import uvloop


class _End(asyncio.Protocol):
    def __init__(self, delay):
        self.delay, self.transport = delay, None
        self.queue = asyncio.Queue()
        self.has_spoken = False

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.has_spoken = True
        self.queue.put_nowait((asyncio.get_running_loop().time() + self.delay, data))

    def connection_lost(self, error):
        self.data_received(b"")

    async def pass_on(self, other, count=None):
        while (due := await self.queue.get())[1]:
            if count and other.has_spoken:
                count.value, other.has_spoken = count.value + 1, False
            await asyncio.sleep(due[0] - asyncio.get_running_loop().time())
            other.transport.write(due[1])
        other.transport.close()


async def _relay(listener, port, seconds, count):
    loop, tasks = asyncio.get_running_loop(), set()

    async def join(near):
        _, far = await loop.create_connection(lambda: _End(seconds / 2), "127.0.0.1", port)
        await asyncio.gather(near.pass_on(far, count), far.pass_on(near), return_exceptions=True)

    def accept():
        tasks.add(loop.create_task(join(near := _End(seconds / 2))))
        return near

    await (await loop.create_server(accept, sock=listener)).serve_forever()


@contextmanager
def at_a_distance(port, seconds):
    """Yields the port to connect to, and a count of the round trips."""
    count = multiprocessing.RawValue("q")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.get_context("fork").Process(
            target=lambda: uvloop.run(_relay(listener, port, seconds, count)), daemon=True
        )
        process.start()
        try:
            yield SimpleNamespace(port=listener.getsockname()[1], round_trips=count)
        finally:
            process.kill()
            process.join()
