"""Which tokens of which text a row holds, so that a cell can be traced back to its characters."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from tokviz.encoding.batch import Row, Run, Source
from tokviz.encoding.plan import Plan, shares


def find_runs(row: Row, sources: Sequence[Source], first_source: int, plan: Plan) -> tuple[Run, ...]:
    """The runs of a row whose input is `sources`, which stand in the batch's list from `first_source` on."""
    runs = []
    for sequence, at, length in _stretches(row, sources, plan):
        first = _first_token(row, at, length, sources[sequence], plan)
        runs.append(Run(first_source + sequence, first, at, length))
    return tuple(runs)


def _stretches(row: Row, sources: Sequence[Source], plan: Plan) -> list[tuple[int, int, int]]:
    """Sequence, position and length of each stretch of text in the row."""
    mask = row.special_tokens_mask
    total = mask.count(0)
    if total == 0:
        return []
    start = mask.index(0)
    if len(sources) == 1:
        return [(0, start, total)]
    end = len(mask) - mask[::-1].index(0)
    if row.sequence_ids is not None and None not in (row.sequence_ids[start], row.sequence_ids[end - 1]):
        sequences = (id for id, special in zip(row.sequence_ids, mask, strict=True) if not special)
        head = next((len(list(ids)) for id, ids in groupby(sequences) if id == 0), 0)
    elif 1 in mask[start:end]:
        head = mask.index(1, start) - start
    else:
        head = min(total, shares(plan, tuple(len(source.ids) for source in sources))[0])
    stretches = [(0, start, head), (1, end - (total - head), total - head)]
    return [stretch for stretch in stretches if stretch[2]]


def _first_token(row: Row, at: int, length: int, source: Source, plan: Plan) -> int:
    if plan.windows and source.spans and row.offset_mapping:
        ids = row.input_ids[at : at + length]
        end = row.offset_mapping[at + length - 1][1]
        # Trimming can move a span's end by one between the whole text and a window, so the ids decide.
        last = max(bisect_left(source.spans, end - 1, key=itemgetter(1)), length - 1)
        found = []
        while last < len(source.ids) and source.spans[last][1] <= end + 1:
            if source.ids[last - length + 1 : last + 1] == ids:
                found.append((abs(source.spans[last][1] - end), last - length + 1))
            last += 1
        if found:
            return min(found)[1]
    return len(source.ids) - length if plan.truncation_side == "left" else 0
