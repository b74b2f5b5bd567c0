"""What a collator or a trainer does to the rows without raising, and that their batch alone does not show."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any, cast

from tokviz.checkpoints import Checkpoint
from tokviz.dataset.live.sources import Gap, Source
from tokviz.dataset.readers.rows import DataRow
from tokviz.encoding import IGNORED, Batch, Row
from tokviz.findings import Fault, Finding, Fix
from tokviz.findings.pictures.calls import pictures_not_passed
from tokviz.findings.registry import reports
from tokviz.findings.task.masking import nothing_masked
from tokviz.internals.datasets import filtered_out
from tokviz.wording import count

# Fields by which a model can tell the samples of a row apart.
_BOUNDARIES = frozenset({"position_ids", "cu_seq_lens_q", "seq_idx"})
_FEW_TOKENS = 32
_VERY_FEW_TOKENS = 8
_FEW_ROWS = 4
_SAMPLES = 32


def harms_in(batch: Batch, made: Any, rows: Sequence[DataRow]) -> Iterator[tuple[Finding, Sequence[DataRow]]]:
    """`made` is the batch as the collator gave it. Each finding comes with the rows that it holds for."""
    if finding := nothing_masked(batch):
        yield finding, rows
    if isinstance(made, Mapping) and (finding := pictures_not_passed(batch, made)):
        yield finding, [rows[number] for number, _, _ in finding.cells] if len(batch.rows) == len(rows) else rows
    if len(batch.rows) == len(rows) and batch.predicts_next:
        if lost := [row for row, after in zip(rows, batch.rows, strict=True) if _is_unmasked(row.inputs[0], after)]:
            yield _labels_overwritten(lost[0].number), lost
    elif len(batch.rows) == 1 < len(rows) and isinstance(made, Mapping) and _BOUNDARIES.isdisjoint(made):
        is_joined = sum(len(row.inputs[0].get("input_ids", ())) for row in rows) == len(batch.rows[0].real)
        if is_joined and batch.given and not (batch.given.numbers_samples or "attention_mask" in batch.given.misfits):
            yield _joined_without_positions(), rows


def _is_unmasked(before: Mapping[str, Any], after: Row) -> bool:
    labels, ids = before.get("labels"), before.get("input_ids")
    if not (isinstance(labels, list) and ids and after.labels and len(labels) == len(ids)):
        return False
    real = slice(after.real.start, after.real.stop)
    if labels == after.labels[real]:
        return False
    mask = before.get("attention_mask") or [1] * len(ids)
    cells = zip(compress(ids, mask), compress(labels, mask), after.input_ids[real], after.labels[real], strict=False)
    return any(was == IGNORED and id == kept == label for id, was, kept, label in list(cells)[1:])


@reports("labels-overwritten", "warning", "data set")
def _labels_overwritten(number: int) -> Fault:
    """The collator puts labels where the row has -100.

    Fix: a collator that keeps them.
    """
    code = "collator = DataCollatorForSeq2Seq(tokenizer)"
    return Fault(
        f"The collator overwrites the labels of row {number:,}.",
        "Tokens that the row masks with -100, such as its prompt, are learned.",
        fixes=(Fix("Keep your labels", advice="This collator only pads them, on a decoder too.", code=code),),
    )


@reports("packed-without-positions", "warning", "data set")
def _joined_without_positions() -> Fault:
    """The collator joins rows into one, and gives no `position_ids`.

    Fix: have it return them.
    """
    code = "collator = DataCollatorWithFlattening(return_position_ids=True)"
    return Fault(
        "The collator joins the rows of a batch into one, and gives no position_ids.",
        "The model reads each row as going on from the one before, and attends to that one too.",
        fixes=(Fix("Return position_ids", advice="They must start from 0 in each row.", code=code),),
    )


@reports("exceeds-model-limit", "error", "data set")
def batch_too_wide(width: int, positions: int) -> Fault:
    """Each row fits, and the collator pads or joins them past the model's positions.

    Fix: a narrower batch.
    """
    return Fault(
        f"The batch is {width:,} tokens wide, though each row fits, and the model takes {positions:,}.",
        "It has no position embedding for the rest, even for padding, so the forward pass raises.",
        fixes=(Fix("Make it narrower", advice="Pad to the longest row, and join rows only with position_ids."),),
    )


class Cuts:
    """The lengths at which rows reach the model, and a few of those rows beside what they were made from."""

    def __init__(self) -> None:
        self.lengths: Counter[int] = Counter()
        self.samples: list[tuple[int, Any, list[int]]] = []

    def add(self, number: int, item: Any, ids: list[int]) -> None:
        self.lengths[len(ids)] += 1
        if len(self.samples) < _SAMPLES:
            self.samples.append((number, item, ids))

    def finding(self, checkpoint: Checkpoint, settings: Sequence[int | None]) -> tuple[Finding, int, list[int]] | None:
        """With the count of its rows and the numbers of some. `settings` are lengths that something cuts at."""
        length = max(self.lengths, default=0)
        full = [sample for sample in self.samples if len(sample[2]) == length]
        if not full or 2 * self.lengths[length] <= self.lengths.total():
            return None
        wholes = [whole for _, item, ids in full if (whole := _whole_length(item, ids, checkpoint))]
        if wholes:
            is_cut = 2 * sum(whole > 2 * length or _FEW_TOKENS >= length < whole for whole in wholes) > len(wholes)
            finding = _rows_cut_short(length, f"Their texts have up to {max(wholes):,}.") if is_cut else None
        elif length in settings and length <= _FEW_TOKENS:
            finding = _rows_cut_short(length, "max_length is set to just that, so they may have been cut.")
        else:
            are_many = len({tuple(ids) for _, _, ids in full}) > _FEW_ROWS and len(self.lengths) == 1
            is_odd = are_many and length <= _VERY_FEW_TOKENS
            finding = _rows_cut_short(length, "They may have been cut.", is_a_guess=True) if is_odd else None
        return (finding, self.lengths[length], [number for number, _, _ in full]) if finding else None


def _whole_length(item: Any, ids: list[int], checkpoint: Checkpoint) -> int | None:
    """How long the row would be uncut, if the item still holds what it begins with."""
    values = list(item.values()) if isinstance(item, Mapping) else [item]
    specials = checkpoint.facts.specials
    wholes = checkpoint.plain_ids([each for each in values if isinstance(each, str)] or [""])
    if isinstance(item, Mapping) and isinstance(given := item.get("input_ids"), list):
        wholes += [given] if len(given) > len(ids) else []
    kept = [id for id in ids if id not in specials]
    words = ([id for id in whole if id not in specials] for whole in wholes)
    return max((len(ids) + len(each) - len(kept) for each in words if kept and each[: len(kept)] == kept), default=None)


@reports("rows-cut-short", ("warning", "note"), "data set")
def _rows_cut_short(length: int, evidence: str, is_a_guess: bool = False) -> Fault:
    """Most rows are cut to a few tokens, or to under half. A note where only their equal lengths suggest it.

    Fix: a longer `max_length`.
    """
    return Fault(
        f"The model gets only {count(length, 'token')} of each. {evidence}",
        "It never sees what truncation took.",
        fixes=(Fix("Make room", advice="Raise max_length where the rows are tokenized. It counts tokens."),),
        severity="note" if is_a_guess else "warning",
    )


def dropped_rows(source: Source) -> tuple[Finding | None, Gap | None]:
    """TRL's trainers filter their data by `max_length` when they are made."""
    args, data = source.trainer.args, cast(Any, source.data)
    length = getattr(args, "max_length", None)
    is_skipped = (getattr(args, "dataset_kwargs", None) or {}).get("skip_prepare_dataset")
    # TRL leaves rows with pictures as they are, for its collator.
    is_skipped = is_skipped or hasattr(source.collator, "processor")
    packs = getattr(args, "packing", False) and (source.is_trained_on or args.eval_packing is not False)
    if not (length and hasattr(source.trainer, "_prepare_dataset")) or is_skipped or packs or source.text_column:
        return None, None
    what = "rows that the trainer dropped"
    with suppress(LookupError):
        total = sum(_does_not_fit(row, length) for row in filtered_out(data))
        gap = what, f"{count(total, 'row')} had no room at max_length {length:,}"
        return (_rows_dropped(total, len(data), length), gap) if total else (None, None)
    return None, (what, f"it keeps no count of those with no room at max_length {length:,}")


def _does_not_fit(row: Mapping[str, Any], length: int) -> bool:
    """The user may have filtered the same table."""
    is_long = any(len(ids or ()) >= length for name, ids in row.items() if name.endswith("_ids"))
    return is_long or (isinstance(labels := row.get("labels"), list) and set(labels) <= {IGNORED})


@reports("rows-dropped", "warning", "data set")
def _rows_dropped(dropped: int, kept: int, length: int) -> Fault:
    """The trainer left out rows that have nothing to learn within `max_length`.

    Fix: a longer `max_length`.
    """
    return Fault(
        f"The trainer dropped {dropped:,} of {count(dropped + kept, 'row')} at max_length {length:,}.",
        f"The model never sees them, and the numbers of rows here count only the {kept:,} that are left.",
        fixes=(Fix("Make room", advice="Raise max_length in the trainer's config, or shorten the rows."),),
    )
