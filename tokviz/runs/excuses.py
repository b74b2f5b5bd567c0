"""Warnings that become notes, where a run shows what a pasted batch cannot: that they do no harm."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from tokviz.encoding import Batch
from tokviz.encoding.filler import right_masks
from tokviz.findings import Finding
from tokviz.findings.finding import gravest_first
from tokviz.findings.pasted.mask import mask_mismatch
from tokviz.findings.task.training import eos_not_learned
from tokviz.runs.batches import writes
from tokviz.runs.judged import Judged
from tokviz.runs.recording import Call

OF_LEARNING = (eos_not_learned.code, "answer-truncated")


def excused(finding: Finding, call: Call, batch: Batch, gets_texts: bool) -> Finding:
    """By the call alone. `gets_texts` is whether its model ever gets more than dummies."""
    if finding.severity != "warning" or call.error or "labels" in call.fields:
        return finding
    if gets_texts and is_a_dummy(call):
        why = "The batch is all zeros or all ones, so it may be a warm-up."
    elif (
        finding.code == mask_mismatch.code
        and call.kind == "evaluation"
        and writes(batch.checkpoint)
        and batch.checkpoint.kind == "decoder"
        and "attention_mask" not in call.fields
        and all(mask == sorted(mask, reverse=True) for mask in right_masks(batch))
    ):
        why = "No token sees the padding after it, so this harms only code that reads the outputs at the padding."
    else:
        return finding
    return replace(finding, severity="note", detail=f"{finding.detail} {why}")


def is_a_dummy(call: Call) -> bool:
    rows = call.fields.get("input_ids")
    if not (isinstance(rows, list) and rows and isinstance(rows[0], list)):
        return False
    return any(rows == [[id] * len(rows[0])] * len(rows) for id in (0, 1))


def with_sampled_answers(judged: list[Judged]) -> Iterator[Judged]:
    """In reinforcement learning the model writes its own answers, and some always reach the limit of `generate`."""
    prompts: defaultdict[int, set[tuple[int, ...]]] = defaultdict(set)

    def softened(finding: Finding, rows: list[tuple[int, ...]]) -> Finding:
        named = [rows[row] for row, _, _ in finding.cells] if finding.code in OF_LEARNING else []
        if named and all(any(ids[:-new] in given for new, given in prompts.items()) for ids in named):
            return replace(finding, severity="note", detail="The model wrote up to the limit of generate there.")
        return finding

    for each in judged:
        if len(each.reports) == 1 and (batch := each.reports[0].batch):
            rows = [tuple(row.real_ids) for row in batch.rows]
            if batch.case.max_new_tokens:
                prompts[batch.case.max_new_tokens].update(rows)
            each = replace(each, findings=tuple(softened(one, rows) for one in each.findings))
        yield each


def with_stops_of_the_whole_run(judged: list[Judged]) -> list[Judged]:
    """Rows that were cut, or sliced from a long text, end in no EOS. The model learns to stop from the others."""
    stopping = {
        each.call.model
        for each in judged
        if each.call.kind == "training" and any(one.batch and _learns_a_stop(one.batch) for one in each.reports)
    }
    scoring = {each.call.model for each in judged if each.call.has_backward is False}
    scoring -= {each.call.model for each in judged if each.call.has_backward}

    def softened(finding: Finding, each: Judged) -> Finding:
        is_grave = (finding.code, finding.severity) == (eos_not_learned.code, "warning")
        if not is_grave or len(each.reports) > 1 or not (batch := each.reports[0].batch):
            return finding
        if any(batch.rows[row].input_ids[at] in batch.checkpoint.stop_ids for row, at, _ in finding.cells):
            return finding
        if each.call.model in scoring:
            return replace(
                finding, severity="note", headline="No gradient was taken, so these rows may be only scored."
            )
        if each.call.model in stopping:
            return replace(finding, severity="note", headline="The model learns to stop from other rows, not these.")
        if len(batch.rows) > 1 and len(widths) == 1 and not any(row.turns for row in batch.rows):
            return replace(finding, severity="note", headline="These rows may be blocks of a longer text.")
        return finding

    widths = {len(row.real) for each in judged for one in each.reports if one.batch for row in one.batch.rows}
    return [replace(each, findings=gravest_first(softened(one, each) for one in each.findings)) for each in judged]


def _learns_a_stop(batch: Batch) -> bool:
    stops = batch.checkpoint.stop_ids
    return any(
        row.input_ids[at] in stops for row in batch.rows if row.labels is not None for at in row.learned(row.real[1:])
    )
