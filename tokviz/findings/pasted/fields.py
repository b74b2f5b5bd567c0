"""Rules about a batch that was made elsewhere, whose fields nothing has kept in step."""

from tokviz.case.missing import missing_in
from tokviz.encoding import Batch
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.labels.kinds import likely_task
from tokviz.findings.registry import rule
from tokviz.findings.text.vocabulary import only_letter_case
from tokviz.wording import count, listing

_COLLATORS = Fix(
    "Use a collator that pads labels",
    advice="DataCollatorWithPadding leaves labels alone. For tags, use DataCollatorForTokenClassification.",
    code="collator = DataCollatorForSeq2Seq(tokenizer)  # pads labels with -100, on a decoder too",
)


def _missing(batch: Batch) -> dict[str, list[tuple[int, str]]]:
    """By field. Only a field that could not be read as whole numbers can have any."""
    assert batch.given
    unread = [*batch.given.misfits, *(["labels"] if batch.rows[0].labels is None else [])]
    fields = {name: values for name in unread if (values := (batch.case.batch or {}).get(name)) is not None}
    is_one_row = len(batch.rows) == 1
    rows = {name: [values] if is_one_row and not _is_table(values) else values for name, values in fields.items()}
    return {name: found for name, values in rows.items() if (found := list(missing_in(values, may_be_text=True)))}


def _is_table(values: object) -> bool:
    return isinstance(values, list) and any(isinstance(each, list) for each in values)


@rule("missing-value", "error", "pasted")
def missing_value(batch: Batch) -> Fault | None:
    """A label, an answer's position or another value is None or NaN.

    Fix: fill it in, or drop the row.
    """
    missing = _missing(batch)
    if not missing:
        return None
    rows = sorted({min(row, len(batch.rows) - 1) for found in missing.values() for row, _ in found})
    names = {name for found in missing.values() for _, name in found}
    fix = Fix("Drop such rows", advice="Find out why the value is missing. Fill it in, or leave the row out.")
    if missing.keys() & {"start_positions", "end_positions"}:
        advice = "The answer may have been cut off, for which char_to_token gives None. Such a row takes 0 and 0."
        code = "if start is None or end is None:\n    start = end = 0"
        fix = Fix("Mark the row as unanswered", advice=advice, code=code)
    harm = "The loss becomes NaN, or raises." if names == {"NaN"} else "No tensor can be made of that."
    return Fault(
        f"A value of {listing(missing)} is missing in {listing(map(batch.row_label, rows))}.",
        f"It is {' or '.join(sorted(names))}. {harm}",
        merged((row, 0, len(batch.rows[row])) for row in rows),
        (fix,),
    )


@rule("shape-mismatch", "error", "pasted")
def shape_mismatch(batch: Batch) -> Fault | None:
    """Fields differ in shape, other than class labels and an encoder-decoder's labels."""
    assert batch.given
    # An answer's two positions are read together, so one with a missing value keeps the other from being read.
    explained = {name.replace("start", "end") for name in _missing(batch)} if batch.given.misfits else set()
    misfits = {
        name: shape for name, shape in batch.given.misfits.items() if name.replace("start", "end") not in explained
    }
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
    if batch.is_ragged or not (short or len(targets) > 1) or _missing(batch):
        return None
    return Fault(
        "The inputs are padded, and the labels are not.",
        "Labels of different lengths cannot be stacked into a tensor, or set against the tokens.",
        merged((n, len(batch.rows[n].labels or ()), len(batch.rows[n])) for n in short),
        (_COLLATORS,),
        "labels",
    )


@rule("unknown-tokens", "warning", "pasted", "labels", "targets", explained_by=("foreign-marker",))
def unknown_ids(batch: Batch) -> Fault | None:
    """Pasted ids or targets hold the UNK id."""
    facts = batch.checkpoint.facts
    cells = [cell for number in range(len(batch.sources)) for cell in batch.cells(number, batch.unknown(number))]
    if not (batch.given and cells and facts.unk):
        return None
    cased = only_letter_case(batch.checkpoint)
    cause = f" Its letters are all {cased} case, so the text may have been in the other." if cased else ""
    total = sum(len(source.ids) for source in batch.sources)
    return Fault(
        f"The unknown token {facts.unk.token} stands in {len(cells):,} of {count(total, 'cell')}.",
        f"It stands for text that the vocabulary lacks.{cause} Type the text into Texts to see which characters.",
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
