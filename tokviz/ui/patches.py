"""An update, told as changes to the one before it. A key changes each of a long text's lists in only one place."""

import json
from bisect import bisect_left
from itertools import accumulate

# An update is JSON, so this comes before each value.
_BETWEEN = b'":'
_LONG = 1000
_BLOCK = 4096


class Patcher:
    """One line's memory of what it sent last. web/app/direct.js puts each update together again."""

    def __init__(self) -> None:
        self._sent: list[tuple[int, bytes]] = []

    def patch(self, update: bytes) -> bytes:
        """A line of steps, then the new bytes. A step takes so many of those, then a range of the last update."""
        before, self._sent = self._sent, _long_values(update)
        steps, new, reached = [], [], 0
        for (old_start, old), (start, value) in zip(before, self._sent, strict=False):
            head = _shared(old, value)
            tail = _shared(old[head:][::-1], value[head:][::-1])
            for at, old_at, size in ((0, 0, head), (len(value) - tail, len(old) - tail, tail)):
                new.append(update[reached : start + at])
                steps.append((len(new[-1]), old_start + old_at, old_start + old_at + size))
                reached = start + at + size
        return b"".join([json.dumps(steps).encode(), b"\n", *new, update[reached:]])


def _long_values(update: bytes) -> list[tuple[int, bytes]]:
    values = update.split(_BETWEEN)
    starts = accumulate((len(value) + len(_BETWEEN) for value in values), initial=0)
    return [(start, value) for start, value in zip(starts, values, strict=False) if len(value) > _LONG]


def _shared(one: bytes, other: bytes) -> int:
    """How many bytes the two begin with alike."""
    most, start = min(len(one), len(other)), 0
    while start + _BLOCK < most and one[start : start + _BLOCK] == other[start : start + _BLOCK]:
        start += _BLOCK
    ends = range(start + 1, min(start + _BLOCK, most) + 1)
    return start + bisect_left(ends, True, key=lambda end: one[start:end] != other[start:end])
