"""Stops a crawl at a signal. It imports little, so that it can be set up before anything else."""

import os
import select
import signal
import sys
from collections.abc import Callable
from time import monotonic
from types import FrameType

from webcrawl.errors import Status

_STUCK = 2.0  # seconds, after which a write that blocks is given up, and another signal exits at once
_HOPELESS = 15.0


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
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:  # nohup
            signal.signal(number, interrupt)


def stop_watching() -> None:
    """The interpreter's exit restores the default handlers, and the timer would then kill the process."""
    signal.setitimer(signal.ITIMER_REAL, 0)
