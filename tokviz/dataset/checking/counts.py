"""Counts of rows that stay small however many rows there are."""

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from tokviz.dataset.readers.rows import DataRow

SHOWN_ROWS = 10


@dataclass(frozen=True)
class Flagged:
    """How many rows have some trait, and the first of them with their lengths."""

    rows: int = 0
    first: tuple[tuple[int, DataRow], ...] = ()

    def plus(self, rows: Sequence[tuple[int, DataRow]]) -> "Flagged":
        first = sorted([*self.first, *rows], key=lambda each: each[1].number)[:SHOWN_ROWS]
        return Flagged(self.rows + len(rows), tuple(first))


@dataclass
class Reach:
    """How many tokens of each row must be kept for some purpose, and the rows that need the most."""

    counts: Counter[int] = field(default_factory=Counter)
    most: list[tuple[int, DataRow]] = field(default_factory=list)

    def add(self, needs: Sequence[int], rows: Sequence[DataRow]) -> None:
        self.counts.update(needs)
        floor = self.most[-1][0] if len(self.most) == SHOWN_ROWS else 0
        more = [(need, row) for need, row in zip(needs, rows, strict=True) if need >= floor]
        self.most = heapq.nlargest(SHOWN_ROWS, self.most + more, key=lambda each: (each[0], -each[1].number))

    def beyond(self, length: int) -> Flagged:
        rows = sum(times for need, times in self.counts.items() if need > length)
        return Flagged(rows, tuple(each for each in self.most if each[0] > length))

    def __copy__(self) -> "Reach":
        return Reach(self.counts.copy(), self.most)
