"""Which tokens of which text a row holds, so that a cell can be traced back to its characters."""

from collections.abc import Sequence

from tokviz.encoding.batch import Row, Run, Source
from tokviz.encoding.plan import Plan, shares, window_count


def find_runs(row: Row, window: int, sources: Sequence[Source], first_source: int, plan: Plan) -> tuple[Run, ...]:
    """The runs of an input's row number `window`. Its `sources` stand in the batch's list from `first_source` on."""
    lengths = tuple(len(source.ids) for source in sources)
    kept = shares(plan, lengths)
    windows = _windows_of(window, [window_count(*each, plan.stride) for each in zip(lengths, kept, strict=True)])
    skips = [number * max(share - plan.stride, 0) for number, share in zip(windows, kept, strict=True)]
    # A text with no room at all overflows whole.
    of_first = min(kept[0], lengths[0] - skips[0]) if kept[0] > 0 or not windows[0] else lengths[0]
    runs = []
    for sequence, at, length in _stretches(row, of_first if len(sources) > 1 else None):
        skipped = skips[sequence]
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


def _stretches(row: Row, of_first: int | None) -> list[tuple[int, int, int]]:
    """Sequence, position and length of each stretch of text in the row, which holds `of_first` of a pair's first."""
    mask = row.special_tokens_mask
    total = mask.count(0)
    if total == 0:
        return []
    start = mask.index(0)
    if of_first is None:
        return [(0, start, total)]
    end = len(mask) - mask[::-1].index(0)
    # sequence_ids would not do: in later windows the library leaves them out, or gives both texts the same.
    head = mask.index(1, start) - start if 1 in mask[start:end] else min(total, of_first)
    stretches = [(0, start, head), (1, end - (total - head), total - head)]
    return [stretch for stretch in stretches if stretch[2]]
