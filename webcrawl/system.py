"""All that differs between operating systems. It imports little, so that it can be used before anything else."""

import atexit
import gc
import hashlib
import io
import os
import re
import select
import shutil
import signal
import sqlite3
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from time import monotonic
from types import FrameType
from typing import IO

from webcrawl.errors import Status


def has_module(name: str) -> bool:
    return find_spec(name) is not None


EVENT_LOOP = "uvloop.Loop" if has_module("uvloop") else None
LOCK_FILE = ".lock"
_HANGUP = getattr(signal, "SIGHUP", None)
_STOPPING = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]
_SOCKETS_ON_WINDOWS = 500  # Python's select() takes no more than 512 there
_STUCK = 2.0  # seconds, after which a write that blocks is given up, and another signal exits at once
_HOPELESS = 15.0
_LONGEST_WAIT = 3600


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_files_allowed() -> int:
    try:
        import resource
    except ImportError:
        return _SOCKETS_ON_WINDOWS
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return limit if limit > 0 else 1 << 20


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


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
    return _lock(path / LOCK_FILE, seconds=0)


@contextmanager
def locked(file: IO[bytes]) -> Iterator[None]:
    """Wait until no other process has the file. It must be closed right afterwards."""
    try:
        import fcntl
    except ImportError:  # a lock of Windows on the file itself would bar its readers too
        name = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(file.name)))).hexdigest()[:20]
        unlock = _lock(private_temporary_folder() / f"{name}{LOCK_FILE}", seconds=_LONGEST_WAIT)
    else:
        fcntl.flock(file, fcntl.LOCK_EX)
        unlock = file.close
    if unlock is None:
        raise TimeoutError("another process does not let go of it")
    try:
        yield
    finally:
        unlock()


def _lock(path: Path, *, seconds: float) -> Callable[[], None] | None:
    """SQLite can lock a file on every system."""
    if not path.exists():  # to open and close it would end a lock that this process has on it
        path.touch()
    holder = sqlite3.connect(path, timeout=seconds, isolation_level=None, check_same_thread=False)
    try:
        holder.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        holder.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return None
        raise OSError(str(error)) from None
    return holder.close


def sync_folder(path: Path) -> None:
    """Put the names of its files on the disk, where a power cut cannot lose them. Windows cannot be asked to."""
    if os.name != "nt":
        handle = os.open(path, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def is_legal_name(name: str) -> bool:
    """Windows keeps some names for its devices, whatever follows their first dot."""
    return os.name != "nt" or not re.match(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", name)


def write_utf8() -> None:
    """Windows would give a pipe its local code page, which lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if os.name == "nt" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def discard_output(descriptor: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


@contextmanager
def deaf_children() -> Iterator[None]:
    """A process that starts inside this gets no Ctrl-C from the terminal. Its parent decides when it stops."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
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
            if hasattr(signal, "setitimer"):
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
        if number != _HANGUP or signal.getsignal(number) is not signal.SIG_IGN:  # nohup
            signal.signal(number, interrupt)


def stop_watching() -> None:
    """The interpreter's exit restores the default handlers, and the timer would then kill the process."""
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_REAL, 0)


def private_temporary_folder() -> Path:
    """Return a folder in TMPDIR that only this user can enter, the same each time unless another has taken it."""
    if not hasattr(os, "getuid"):  # on Windows each user has a temporary folder already
        (path := Path(tempfile.gettempdir(), "webcrawl-tables")).mkdir(exist_ok=True)
        return path
    path = Path(tempfile.gettempdir(), f"webcrawl-tables-{os.getuid()}")
    path.mkdir(mode=0o700, exist_ok=True)
    found = path.lstat()
    if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077:
        return path
    atexit.register(shutil.rmtree, made := tempfile.mkdtemp(prefix="webcrawl-"), ignore_errors=True)
    return Path(made)
