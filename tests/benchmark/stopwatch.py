"""stopwatch.py RESULT COMMAND...: runs the command and writes what it used.

Linux starts a child's peak memory at its parent's size, so the parent has to be a process this small.
"""

import os
import sys
import time

started = time.monotonic()
child = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ)
_, status, used = os.wait4(child, 0)
figures = (used.ru_utime + used.ru_stime, time.monotonic() - started, used.ru_maxrss * 1024 / 1e6, started)
os.write(os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_TRUNC), " ".join(map(str, figures)).encode())
sys.exit(os.waitstatus_to_exitcode(status))
