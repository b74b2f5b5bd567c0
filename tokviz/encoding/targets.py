"""An encoder-decoder's targets: their call, their labels, and what the decoder is fed."""

from dataclasses import replace

from tokviz.case import Case
from tokviz.case.labels import IGNORED
from tokviz.checkpoints import Checkpoint
from tokviz.encoding.batch import Batch
from tokviz.encoding.plan import make_plan
from tokviz.errors import TokvizError


def target_case(case: Case, checkpoint: Checkpoint) -> Case:
    """The call for the targets. As in the library, they get the source's settings but may have their own length."""
    if checkpoint.kind != "encoder-decoder":
        lack, remedy = "no decoder", "pick an encoder-decoder such as google-t5/t5-small"
        if checkpoint.kind == "decoder":
            lack, remedy = "no separate decoder", "give them as completions, which are joined to the texts"
        raise TokvizError(f"The case has targets, and {checkpoint.origin.name} has {lack}: {remedy}.", targets=None)
    has_own_length = case.max_target_length is not None
    plan = make_plan(case, checkpoint.facts)
    cuts = bool(plan.truncation) or "truncation" in plan.idle or (has_own_length and case.truncation is None)
    max_length = case.max_target_length if has_own_length else case.max_length
    unset = ("targets", "max_target_length", "stride", "return_overflowing_tokens", "return_tensors")
    return case.model_copy(
        update={
            **dict.fromkeys((*unset, "return_token_type_ids")),
            "texts": case.targets,
            "max_length": max_length,
            "truncation": cuts or (None if max_length is None else False),
            "return_attention_mask": None if checkpoint.facts.returns_mask else True,
        }
    )


def with_target(batch: Batch, target: Batch) -> Batch:
    """Join the two. Target rows that have no labels yet get their ids, with -100 on padding."""
    rows = []
    for row in target.rows:
        pairs = zip(row.input_ids, row.attention_mask, strict=True)
        labels = [id if seen else IGNORED for id, seen in pairs] if row.labels is None else row.labels
        fed = row.decoder_input_ids or shifted_right(labels, batch.checkpoint)
        rows.append(replace(row, labels=labels, decoder_input_ids=fed))
    sources = (
        replace(row, target=rows[row.sample].labels, decoder_input_ids=rows[row.sample].decoder_input_ids)
        for row in batch.rows
    )
    return replace(batch, rows=tuple(sources), target=replace(target, rows=tuple(rows)))


def shifted_right(labels: list[int], checkpoint: Checkpoint) -> list[int] | None:
    """The model's `prepare_decoder_input_ids_from_labels`. None where no config names the ids that it uses."""
    model = checkpoint.model
    if model is None or model.pad_id is None or (model.decoder_start_id is None and not model.starts_from_last_label):
        return None
    ids = [model.pad_id if label == IGNORED else label for label in labels]
    if not ids:
        return []
    last = ids[len(ids) - ids.count(model.pad_id) - 1]
    return [last if model.starts_from_last_label else model.decoder_start_id or 0, *ids[:-1]]
