"""Counts of rows that stay small however many rows there are, and that add up alike in any order."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from tokviz.dataset.readers.rows import DataRow

SHOWN_ROWS = 10
# A row, after its length or some other count of its tokens.
Measured = tuple[int, DataRow]


@dataclass
class Flagged:
    """How many rows have some trait, and the first of them with their lengths."""

    rows: int = 0
    first: tuple[Measured, ...] = ()

    def add(self, length: int, row: DataRow) -> None:
        self.rows += 1
        if len(self.first) < SHOWN_ROWS or row.number < self.first[-1][1].number:
            self.first = _first([*self.first, (length, row)])

    def __add__(self, other: Flagged) -> Flagged:
        return Flagged(self.rows + other.rows, _first(self.first + other.first))


def _first(rows: Iterable[Measured]) -> tuple[Measured, ...]:
    return tuple(sorted(rows, key=lambda each: each[1].number)[:SHOWN_ROWS])


@dataclass
class LengthCounts:
    """How many rows have each length, and the longest rows."""

    counts: Counter[int] = field(default_factory=Counter)
    most: tuple[Measured, ...] = ()

    @classmethod
    def of(cls, lengths: list[int], rows: list[DataRow]) -> LengthCounts:
        least = heapq.nlargest(SHOWN_ROWS, lengths)[-1:]
        return cls(Counter(lengths), _most(each for each in zip(lengths, rows, strict=True) if each[0] >= least[0]))

    def add(self, length: int, row: DataRow) -> None:
        self.counts[length] += 1
        if len(self.most) < SHOWN_ROWS or length >= self.most[-1][0]:
            self.most = _most([*self.most, (length, row)])

    def __add__(self, other: LengthCounts) -> LengthCounts:
        return LengthCounts(self.counts + other.counts, _most(self.most + other.most))

    def beyond(self, length: int) -> Flagged:
        rows = sum(times for longer, times in self.counts.items() if longer > length)
        return Flagged(rows, tuple(each for each in self.most if each[0] > length))


def _most(rows: Iterable[Measured]) -> tuple[Measured, ...]:
    return tuple(sorted(rows, key=lambda each: (-each[0], each[1].number))[:SHOWN_ROWS])
