"""One row of attention, worked by hand: what the mask does to the weights."""

import math
from dataclasses import dataclass

from tokviz.encoding import Row


@dataclass(frozen=True)
class Weight:
    position: int
    # All of the padding is one column.
    times: int
    is_padding: bool
    score: int
    unmasked: float
    masked: float


def weights(row: Row) -> list[Weight]:
    """The softmax of made-up scores, without the mask and with it. A real model's scores come from its weights."""
    padding = [at for at, seen in enumerate(row.content) if not seen]
    columns = sorted([*row.real, *padding[:1]])
    times = {at: 1 if at in row.real else len(padding) for at in columns}
    scores = {at: 1 + row.input_ids[at] % 2 if at in row.real else 0 for at in columns}
    powers = {at: times[at] * math.exp(scores[at]) for at in columns}
    total, real = sum(powers.values()), sum(powers[at] for at in row.real)
    return [
        Weight(
            at,
            times[at],
            at not in row.real,
            scores[at],
            powers[at] / total,
            powers[at] / real if at in row.real else 0,
        )
        for at in columns
    ]
