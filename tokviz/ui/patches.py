"""A request or an update, told as changes to an earlier one. A key changes each long value in only one place.

An update can have ten megabytes, and other visitors wait for as long as Python searches or copies them.
"""

import json
from collections.abc import Iterator

_LONG = 1000
# The browser's ranges count these units, and can end inside a character.
_AS_IN_JAVASCRIPT = "utf-16-le", "surrogatepass"


class Patcher:
    """One line's memory of what it took and sent last. web/app/direct.js is the other end."""

    def __init__(self) -> None:
        self._last_whole = ""
        self._sent = b""
        self._values: list[range] = []

    def unabridged(self, request: str) -> str:
        """A request comes whole, or as two new strings that are each followed by a range of the last whole one."""
        if not request.startswith("["):
            self._last_whole = request
            return request
        opening, head, middle, tail = json.loads(request)
        whole = self._last_whole.encode(*_AS_IN_JAVASCRIPT)
        parts = (
            new.encode(*_AS_IN_JAVASCRIPT) + whole[2 * start : 2 * stop]
            for new, (start, stop) in ((opening, head), (middle, tail))
        )
        return b"".join(parts).decode(*_AS_IN_JAVASCRIPT)

    def patch(self, update: bytes) -> bytes:
        """A line of steps, then the new bytes. A step takes so many of those, then a range of the last update."""
        values = [value for value in _values(update) if len(value) > _LONG]
        steps, new, reached = [], [], 0
        for old, value in zip(self._values, values, strict=False):
            head = self._shared(update, old, value, at_end=False)
            tail = self._shared(update, old[head:], value[head:], at_end=True)
            for at, old_at, size in ((value.start, old.start, head), (value.stop - tail, old.stop - tail, tail)):
                new.append(update[reached:at])
                steps.append((at - reached, old_at, old_at + size))
                reached = at + size
        self._sent, self._values = update, values
        return b"".join([json.dumps(steps).encode(), b"\n", *new, update[reached:]])

    def _shared(self, update: bytes, old: range, new: range, at_end: bool) -> int:
        """How many bytes the two have alike at one end, by a bisection that compares none twice."""
        sent, known, most = memoryview(self._sent), 0, min(len(old), len(new))
        while known < most:
            middle = (known + most + 1) // 2
            old_at, at = (each.stop - middle if at_end else each.start + known for each in (old, new))
            is_alike = update.startswith(sent[old_at : old_at + middle - known], at)
            known, most = (middle, most) if is_alike else (known, middle - 1)
        return known


def _values(update: bytes) -> Iterator[range]:
    """The stretches between the keys of some JSON. A search for one byte is thirty times as quick as one for two."""
    start = at = 0
    while at := update.find(b":", at) + 1:
        if update[at - 2 : at] == b'":':
            yield range(start, at - 2)
            start = at
    yield range(start, len(update))
