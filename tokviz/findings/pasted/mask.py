"""The rule that the mask is 0 on filler and 1 elsewhere."""

from tokviz.encoding import Batch
from tokviz.encoding.filler import right_masks
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.pasted.advice import with_fields
from tokviz.findings.registry import rule
from tokviz.wording import count, listing, quote


@rule("mask-mismatch", "warning", "pasted", misleads=True)
def mask_mismatch(batch: Batch) -> Fault | None:
    """Filler has mask 1, real text has mask 0, or a padded batch has no mask and `generate` cannot make one.

    Fix: the right mask.
    """
    assert batch.given
    if "attention_mask" in batch.given.misfits or batch.is_target:
        return None
    right = right_masks(batch)
    wrong = [
        (number, at)
        for number, (row, mask) in enumerate(zip(batch.rows, right, strict=True))
        if mask != row.attention_mask
        for at, (seen, should) in enumerate(zip(row.attention_mask, mask, strict=True))
        if seen != should
    ]
    if not wrong:
        return None
    read = [(number, at) for number, at in wrong if not right[number][at]]
    hidden = {batch.rows[number].input_ids[at] for number, at in wrong if right[number][at]}
    faults = [
        *([f"reads {count(len(read), 'cell')} of padding as text"] if read else []),
        *([f"ignores {count(len(wrong) - len(read), 'real token')}"] if hidden else []),
    ]
    fix = Fix(
        "Use the right mask",
        with_fields(batch, attention_mask=right),
        advice="In your own code, keep the mask that the tokenizer or the collator returns, and pass it on.",
        code=_from_the_ids(batch, right),
    )
    return Fault(
        f"The mask does not match the padding in {listing(batch.row_label(row) for row, _ in wrong)}."
        if batch.given.has_mask
        else "This batch is padded and has no attention_mask.",
        f"The model {listing(faults)}. {_why_hidden(batch, hidden) or _why_read(batch, read, right)}".strip(),
        merged((row, at, at + 1) for row, at in wrong),
        (fix,),
        "attention_mask",
    )


def _from_the_ids(batch: Batch, right: list[list[int]]) -> str:
    """The code that makes the right mask of this batch's ids, where one id is all of its padding and nothing else."""
    cells = {
        cell for row, mask in zip(batch.rows, right, strict=True) for cell in zip(row.input_ids, mask, strict=True)
    }
    fillers = [id for id, is_real in cells if not is_real]
    if len(fillers) != 1 or (fillers[0], 1) in cells:
        return ""
    return f'batch["attention_mask"] = (batch["input_ids"] != {fillers[0]}).long()'


def _why_hidden(batch: Batch, ids: set[int]) -> str:
    if ids == {0}:
        return f"The mask may be ids > 0, but here id 0 is {quote(batch.checkpoint.tokens([0])[0])}, not PAD."
    if ids and ids <= batch.checkpoint.stop_ids:
        return "The mask may be ids != pad_token_id, which also hides each real EOS when PAD is EOS."
    return ""


def _why_read(batch: Batch, cells: list[tuple[int, int]], masks: list[list[int]]) -> str:
    if not cells:
        return ""
    checkpoint, (number, at) = batch.checkpoint, cells[0]
    id, pad = batch.rows[number].input_ids[at], checkpoint.facts.pad
    if 1 in masks[number][:at] and 1 in masks[number][at:]:
        return "There is padding inside a row, so texts may have been padded first and joined afterwards."
    if id in checkpoint.stop_ids and (pad is None or pad.id == id):
        return "PAD is EOS here, so only the mask can tell the two apart."
    if pad is None or pad.id != id:
        return f"The rows are filled with id {id}, which is {quote(checkpoint.tokens([id])[0])} and not PAD."
    return ""
