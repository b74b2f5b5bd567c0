"""What a batch's labels are, and so what must hold of them."""

from collections.abc import Sequence
from itertools import compress, count
from operator import ne
from typing import Literal

from tokviz.case import Task
from tokviz.encoding import IGNORED, Batch, Row

# The row's own ids, the words under masks, a tag for each word, a class for each row, or a decoder's targets.
LabelKind = Literal["next", "masked", "tags", "classes", "targets"]


def label_kind(batch: Batch) -> LabelKind | None:
    if batch.targets:
        return "targets"
    if batch.rows[0].labels is None:
        return None if batch.rows[0].target is None else "classes"
    if batch.predicts_next:
        return "next"
    has_tags = batch.case.tags or batch.case.task == "classify" or batch.checkpoint.head == "TokenClassification"
    return "tags" if has_tags else "masked"


def class_count(batch: Batch) -> int | None:
    """How many classes the labels may name, where the checkpoint has the head that they are for."""
    model, head = (
        batch.checkpoint.model,
        "TokenClassification" if label_kind(batch) == "tags" else "SequenceClassification",
    )
    return len(model.label_ids) or 2 if model and batch.checkpoint.head == head else None


def token_labels(batch: Batch) -> list[list[int]] | None:
    """The labels, if there is one for each token of each row."""
    labels = [row.labels for row in batch.rows if row.labels is not None and len(row.labels) == len(row)]
    return labels if len(labels) == len(batch.rows) and not batch.is_target else None


def unfit(batch: Batch, row: Row, labels: Sequence[int]) -> list[int]:
    """The attended positions whose label cannot be right for the token that stands there."""
    kind, mask = label_kind(batch), batch.checkpoint.facts.mask
    cells = enumerate(zip(row.input_ids, labels, row.attention_mask, strict=False))
    if kind == "next":
        differing = compress(count(), map(ne, row.input_ids, labels))
        return [at for at in differing if labels[at] != IGNORED and row.attention_mask[at]]
    if kind == "masked":
        return [at for at, (id, label, seen) in cells if mask and id == mask.id and label in (id, IGNORED) and seen]
    return [
        at
        for at, (id, label, seen) in cells
        if label != IGNORED and row.special_tokens_mask[at] and seen and not (mask and id == mask.id)
    ]


def label_line(batch: Batch) -> str:
    """The line of the grid that holds the labels."""
    return "target" if batch.target else "labels"


def likely_task(batch: Batch) -> Task | None:
    """What a batch with these labels is for."""
    kind = label_kind(batch)
    if kind is None:
        return "train" if batch.pairs or batch.rows[0].answer is not None else None
    return "classify" if kind == "classes" else "train"
