"""Rows of data, in chunks that are ready to tokenize."""

import random
from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

_CHUNK_ROWS = 2_000
_CHUNK_CHARACTERS = 400_000
MOST_LISTED = 1_000
REFUSED = "is refused by the chat template"


class RowOrigin(NamedTuple):
    file: str
    # What a row's `line` counts.
    unit: str


class DataRow(NamedTuple):
    # Among the rows of all the files, from 1. Bad rows have numbers too.
    number: int
    origin: RowOrigin
    line: int
    # One text or two. For the other kinds, one object, or one for each side of a preference.
    inputs: Sequence[Any]
    # Its value in the column that the rows are grouped by.
    group: Any = None


@dataclass
class Skipped:
    total: int = 0
    first: list[tuple[DataRow, str]] = field(default_factory=list)
    # How many of them the chat template refused.
    refused: int = 0

    def __copy__(self) -> "Skipped":
        return replace(self, first=list(self.first))

    def add(self, row: DataRow, reason: str) -> None:
        self.total += 1
        self.refused += reason.startswith(REFUSED)
        self._list(row._replace(inputs=()), reason)

    def merge(self, other: "Skipped") -> None:
        self.total += other.total
        self.refused += other.refused
        for each in other.first:
            self._list(*each)

    def _list(self, row: DataRow, reason: str) -> None:
        insort(self.first, (row, reason), key=lambda each: each[0].number)
        del self.first[MOST_LISTED:]


def in_chunks(rows: Iterable[tuple[DataRow, int]]) -> Iterator[list[DataRow]]:
    """Each row comes with about how many characters it has."""
    chunk: list[DataRow] = []
    characters = 0
    for row, size in rows:
        chunk.append(row)
        characters += size
        if len(chunk) == _CHUNK_ROWS or characters > _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def draw(all_chunks: Iterator[list[DataRow]], size: int) -> tuple[list[list[DataRow]], int]:
    """Chunks of `size` rows drawn uniformly, the same ones each time, and how many rows there were."""
    chance = random.Random(0)
    kept: list[DataRow] = []
    seen = 0
    for seen, row in enumerate((row for chunk in all_chunks for row in chunk), 1):
        if seen <= size:
            kept.append(row)
        elif (slot := chance.randrange(seen)) < size:
            kept[slot] = row
    kept.sort(key=lambda row: row.number)
    step = max(1, min(_CHUNK_ROWS, _CHUNK_CHARACTERS * len(kept) // (1 + sum(len(str(row.inputs)) for row in kept))))
    return [kept[start : start + step] for start in range(0, len(kept), step)], seen
