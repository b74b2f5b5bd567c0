"""The rule about several conversations in one row."""

from itertools import pairwise

from tokviz.encoding import Batch
from tokviz.findings.chats.messages import wraps_another
from tokviz.findings.finding import Finding, Fix
from tokviz.findings.pasted.advice import with_fields
from tokviz.findings.registry import rule
from tokviz.wording import listing


@rule("pasted")
def packed_without_positions(batch: Batch) -> Finding | None:
    """A second conversation begins inside a row, and `position_ids` are missing or do not restart there.

    Fix: `position_ids` that restart.
    """
    assert batch.given
    if batch.given.numbers_samples or "position_ids" in batch.given.misfits:
        return None
    starts = [
        (number, turn.whole.start)
        for number, row in enumerate(batch.rows)
        for before, turn in pairwise(row.turns or ())
        if turn.opens_conversation
        and turn.whole.start not in row.sample_starts
        and not wraps_another(batch, number, before, turn)
    ]
    if not starts:
        return None
    cause = "there are no position_ids" if batch.rows[0].position_ids is None else "position_ids do not restart there"
    advice = (
        "Count each conversation from 0 and pass no attention_mask, as DataCollatorWithFlattening does. "
        "If this is one conversation with a second system message, nothing is wrong."
    )
    return Finding(
        "packed-without-positions",
        "warning",
        f"Another conversation begins inside {listing(batch.row_label(number) for number, _ in starts)}, and {cause}.",
        "The model then reads it as going on from the one before, and attends to that one too.",
        tuple((number, at, at + 1) for number, at in starts),
        (Fix("Restart position_ids", with_fields(batch, position_ids=_restarted(batch, starts)), advice=advice),),
    )


def _restarted(batch: Batch, starts: list[tuple[int, int]]) -> list[list[int]]:
    table = []
    for number, row in enumerate(batch.rows):
        edges = sorted({0, len(row), row.real.start, *row.sample_starts, *(at for own, at in starts if own == number)})
        table.append([at for start, stop in pairwise(edges) for at in range(stop - start)])
    return table
