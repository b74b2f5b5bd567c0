"""What a `max_length` and a way of padding cost, worked out from the counts of lengths alone."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from tokviz.encoding.plan import round_up

# Of the normal distribution, for 95% confidence.
_Z = 1.96


class Lengths:
    """How many rows have each length."""

    def __init__(self, counts: Mapping[int, int]) -> None:
        self.values = np.array(sorted(counts), dtype=np.int64)
        self.counts = np.array([counts[length] for length in sorted(counts)], dtype=np.int64)
        self.up_to = np.cumsum(self.counts)
        self.rows = int(self.up_to[-1])
        self.tokens = int(self.values @ self.counts)
        self.longest = int(self.values[-1])

    def ranked(self, rank: int) -> int:
        """The length of the `rank`th shortest row, from 1."""
        return int(self.values[np.searchsorted(self.up_to, rank)])

    def percentile(self, percent: int) -> int:
        """The smallest length that covers at least that share of the rows."""
        return self.ranked(-(-self.rows * percent // 100))

    def interval(self, percent: int) -> tuple[int, int | None]:
        """Where the whole data's percentile lies, if these rows are a sample. None: too few rows to bound it."""
        share = percent / 100
        middle, spread = self.rows * share, _Z * math.sqrt(self.rows * share * (1 - share))
        high = math.ceil(middle + spread) + 1
        return self.ranked(max(math.floor(middle - spread), 1)), self.ranked(high) if high <= self.rows else None


@dataclass(frozen=True)
class Costs:
    max_length: int
    batch_size: int
    multiple: int | None
    rows_cut: int
    tokens_lost: int
    # The share of cells that are padding: to max_length, to the longest of a shuffled batch, and of a sorted one.
    fixed: float
    longest: float
    grouped: float
    # False for a max_length that was neither asked for nor can be recommended, and so is not shown.
    is_meant: bool = field(default=True, kw_only=True)

    @property
    def shown_length(self) -> int | None:
        return self.max_length if self.is_meant else None


def costs(lengths: Lengths, max_length: int, batch_size: int, multiple: int | None) -> Costs:
    kept = np.minimum(lengths.values, max_length)
    tokens = int(kept @ lengths.counts)
    widths = -(-kept // (multiple or 1)) * (multiple or 1)
    full, rest = divmod(lengths.rows, batch_size)
    shuffled = sum(
        rows * _expected_width(lengths, widths, size)
        for rows, size in ((full * batch_size, batch_size), (rest, rest))
        if rows
    )
    # Sorted batches end at every `batch_size`th row, and each is as wide as its last row.
    endings = np.diff(lengths.up_to // batch_size, prepend=0)
    grouped = int(endings @ widths) * batch_size + rest * int(widths[-1])
    cells = (lengths.rows * round_up(max_length, multiple), shuffled, grouped)
    return Costs(
        max_length,
        batch_size,
        multiple,
        int(lengths.counts[lengths.values > max_length].sum()),
        lengths.tokens - tokens,
        *(max(1 - tokens / each, 0.0) if each else 0.0 for each in cells),
    )


def _expected_width(lengths: Lengths, widths: np.ndarray, size: int) -> float:
    """The mean width of a random batch. Its rows are all among the m shortest with chance C(m, size) / C(n, size)."""

    def log_ways(rows: int) -> float:
        return math.lgamma(rows + 1) - math.lgamma(rows - size + 1) if rows >= size else -math.inf

    all_ways = log_ways(lengths.rows)
    at_most = np.exp([log_ways(rows) - all_ways for rows in lengths.up_to.tolist()])
    return float(np.diff(at_most, prepend=0) @ widths)
