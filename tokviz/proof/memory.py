"""How much memory is left: on the machine, and under the cap of a container."""

from contextlib import suppress
from pathlib import Path

import psutil

# For each version of Linux's control groups: its folder, the cap, the use, and the part of the use that is only cache.
_VERSIONS = (
    ("", "memory.max", "memory.current", "inactive_file"),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


def free_bytes(root: Path = Path("/")) -> int:
    groups = [Path()]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            innermost = Path(line.split(":", 2)[2].lstrip("/"))
            groups += [innermost, *innermost.parents]
    free = [int(psutil.virtual_memory().available)]
    for group in groups:
        for version, cap, use, cache in _VERSIONS:
            folder = root / "sys/fs/cgroup" / version / group
            with suppress(OSError, ValueError):  # There is no such group, or its cap is "max".
                figures = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
                used = int((folder / use).read_text()) - int(figures.get(cache, 0))
                free.append(int((folder / cap).read_text()) - used)
    return min(free)
