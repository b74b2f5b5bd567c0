"""Rules about several conversations in one row."""

from itertools import pairwise

from tokviz.encoding import Batch
from tokviz.findings.chats.messages import wraps_another
from tokviz.findings.finding import Fault, Fix
from tokviz.findings.pasted.advice import with_fields
from tokviz.findings.registry import rule
from tokviz.findings.screens import all_in_training
from tokviz.wording import listing


@rule("packed-without-positions", "warning", "texts", "pasted", screen=all_in_training)
def packed_without_positions(batch: Batch) -> Fault | None:
    """A second conversation begins inside a row, and `position_ids` are missing or do not restart there.

    Fix: `position_ids` that restart.
    """
    given = batch.given
    if (given.numbers_samples or "position_ids" in given.misfits) if given else batch.case.task != "train":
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
    unmasked = {} if any(0 in row.attention_mask for row in batch.rows) else {"attention_mask": None}
    restart = with_fields(batch, position_ids=_restarted(batch, starts), **unmasked) if given else {}
    return Fault(
        f"Another conversation begins inside {listing(batch.row_label(number) for number, _ in starts)}, and {cause}.",
        "The model then reads it as going on from the one before, and attends to that one too.",
        tuple((number, at, at + 1) for number, at in starts),
        (Fix("Restart position_ids", restart, advice=advice),),
    )


@rule("packed-with-mask", "note", "pasted")
def packed_with_mask(batch: Batch) -> Fault | None:
    """`position_ids` restart inside a row, and the batch also has a plain `attention_mask`.

    Fix: pass no mask.
    """
    assert batch.given
    starts = [(number, at, at + 1) for number, row in enumerate(batch.rows) for at in row.sample_starts[1:]]
    if not (starts and batch.given.has_mask) or batch.given.numbers_samples or not batch.predicts_next:
        return None
    return Fault(
        "This batch is packed, and has an attention_mask too.",
        "transformers keeps packed samples apart only when it gets no mask. If this one reaches the model, "
        "they attend to each other.",
        tuple(starts),
        (Fix("Pass no mask", with_fields(batch, attention_mask=None), advice="Give the model position_ids alone."),),
    )


def _restarted(batch: Batch, starts: list[tuple[int, int]]) -> list[list[int]]:
    table = []
    for number, row in enumerate(batch.rows):
        edges = sorted({0, len(row), row.real.start, *row.sample_starts, *(at for n, at in starts if n == number)})
        table.append([at for start, stop in pairwise(edges) for at in range(stop - start)])
    return table
