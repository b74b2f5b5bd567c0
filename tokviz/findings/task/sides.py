"""Rules about what padding does to a model's positions and pooling."""

from tokviz.encoding import Batch
from tokviz.findings.finding import Finding, Fix
from tokviz.findings.registry import rule
from tokviz.wording import listing, sentence_case


@rule("typed", "pasted")
def right_padded_generation(batch: Batch) -> Finding | None:
    """`generate` on a decoder, and a row ends in padding.

    Fix: pad left.
    """
    if batch.case.task != "generate" or batch.checkpoint.kind != "decoder":
        return None
    cells = tuple((n, row.real.stop, len(row)) for n, row in enumerate(batch.rows) if 0 < row.real.stop < len(row))
    if not cells:
        return None
    return Finding(
        "right-padded-generation",
        "warning",
        f"{sentence_case(listing(batch.row_label(row) for row, _, _ in cells))} would be continued from padding.",
        "A decoder writes after a row's last cell, even with the mask, so the reply will not follow the prompt.",
        cells,
        (Fix("Pad on the left", {"padding_side": "left"}),),
    )


@rule("typed", "pasted")
def left_padded_positions(batch: Batch) -> Finding | None:
    """`classify` or `train`, a row starts with padding, and the model counts positions by column or pools column 0.

    Fix: pad right, or `position_ids`.
    """
    model = batch.checkpoint.model
    shifts = bool(model and model.positions_follow_columns)
    pools = batch.checkpoint.kind == "encoder"
    if batch.case.task not in ("classify", "train") or not (shifts or pools):
        return None
    cells = tuple(
        (number, 0, row.real.start)
        for number, row in enumerate(batch.rows)
        if row.real.start and (pools or not row.position_ids or row.position_ids[row.real.start])
    )
    if not cells:
        return None
    harms = [
        *(["counts positions from column 0, so every token is read at the wrong position"] if shifts else []),
        *(["classifies from column 0, which now holds padding"] if pools else []),
    ]
    fixes = [Fix("Pad on the right", {"padding_side": "right"})]
    if batch.checkpoint.kind == "decoder":
        fixes.append(
            Fix(
                "Pass position_ids",
                advice="To keep left padding, count each row's positions from its first real token.",
                code='batch["position_ids"] = (batch["attention_mask"].cumsum(-1) - 1).clamp(min=0)',
            )
        )
    return Finding(
        "left-padded-positions",
        "warning",
        f"Left padding changes the result for {listing(batch.row_label(row) for row, _, _ in cells)}.",
        f"This model {', and it '.join(harms)}.",
        cells,
        tuple(fixes),
    )


@rule("typed", "pasted")
def model_pad_unset(batch: Batch) -> Finding | None:
    """`classify` on a decoder with several rows, and its config has no PAD id, or another one.

    Fix: set `model.config.pad_token_id`.
    """
    model, pad = batch.checkpoint.model, batch.checkpoint.facts.pad
    if batch.case.task != "classify" or not model or model.kind != "decoder" or len(batch.rows) < 2:
        return None
    if model.pad_id is None:
        headline = "The model refuses a batch until its config has a PAD id."
        detail = "A decoder classifies from each row's last real token, which it finds by config.pad_token_id."
    elif pad and pad.id != model.pad_id and any(row.real.stop < len(row) for row in batch.rows):
        headline = f"The model's config has PAD id {model.pad_id}, and these rows are padded with {pad.id}."
        detail = "It finds each row's last real token by that id, so it would classify from padding."
    else:
        return None
    fix = Fix(
        "Set the model's PAD id",
        advice="Giving the tokenizer a PAD does not tell the model.",
        code="model.config.pad_token_id = tokenizer.pad_token_id",
    )
    return Finding("model-pad-unset", "warning", headline, detail, fixes=(fix,))
