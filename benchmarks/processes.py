"""The time and the peak memory of a whole command."""

import subprocess
import sys
from typing import NamedTuple

TOKVIZ = [sys.executable, "-m", "tokviz.cli"]
# A small parent in between, since a child's peak starts at that of the process which forked it.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Usage(NamedTuple):
    milliseconds: float
    megabytes: float


def usage(*command: object) -> Usage:
    seconds, peak = subprocess.check_output([sys.executable, "-c", _WATCHER, *map(str, command)]).split()
    return Usage(1000 * float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))
