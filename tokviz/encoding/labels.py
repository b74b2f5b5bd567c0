"""The labels that a decoder is trained on."""

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint
from tokviz.encoding.batch import IGNORED, Row


def label_rule(case: Case, checkpoint: Checkpoint) -> str | None:
    """The rule in force. Only a decoder learns from its own ids; other models have no labels to derive from them."""
    return (case.label_rule or "pad-id") if case.task == "train" and checkpoint.kind == "decoder" else None


def make_labels(row: Row, rule: str, checkpoint: Checkpoint) -> list[int]:
    if rule == "mask":
        return [id if seen else IGNORED for id, seen in zip(row.input_ids, row.attention_mask, strict=True)]
    pad = checkpoint.facts.pad
    return [IGNORED if pad and id == pad.id else id for id in row.input_ids]
