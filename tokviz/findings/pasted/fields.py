"""Rules about a batch that was made elsewhere, whose fields nothing has kept in step."""

from tokviz.encoding import Batch
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.labels.kinds import likely_task
from tokviz.findings.registry import rule
from tokviz.wording import count, listing

_COLLATORS = Fix(
    "Use a collator that pads labels",
    advice="DataCollatorWithPadding leaves labels alone. For tags, use DataCollatorForTokenClassification.",
    code="collator = DataCollatorForSeq2Seq(tokenizer)  # pads labels with -100, on a decoder too",
)


@rule("shape-mismatch", "error", "pasted")
def shape_mismatch(batch: Batch) -> Fault | None:
    """Fields differ in shape, other than class labels and an encoder-decoder's labels."""
    assert batch.given
    misfits = dict(batch.given.misfits)
    if batch.is_ragged and any(row.labels is not None and len(row.labels) != len(row) for row in batch.rows):
        misfits["labels"] = "of other lengths"
    if not misfits:
        return None
    return Fault(
        f"input_ids is {batch.given.shape}, but {listing(f'{name} is {shape}' for name, shape in misfits.items())}.",
        "The model needs one value for each token, so pad and truncate every field alike.",
    )


@rule("ragged-labels", "error", "pasted")
def ragged_labels(batch: Batch) -> Fault | None:
    """The inputs are padded and the labels are not.

    Fix: a collator that pads labels.
    """
    short = [n for n, row in enumerate(batch.rows) if row.labels is not None and len(row.labels) != len(row)]
    targets = {len(row.target) for row in batch.rows if isinstance(row.target, list)}
    if batch.is_ragged or not (short or len(targets) > 1):
        return None
    return Fault(
        "The inputs are padded, and the labels are not.",
        "Labels of different lengths cannot be stacked into a tensor, or set against the tokens.",
        merged((n, len(batch.rows[n].labels or ()), len(batch.rows[n])) for n in short),
        (_COLLATORS,),
        "labels",
    )


@rule("unknown-tokens", "warning", "pasted", explained_by=("foreign-marker",))
def unknown_ids(batch: Batch) -> Fault | None:
    """A pasted batch holds the UNK id."""
    facts = batch.checkpoint.facts
    cells = [cell for number in range(len(batch.sources)) for cell in batch.cells(number, batch.unknown(number))]
    if not (cells and facts.unk):
        return None
    return Fault(
        f"The batch holds this tokenizer's unknown token, {facts.unk.token}, in {count(len(cells), 'cell')}.",
        "It stands for text that the vocabulary lacks. Put the original text into Texts to see which characters.",
        merged(cells),
    )


@rule("task-not-set", "note", "pasted", "labels", is_about_the_call=True)
def task_not_set(batch: Batch) -> Fault | None:
    """A pasted batch has labels, and no task is set.

    Fix: the task that such labels are for.
    """
    task = likely_task(batch)
    if batch.case.task is not None or task is None:
        return None
    return Fault(
        "This batch has labels, and no task is set.",
        f"Set the task to {task} to have everything checked that matters for it.",
        fixes=(Fix(f"Set the task to {task}", {"task": task}),),
    )
