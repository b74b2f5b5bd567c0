"""Which tokens of which text a row holds, so that a cell can be traced back to its characters."""

from collections.abc import Sequence

from tokviz.encoding.batch import Row, Run, Source
from tokviz.encoding.plan import Plan, shares, window_count


def find_runs(row: Row, window: int, sources: Sequence[Source], first_source: int, plan: Plan) -> tuple[Run, ...]:
    """The runs of an input's row number `window`. Its `sources` stand in the batch's list from `first_source` on."""
    lengths = tuple(len(source.ids) for source in sources)
    kept = shares(plan, lengths)
    windows = _windows_of(window, [window_count(*each, plan.stride) for each in zip(lengths, kept, strict=True)])
    runs = []
    for sequence, at, length in _stretches(row, kept, lengths[0]):
        skipped = windows[sequence] * max(kept[sequence] - plan.stride, 0)
        first = lengths[sequence] - length - skipped if plan.truncation_side == "left" else skipped
        runs.append(Run(first_source + sequence, first, at, length))
    return tuple(runs)


def _windows_of(row: int, counts: list[int]) -> tuple[int, ...]:
    """Which window of each text a row holds.

    The library pairs every window of one text with every window of the other: first the two first windows,
    then each later window of the first text with all of the second's, then what is left.
    """
    if len(counts) == 1 or row == 0:
        return (row,) * len(counts)
    first, second = divmod(row - 1, counts[1])
    return (first + 1, second) if first + 1 < counts[0] else (0, second + 1)


def _stretches(row: Row, kept: tuple[int, ...], first_length: int) -> list[tuple[int, int, int]]:
    """Sequence, position and length of each stretch of text in the row."""
    mask = row.special_tokens_mask
    total = mask.count(0)
    if total == 0:
        return []
    start = mask.index(0)
    if len(kept) == 1:
        return [(0, start, total)]
    end = len(mask) - mask[::-1].index(0)
    if 1 in mask[start:end]:
        head = mask.index(1, start) - start
    elif row.sequence_ids is not None:
        # The library can leave a text's later windows without a sequence id.
        head = min(total - row.sequence_ids[start:end].count(1), first_length)
    else:
        head = min(total, kept[0])
    stretches = [(0, start, head), (1, end - (total - head), total - head)]
    return [stretch for stretch in stretches if stretch[2]]
