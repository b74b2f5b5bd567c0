"""An update, told as changes to the one before it. A key changes each of a long text's lists in only one place."""

import json
from bisect import bisect_left
from itertools import accumulate

# An update is JSON, so this comes before each value.
_BETWEEN = b'":'
_LONG = 1000


class Patcher:
    """One line's memory of what it sent last. web/app/direct.js puts each update together again."""

    def __init__(self) -> None:
        self._sent: list[tuple[int, bytes]] = []

    def patch(self, update: bytes) -> bytes:
        """A line of steps, then the new bytes. A step takes so many of those, then a range of the last update."""
        before, self._sent = self._sent, _long_values(update)
        steps, new, reached = [], [], 0
        for (old_start, old), (start, value) in zip(before, self._sent, strict=False):
            head, tail = _shared_ends(old, value)
            for at, old_at, size in ((0, 0, head), (len(value) - tail, len(old) - tail, tail)):
                new.append(update[reached : start + at])
                steps.append((len(new[-1]), old_start + old_at, old_start + old_at + size))
                reached = start + at + size
        return b"".join([json.dumps(steps).encode(), b"\n", *new, update[reached:]])


def _long_values(update: bytes) -> list[tuple[int, bytes]]:
    values = update.split(_BETWEEN)
    starts = accumulate((len(value) + len(_BETWEEN) for value in values), initial=0)
    return [(start, value) for start, value in zip(starts, values, strict=False) if len(value) > _LONG]


def _shared_ends(old: bytes, new: bytes) -> tuple[int, int]:
    """How many bytes the two begin with alike, and how many of the rest they end with."""
    most, view = min(len(old), len(new)), memoryview(old)
    head = bisect_left(range(1, most + 1), True, key=lambda size: not new.startswith(view[:size]))
    return head, bisect_left(range(1, most - head + 1), True, key=lambda size: not new.endswith(view[-size:]))
