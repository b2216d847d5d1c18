"""Runs a command, then prints its seconds, CPU seconds and peak bytes, and exits with its status.

Linux starts a child's `ru_maxrss` at its parent's, so the benchmark, which is large, starts
programs through this script, which is smaller than anything that it measures.
"""

import os
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
    print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
    sys.exit(os.waitstatus_to_exitcode(status))
