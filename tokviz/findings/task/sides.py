"""Rules about what padding does to a model's positions and pooling."""

from tokviz.checkpoints.facts.model import Pooling
from tokviz.encoding import Batch, Row
from tokviz.findings.finding import Fault, Fix
from tokviz.findings.registry import rule
from tokviz.findings.screens import no_plain_text
from tokviz.wording import listing, sentence_case

_PER_TOKEN_HEADS = ("TokenClassification", "QuestionAnswering")


@rule("right-padded-generation", "warning", "typed", "pasted", tasks=("generate",), screen=no_plain_text)
def right_padded_generation(batch: Batch) -> Fault | None:
    """`generate` on a decoder, and a row ends in padding.

    Fix: pad left.
    """
    if batch.checkpoint.kind != "decoder":
        return None
    cells = tuple((n, row.real.stop, len(row)) for n, row in enumerate(batch.rows) if 0 < row.real.stop < len(row))
    if not cells:
        return None
    return Fault(
        f"{sentence_case(listing(batch.row_label(row) for row, _, _ in cells))} would be continued from padding.",
        "A decoder writes after a row's last cell, even with the mask, so the reply will not follow the prompt.",
        cells,
        (Fix("Pad on the left", {"padding_side": "left"}),),
    )


def pooled_cell(batch: Batch) -> Pooling:
    """Where the model reads off a whole row, if this batch asks it to."""
    checkpoint, row = batch.checkpoint, batch.rows[0]
    is_per_token = row.labels is not None or row.answer is not None or checkpoint.head in _PER_TOKEN_HEADS
    classifies = batch.case.task == "classify" or row.target is not None or checkpoint.head == "SequenceClassification"
    is_embedder = bool(checkpoint.model and checkpoint.model.sentence_limit)
    if is_per_token or not (classifies or is_embedder):
        return "mask"
    return checkpoint.model.pooling if checkpoint.model else "first" if checkpoint.kind == "encoder" else "mask"


def _left_padding_harms(batch: Batch, row: Row) -> list[str]:
    model, task = batch.checkpoint.model, batch.case.task
    if not row.real.start:
        return []
    # generate() counts a decoder's positions from the mask, but leaves an encoder's as they are.
    is_corrected = (task == "generate" and batch.checkpoint.kind == "decoder") or (
        row.position_ids and not row.position_ids[row.real.start]
    )
    shifts = model and (
        model.positions_follow_columns or (model.positions_follow_ids and row.input_ids[0] != model.pad_id)
    )
    harms = {
        "counts positions from column 0, so every token is read at the wrong position": shifts and not is_corrected,
        "classifies from column 0, which now holds padding": pooled_cell(batch) == "first",
        "reads the padding in spite of the mask": model and model.ignores_mask and task != "generate",
    }
    return [harm for harm, holds in harms.items() if holds]


@rule(
    "left-padded-positions", "warning", "typed", "pasted", tasks=("classify", "generate", "train"), screen=no_plain_text
)
def left_padded_positions(batch: Batch) -> Fault | None:
    """A task is set, a row starts with padding, and the model counts positions by column or classifies from column 0.

    Fix: pad right, or `position_ids`.
    """
    harmed = {number: harms for number, row in enumerate(batch.rows) if (harms := _left_padding_harms(batch, row))}
    if not harmed:
        return None
    cells = tuple((number, 0, batch.rows[number].real.start) for number in harmed)
    harms = next(iter(harmed.values()))
    fixes = [Fix("Pad on the right", {"padding_side": "right"})]
    model = batch.checkpoint.model
    if batch.checkpoint.kind == "decoder" and model and model.positions_follow_columns and not model.ignores_mask:
        fixes.append(
            Fix(
                "Pass position_ids",
                advice="To keep left padding, count each row's positions from its first real token.",
                code='batch["position_ids"] = (batch["attention_mask"].cumsum(-1) - 1).clamp(min=0)',
            )
        )
    return Fault(
        f"Left padding changes the result for {listing(batch.row_label(row) for row, _, _ in cells)}.",
        f"This model {', and it '.join(harms)}.",
        cells,
        tuple(fixes),
    )


@rule(
    "right-padded-pooling", "warning", "typed", "pasted", tasks=("classify", "generate", "train"), screen=no_plain_text
)
def right_padded_pooling(batch: Batch) -> Fault | None:
    """A row ends in padding, and the model classifies from the last column, as XLNet does.

    Fix: pad left.
    """
    cells = tuple((n, row.real.stop, len(row)) for n, row in enumerate(batch.rows) if 0 < row.real.stop < len(row))
    if not cells or pooled_cell(batch) != "last":
        return None
    return Fault(
        f"Right padding changes the result for {listing(batch.row_label(row) for row, _, _ in cells)}.",
        "This model classifies from the last column, which now holds padding.",
        cells,
        (Fix("Pad on the left", {"padding_side": "left"}),),
    )


@rule(
    "model-pad-unset",
    ("warning", "error"),
    "typed",
    "pasted",
    tasks=("classify",),
    screen=lambda texts: texts.all_if(texts.checkpoint.kind == "decoder"),
)
def model_pad_unset(batch: Batch) -> Fault | None:
    """A decoder classifies several rows, and its config has another PAD id or none. An error if it is live and raises.

    Fix: set `model.config.pad_token_id`.
    """
    model = batch.checkpoint.model
    if not model or model.kind != "decoder" or len(batch.rows) < 2:
        return None
    fillers = {row.input_ids[-1] for row in batch.rows if 0 < row.real.stop < len(row)} - {model.pad_id}
    raises = model.pad_id is None and model.is_live and batch.checkpoint.head == "SequenceClassification"
    if model.pad_id is None:
        headline = "The model refuses a batch until its config has a PAD id."
        detail = "A decoder classifies from each row's last real token, which it finds by config.pad_token_id."
    elif fillers:
        headline = f"The model's config has PAD id {model.pad_id}, and these rows are padded with {min(fillers)}."
        detail = "It finds each row's last real token by that id, so it would classify from padding."
    else:
        return None
    advice = "Giving the tokenizer a PAD does not tell the model."
    if not model.is_live:
        advice += " This goes by its config.json: if you or a Trainer have set the id since, all is well."
    pad = batch.checkpoint.facts.pad
    # The rows may have been padded by another tokenizer than the one at hand.
    id = min(fillers) if fillers and not (pad and pad.id in fillers) else "tokenizer.pad_token_id"
    code = f"model.config.pad_token_id = {id}"
    if not (pad or fillers):
        code = f"tokenizer.pad_token = tokenizer.eos_token\n{code}"
    fix = Fix("Set the model's PAD id", advice=advice, code=code)
    return Fault(headline, detail, fixes=(fix,), severity="error" if raises else "warning")
