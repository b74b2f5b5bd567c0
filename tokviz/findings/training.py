"""Rules about what a decoder will learn from the labels."""

from collections.abc import Iterator

from tokviz.checkpoints.pieces import pieces
from tokviz.encoding import IGNORED, Batch
from tokviz.encoding.labels import label_rule
from tokviz.findings.finding import Finding, Fix
from tokviz.findings.length import fitting_fix
from tokviz.findings.padding import pad_fixes
from tokviz.wording import listing

LABELS_BY_MASK = Fix(
    "Label by the mask",
    {"label_rule": "mask"},
    advice="DataCollatorForLanguageModeling overwrites labels that you made. DataCollatorForSeq2Seq keeps them, "
    "on a decoder too.",
    code='example["labels"] = list(example["input_ids"])\ncollator = DataCollatorForSeq2Seq(tokenizer)',
)


def closing_stops(batch: Batch) -> Iterator[tuple[int, int | None]]:
    """For each row that holds the end of an input: the position of the stop token that closes it, if one does."""
    stops = batch.checkpoint.stop_ids
    for number in _last_rows(batch):
        row = batch.rows[number]
        tail = row.real[-3:]
        piece = pieces(batch.checkpoint, (row.input_ids[at] for at in tail))
        last = next((at for at in reversed(tail) if not piece[row.input_ids[at]].is_blank), None)
        yield number, last if last is not None and row.input_ids[last] in stops else None


def _last_rows(batch: Batch) -> list[int]:
    """Windows end in the middle of a text, except for the one that holds its end."""
    numbers = [number for number, row in enumerate(batch.rows) if row.real]
    order = reversed(numbers) if batch.plan.truncation_side == "left" else numbers
    return sorted({batch.rows[number].sample: number for number in order}.values())


def eos_not_learned(batch: Batch) -> Finding | None:
    if batch.case.task != "train" or batch.checkpoint.kind != "decoder" or not batch.checkpoint.stop_ids:
        return None
    stops = dict(closing_stops(batch))
    hidden = {
        n: at for n, at in stops.items() if at is not None and (batch.rows[n].labels or [0] * (at + 1))[at] == IGNORED
    }
    missing = [number for number, at in stops.items() if at is None]
    if not hidden and not missing:
        return None
    causes, fixes = [], []
    if hidden:
        causes.append(
            "PAD has the id of EOS, and the usual collator gives every PAD id the label -100 (not learned), "
            f"so it hides the real EOS of {listing(map(batch.row_label, hidden))} too."
        )
    if missing:
        was_cut = any(batch.cut(run.source) for number in missing for run in batch.rows[number].runs)
        cause = "Truncation leaves no EOS at the end of" if was_cut else "No EOS ends"
        causes.append(f"{cause} {listing(map(batch.row_label, missing))}.")
        fixes += _ending_fixes(batch, was_cut)
    else:
        fixes += [LABELS_BY_MASK, pad_fixes(batch.checkpoint)[-1]]
    ends = ((number, batch.rows[number].real[-1] if at is None else at) for number, at in stops.items())
    return Finding(
        "eos-not-learned",
        "warning",
        "The model would never learn to stop.",
        " ".join(causes),
        tuple((number, at, at + 1) for number, at in ends if number in hidden or number in missing),
        tuple(fixes),
        "labels",
    )


def hides_eos(batch: Batch) -> bool:
    """Whether the labels in force would leave out an EOS along with the padding."""
    pad = batch.checkpoint.facts.pad
    return (
        label_rule(batch.case, batch.checkpoint) == "pad-id" and pad is not None and pad.id in batch.checkpoint.stop_ids
    )


def _ending_fixes(batch: Batch, was_cut: bool) -> list[Fix]:
    if batch.checkpoint.facts.eos is None:
        return []
    changes: dict[str, object] = {"append_eos": True}
    label, advice, code = "Append EOS", "", ""
    if was_cut and batch.plan.truncation_side == "right":
        longer = fitting_fix(batch, extra=0 if batch.case.append_eos else 1)
        changes |= longer[0].set if longer else {"truncation_side": "left"}
        label = f"{longer[0].label if longer else 'Cut from the left'}, ending in EOS"
    if hides_eos(batch):
        changes |= LABELS_BY_MASK.set
        label, advice, code = f"{label}, label by the mask", LABELS_BY_MASK.advice, LABELS_BY_MASK.code
    return [Fix(label, changes, ("split_special_tokens",) if batch.case.split_special_tokens else (), advice, code)]
