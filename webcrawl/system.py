"""All that differs between operating systems. It imports little, so that it can be used before anything else."""

import atexit
import fcntl
import gc
import os
import resource
import select
import shutil
import signal
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from types import FrameType
from typing import IO

from webcrawl.errors import Status

EVENT_LOOP = "uvloop.Loop"
_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_STUCK = 2.0  # seconds, after which a write that blocks is given up, and another signal exits at once
_HOPELESS = 15.0


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_files_allowed() -> int:
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return limit if limit > 0 else 1 << 20


def is_root() -> bool:
    return os.geteuid() == 0


def pause_collector() -> None:
    """Call it first in a command. The garbage collector would walk the modules again and again as they load."""
    gc.disable()
    atexit.register(gc.freeze)  # and once more at the exit


def resume_collector() -> None:
    """Call it when a crawl begins. What has been loaded by then is never walked."""
    gc.freeze()
    gc.set_threshold(50_000, 1, 1)  # the older generations too: a parsed robots.txt is a cycle that dies late
    gc.enable()
    # glibc would hand a large page's memory back to the kernel, and fault it in again for the next page.
    # It keeps twice the size of the largest block that was freed: see M_MMAP_THRESHOLD in mallopt(3).
    bytes(24 << 20)


def lock_folder(path: Path) -> Callable[[], None] | None:
    """Return the function that unlocks it, or None if another process has it. The lock ends with the process."""
    handle = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(handle)
        return None
    return lambda: os.close(handle)


def lock_file(file: IO[bytes]) -> None:
    """Wait until no other process has it. The lock ends when the file is closed."""
    fcntl.flock(file, fcntl.LOCK_EX)


def sync_folder(path: Path) -> None:
    """Put the names of its files on the disk, where a power cut cannot lose them."""
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def discard_output(descriptor: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


@contextmanager
def deaf_children() -> Iterator[None]:
    """A process that starts inside this gets no Ctrl-C from the terminal. Its parent decides when it stops."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGHUP))
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def stop_on_signals(stop: Callable[[str], bool] = lambda name: False) -> None:
    """`stop` returns False if no crawl is under way yet. The store and the files survive any exit."""
    first: list[float] = []

    def interrupt(number: int, frame: FrameType | None) -> None:
        if not stop(signal.Signals(number).name):
            sys.exit(Status.UNFINISHED)
        if not first:
            first.append(monotonic())
            signal.signal(signal.SIGALRM, unblock)
            signal.setitimer(signal.ITIMER_REAL, _STUCK, _STUCK / 4)
        elif monotonic() - first[0] > _STUCK:
            os._exit(Status.UNFINISHED)

    def unblock(number: int, frame: FrameType | None) -> None:
        if monotonic() - first[0] > _HOPELESS:
            os._exit(Status.UNFINISHED)
        for stream in {1, 2} - set(select.select([], [1, 2], [], 0)[1]):  # as behind a paused `| less`
            discard_output(stream)

    for number in _STOPPING:
        if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:  # nohup
            signal.signal(number, interrupt)


def stop_watching() -> None:
    """The interpreter's exit restores the default handlers, and the timer would then kill the process."""
    signal.setitimer(signal.ITIMER_REAL, 0)


def private_temporary_folder() -> Path:
    """Return a folder in TMPDIR that only this user can enter, the same each time unless another has taken it."""
    path = Path(tempfile.gettempdir(), f"webcrawl-tables-{os.getuid()}")
    path.mkdir(mode=0o700, exist_ok=True)
    found = path.lstat()
    if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077:
        return path
    atexit.register(shutil.rmtree, made := tempfile.mkdtemp(prefix="webcrawl-"), ignore_errors=True)
    return Path(made)
