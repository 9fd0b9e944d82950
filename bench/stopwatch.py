"""Runs a command, and prints its seconds, peak bytes and exit status. What the command prints goes to stderr.

A process starts with the peak memory of its parent, so the parent has to be this small.
"""

import os
import sys
import time

to_stderr = (os.POSIX_SPAWN_DUP2, 2, 1)
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[to_stderr]), 0)
seconds = time.perf_counter() - started
print(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), os.waitstatus_to_exitcode(status))
