"""Rules about rows that a collator was seen to cut, where their ids alone would not show it."""

from tokviz.encoding import Batch
from tokviz.findings.chats.turns import is_cut_answer
from tokviz.findings.finding import Fault, Fix
from tokviz.findings.registry import rule
from tokviz.wording import listing

_MAKE_ROOM = (Fix("Make room", advice="Raise the collator's max_length, or drop the rows that do not fit."),)


def _cut(batch: Batch, numbers: list[int], what: str, harm: str) -> Fault | None:
    if not numbers:
        return None
    cells = tuple((number, batch.rows[number].real.stop - 1, batch.rows[number].real.stop) for number in numbers)
    return Fault(f"The collator cuts {what} of {listing(map(batch.row_label, numbers))}.", harm, cells, _MAKE_ROOM)


@rule("answer-truncated", "warning", "pasted", tasks=("train",), explained_by=("chosen-equals-rejected",))
def answer_cut_by_collator(batch: Batch) -> Fault | None:
    """A collator cuts a row inside what is learned."""
    assert batch.given
    stops = batch.checkpoint.stop_ids
    numbers = [
        number
        for number in batch.given.cut_rows
        for row in [batch.rows[number]]
        if batch.predicts_next and row.learned(row.real[-1:]) and row.input_ids[row.real[-1]] not in stops
        if not (row.turns and (row.turns[-1].closer or is_cut_answer(batch, row, row.turns[-1])))
    ]
    return _cut(batch, numbers, "into the answer", "The model learns an answer that never ends.")


@rule("text-truncated", "note", "pasted")
def text_cut_by_collator(batch: Batch) -> Fault | None:
    """A collator cuts a row that has no answer to learn."""
    assert batch.given
    numbers = [n for n in batch.given.cut_rows if not batch.predicts_next or batch.rows[n].labels is None]
    return _cut(batch, numbers, "the end", "The model never sees the rest.")
