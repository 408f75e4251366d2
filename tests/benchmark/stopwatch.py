"""stopwatch.py RESULT COMMAND...: runs the command and writes what it used, with all the processes that it starts.

Linux starts a child's peak memory at its parent's size, so the parent has to be a process this small.
"""

import os
import select
import sys
import time


def read(path):
    try:
        with open(path) as file:  # noqa: PTH123 (pathlib would make this process larger)
            return file.read()
    except OSError:
        return ""


def family_kilobytes(pid):
    """Memory that they share is counted once. A single process gives 0: the kernel knows its exact peak."""
    children = read(f"/proc/{pid}/task/{pid}/children").split()
    rollups = (read(f"/proc/{one}/smaps_rollup") for one in [*children, pid] if children)
    return sum(int(rollup.partition("Pss:")[2].split()[0]) for rollup in rollups if "Pss:" in rollup)


started, peak = time.monotonic(), 0
child = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ)
ended = os.pidfd_open(child)
while not select.select([ended], [], [], 0.5)[0]:
    peak = max(peak, family_kilobytes(child))
_, status, used = os.wait4(child, 0)
megabytes = max(peak, used.ru_maxrss) * 1024 / 1e6
figures = (used.ru_utime + used.ru_stime, time.monotonic() - started, megabytes, started)
os.write(os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_TRUNC), " ".join(map(str, figures)).encode())
sys.exit(os.waitstatus_to_exitcode(status))
