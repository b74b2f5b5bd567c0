"""Rules about a pasted label that has the wrong value."""

from tokviz.encoding import IGNORED, Batch
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.labels.kinds import class_count, label_kind, label_line, token_labels, unfit
from tokviz.findings.pasted.advice import with_fields
from tokviz.findings.registry import rule
from tokviz.wording import count, listing, quote


@rule("label-out-of-range", "error", "pasted", "labels", misleads=True, after=("mask-mismatch",))
def label_out_of_range(batch: Batch) -> Fault | None:
    """A label is negative and not -100, or is past the vocabulary or the model's classes.

    Fix: -100 for what is not to be learned; as many classes as the labels need.
    """
    kind, rows = label_kind(batch), (batch.targets or batch).rows
    is_classes = kind in ("tags", "classes")
    bound = class_count(batch) if is_classes else batch.checkpoint.vocabulary_size
    table = [[row.target] if kind == "classes" else row.labels or [] for row in rows]
    # One output, or labels that are no whole numbers, mean a regression.
    if kind == "classes" and (bound == 1 or not all(type(label) is int for (label,) in table)):
        return None
    wrong = {
        (number, at): label
        for number, labels in enumerate(table)
        if _may_be_out_of_range(labels, bound)
        for at, label in enumerate(labels)
        if label != IGNORED and not 0 <= label < (bound or label + 1)
        if kind != "next" or rows[number].input_ids[at : at + 1] != [label]
    }
    if not wrong:
        return None
    cause = f"The loss raises on it, because only {IGNORED} means “do not learn this”."
    if max(wrong.values()) > 0:
        has = f"{bound:,} classes" if is_classes else f"{bound:,} ids"
        cause = f"The loss raises on it, because the model has {has}, counted from 0."
    whole_rows = ((number, 0, len(rows[number])) for number, _ in wrong)
    cells = ((number, at, at + 1) for number, at in wrong if at < len(rows[number]))
    return Fault(
        f"The labels hold {listing(map(str, sorted(set(wrong.values()))))}.",
        cause,
        merged(whole_rows if kind == "classes" else cells),
        (_into_range(batch, table, wrong),),
        "tokens" if kind == "classes" else label_line(batch),
    )


def _may_be_out_of_range(labels: list[int], bound: int | None) -> bool:
    used = set(labels) - {IGNORED}
    return bool(used) and (min(used) < 0 or (bound is not None and max(used) >= bound))


def _into_range(batch: Batch, table: list[list[int]], wrong: dict[tuple[int, int], int]) -> Fix:
    kind, most = label_kind(batch), max(wrong.values())
    if kind in ("tags", "classes") and most > 0:
        return Fix(
            "Match the classes",
            advice="Number the classes from 0. If there are more than the checkpoint has, give the model a new head.",
            code=f"model = type(model).from_pretrained(name, num_labels={most + 1}, ignore_mismatched_sizes=True)",
        )
    if kind == "classes":
        return Fix(
            "Drop those rows", advice="They may have no label: many data sets give -1 to such rows, as in a test split."
        )
    labels = [list(row) for row in table]
    for (number, at), label in wrong.items():
        in_cell = batch.rows[number].input_ids[at : at + 1] if kind == "next" and label > 0 else []
        labels[number][at] = in_cell[0] if in_cell else IGNORED
    if most > 0:
        advice = "The labels may come from another tokenizer, or from one with added tokens."
        return Fix("Mend them", with_fields(batch, labels=labels), advice=advice)
    code = 'batch["labels"] = batch["labels"].masked_fill(batch["labels"] < 0, -100)'
    return Fix(
        "Use -100", with_fields(batch, labels=labels), advice="Use -100 for what is not to be learned.", code=code
    )


@rule("wrong-label", "warning", "pasted", "labels", misleads=True, after=("labels-on-padding", "labels-misplaced"))
def wrong_label(batch: Batch) -> Fault | None:
    """A decoder's label is neither -100 nor the id in its cell, or a masked word has no label to restore.

    Fix: labels that are copied from the ids.
    """
    kind, table = label_kind(batch), token_labels(batch)
    if kind not in ("next", "masked") or table is None:
        return None
    cells = [(number, at) for number, row in enumerate(batch.rows) for at in unfit(batch, row, table[number])]
    if not cells:
        return None
    number, at = cells[0]
    token, label = map(quote, batch.checkpoint.tokens([batch.rows[number].input_ids[at], table[number][at]]))
    if kind == "masked":
        headline = f"{token} has no word to restore in {count(len(cells), 'cell')}."
        detail = "Its label is -100 or the mask itself, so the labels may have been copied after the words were masked."
        fix = Fix("Copy the labels first", advice="Copy the ids before you mask them, as the usual collator does.")
    else:
        headline = f"The label is another token than the id in {count(len(cells), 'cell')}."
        detail = (
            f"In {batch.row_label(number)}, {token} has the label {label}. A decoder's labels are its own ids, "
            "so these may have been tokenized apart from the text, or changed afterwards."
        )
        mask = batch.checkpoint.facts.mask
        if mask and any(batch.rows[number].input_ids[at] == mask.id for number, at in cells):
            detail = f"Words are hidden behind {mask.token}, as with mlm=True. A decoder's labels are its own ids."
        labels = [list(row) for row in table]
        for number, at in cells:
            labels[number][at] = batch.rows[number].input_ids[at]
        fix = Fix(
            "Copy the ids",
            with_fields(batch, labels=labels),
            advice="Tokenize the whole text once and copy its ids. If these labels are tags, set the task to classify.",
            code='example["labels"] = list(example["input_ids"])',
        )
    cells_found = merged((number, at, at + 1) for number, at in cells)
    return Fault(headline, detail, cells_found, (fix,), "labels")
