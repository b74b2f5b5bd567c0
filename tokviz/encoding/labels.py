"""The labels that a decoder is trained on."""

from collections.abc import Sequence

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint
from tokviz.encoding.batch import IGNORED, Row, Source
from tokviz.errors import TokvizError


def label_rule(case: Case, checkpoint: Checkpoint) -> str | None:
    """The rule in force. Only a decoder learns from its own ids, and a pasted batch brings its own labels."""
    derives = case.task == "train" and checkpoint.kind == "decoder" and case.batch is None
    return (case.label_rule or "pad-id") if derives else None


def make_labels(row: Row, rule: str, sources: Sequence[Source], checkpoint: Checkpoint) -> list[int]:
    if rule == "mask":
        return [id if seen else IGNORED for id, seen in zip(row.input_ids, row.attention_mask, strict=True)]
    if rule == "pad-id":
        pad = checkpoint.facts.pad
        return [IGNORED if pad and id == pad.id else id for id in row.input_ids]
    if not checkpoint.facts.has_offsets:
        raise TokvizError(
            'label_rule "answer" needs offsets, which this tokenizer does not give: use "mask".', label_rule=None
        )
    labels = [IGNORED] * len(row)
    for run in row.runs:
        for tokens in sources[run.source].answer_tokens:
            for token in range(max(tokens.start, run.first), min(tokens.stop, run.first + run.length)):
                labels[run.at + token - run.first] = row.input_ids[run.at + token - run.first]
    return labels
