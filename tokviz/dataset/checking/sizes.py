"""What is counted of one row of a batch."""

from collections.abc import Sequence
from typing import NamedTuple

from tokviz.encoding import IGNORED, Batch, Row
from tokviz.findings.chats.turns import end_cell, is_cut_answer


class Size(NamedTuple):
    length: int
    # Its longest sample, which is less than its length where it is packed.
    unpacked: int
    # How many tokens it takes to reach the first that is learned, and the end of the last answer.
    answers: tuple[int, int] | None


def size_of(batch: Batch, sides: Sequence[Row]) -> Size:
    """Of a preference's two sides, each figure is the greater."""
    reaches = [reach for row in sides if batch.predicts_next and (reach := _answers(batch, row))]
    return Size(
        max(len(row.real) for row in sides),
        max(max(map(len, row.samples), default=0) for row in sides),
        (max(first for first, _ in reaches), max(last for _, last in reaches)) if reaches else None,
    )


def learned_count(batch: Batch, row: Row) -> int:
    labels = (row.labels or [])[max(row.real.start, batch.predicts_next) : row.real.stop]
    return len(labels) - labels.count(IGNORED)


def _answers(batch: Batch, row: Row) -> tuple[int, int] | None:
    if row.labels is None or len(row.sample_starts) > 1:
        return None
    if not (learned := row.learned(row.real)):
        return None
    first, last = learned[0], learned[-1]
    if row.turns and is_cut_answer(batch, row, row.turns[-1]):  # It is counted as cut already.
        return first + 1 - row.real.start, 0
    for turn in [turn for turn in row.turns or () if turn.role == "assistant" and turn.closer and last in turn.whole]:
        last = min(last, end_cell(batch, row, turn))
    return first + 1 - row.real.start, last + 1 - row.real.start
