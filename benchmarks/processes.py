"""Timing calls, and the time and the peak memory of a whole command."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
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


def medians_in_turn(works: dict[str, Callable[[], object]], turns: int) -> dict[str, float]:
    """Milliseconds for each. A first, untimed turn pays for imports and loading."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(turns + 1):
        for name, work in works.items():
            start = time.perf_counter()
            work()
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(each[1:]) for name, each in times.items()}
