"""Rules about a batch that was made elsewhere, whose fields nothing has kept in step."""

from dataclasses import replace
from itertools import takewhile

from tokviz.encoding import IGNORED, Batch, Cells, Row
from tokviz.findings.finding import Finding, Fix, merged
from tokviz.findings.registry import rule
from tokviz.snippets import literal
from tokviz.wording import count, listing, sentence_case

_COLLATORS = Fix(
    "Use a collator that pads labels",
    advice="DataCollatorWithPadding leaves labels alone. For tags, use DataCollatorForTokenClassification.",
    code="collator = DataCollatorForSeq2Seq(tokenizer)  # pads labels with -100, on a decoder too",
)


@rule("pasted")
def shape_mismatch(batch: Batch) -> Finding | None:
    """Fields differ in shape, other than class labels and an encoder-decoder's labels.

    Fix: none.
    """
    assert batch.given
    misfits = dict(batch.given.misfits)
    if batch.is_ragged and any(row.labels is not None and len(row.labels) != len(row) for row in batch.rows):
        misfits["labels"] = "of other lengths"
    if not misfits:
        return None
    return Finding(
        "shape-mismatch",
        "error",
        f"input_ids is {batch.given.shape}, but {listing(f'{name} is {shape}' for name, shape in misfits.items())}.",
        "The model needs one value for each token, so pad and truncate every field alike.",
    )


@rule("pasted")
def ragged_labels(batch: Batch) -> Finding | None:
    """The inputs are padded and the labels are not.

    Fix: a collator that pads labels.
    """
    short = [n for n, row in enumerate(batch.rows) if row.labels is not None and len(row.labels) != len(row)]
    targets = {len(row.target) for row in batch.rows if isinstance(row.target, list)}
    if batch.is_ragged or not (short or len(targets) > 1):
        return None
    return Finding(
        "ragged-labels",
        "error",
        "The inputs are padded, and the labels are not.",
        "Labels of different lengths cannot be stacked into a tensor, or set against the tokens.",
        merged((n, len(batch.rows[n].labels or ()), len(batch.rows[n])) for n in short),
        (_COLLATORS,),
        "labels",
    )


@rule("pasted")
def mask_mismatch(batch: Batch) -> Finding | None:
    """Padding has mask 1, real text has mask 0, or a padded batch has no mask.

    Fix: the right mask.
    """
    assert batch.given
    if "attention_mask" in batch.given.misfits:
        return None
    fillers = _fillers(batch)
    right = [_right_mask(row, batch, fillers) for row in batch.rows]
    wrong = [
        (number, at, seen)
        for number, (row, mask) in enumerate(zip(batch.rows, right, strict=True))
        if mask != row.attention_mask
        for at, (seen, should) in enumerate(zip(row.attention_mask, mask, strict=True))
        if seen != should
    ]
    if not wrong:
        return None
    read = sum(seen for _, _, seen in wrong)
    faults = [
        *([f"reads {count(read, 'cell')} of padding as text"] if read else []),
        *([f"ignores {count(len(wrong) - read, 'real token')}"] if read < len(wrong) else []),
    ]
    fix = Fix(
        "Use the right mask",
        {"batch": {**(batch.case.batch or {}), "attention_mask": right}},
        advice="In your own code, keep the mask that the tokenizer or the collator returns, and pass it on.",
        code='model(input_ids=batch["input_ids"], attention_mask=batch["attention_mask"])',
    )
    return Finding(
        "mask-mismatch",
        "warning",
        f"The mask does not match the padding in {listing(batch.row_label(row) for row, _, _ in wrong)}."
        if batch.given.has_mask
        else "This batch is padded and has no attention_mask.",
        f"The model {listing(faults)}.",
        merged((row, at, at + 1) for row, at, _ in wrong),
        (fix,),
        "attention_mask",
    )


def _fillers(batch: Batch) -> set[int]:
    """The ids that are padding here. Without a PAD, people pad with EOS, UNK, a new token, or plain zeros."""
    facts = batch.checkpoint.facts
    if facts.pad:
        return {facts.pad.id}
    masked = {id for row in batch.rows for id, seen in zip(row.input_ids, row.attention_mask, strict=True) if not seen}
    usual = {id for id in masked if id in facts.specials or id >= facts.size or masked == {0}}
    return usual or ({facts.eos.id} if facts.eos else set())


def _right_mask(row: Row, batch: Batch, fillers: set[int]) -> list[int]:
    """Padding is a run of fillers at either end, less the one that may be a real BOS or EOS."""
    assert batch.given
    ids, facts = row.input_ids, batch.checkpoint.facts
    left = len(list(takewhile(fillers.__contains__, ids)))
    right = len(list(takewhile(fillers.__contains__, reversed(ids)))) if left < len(ids) else 0
    if batch.given.numbers_samples or (len(row.sample_starts) > 1 and not batch.given.has_mask):
        return row.attention_mask
    # Inside a row, a filler is the user's business, whatever its mask.
    mask = [seen if id in fillers else 1 for id, seen in zip(ids, row.attention_mask, strict=True)]
    if left and ((facts.bos and ids[left - 1] == facts.bos.id) or left == len(ids)):
        left -= 1
    if right and ids[-right] in batch.checkpoint.stop_ids:
        right -= 1
    return [0] * left + mask[left : len(ids) - right] + [0] * right


@rule("pasted")
def labels_on_padding(batch: Batch) -> Finding | None:
    """A label other than -100 stands where the mask is 0.

    Fix: set it to -100.
    """
    cells: list[Cells] = [
        (number, at, at + 1)
        for number, row in enumerate(batch.rows)
        if row.labels is not None and len(row.labels) == len(row)
        for at, (label, seen) in enumerate(zip(row.labels, row.attention_mask, strict=True))
        if not seen and label != IGNORED
    ]
    if not cells:
        return None
    labels = [
        [label if seen else IGNORED for label, seen in zip(row.labels or (), row.attention_mask, strict=False)]
        for row in batch.rows
    ]
    fix = Fix(
        "Ignore the padding",
        {"batch": {**(batch.case.batch or {}), "labels": labels}},
        advice="The loss looks at the labels alone, not at the mask.",
        code='batch["labels"] = batch["labels"].masked_fill(batch["attention_mask"] == 0, -100)',
    )
    return Finding(
        "labels-on-padding",
        "warning",
        f"{sentence_case(count(len(cells), 'cell'))} of padding {'has' if len(cells) == 1 else 'have'} a label.",
        "The model is trained to predict padding, and the loss looks better than it is.",
        merged(cells),
        (fix,),
        "labels",
    )


@rule("pasted")
def unknown_ids(batch: Batch) -> Finding | None:
    facts = batch.checkpoint.facts
    cells = [cell for number in range(len(batch.sources)) for cell in batch.cells(number, batch.unknown(number))]
    if not (cells and facts.unk):
        return None
    return Finding(
        "unknown-tokens",
        "warning",
        f"The batch holds this tokenizer's unknown token, {facts.unk.token}, in {count(len(cells), 'cell')}.",
        "It stands for text that the vocabulary lacks. Put the original text into Texts to see which characters.",
        merged(cells),
    )


def as_advice(finding: Finding) -> Finding:
    """A setting cannot change a batch that is already made, so a fix that sets one becomes advice for its maker."""

    def advised(fix: Fix) -> Fix:
        if not fix.set or "batch" in fix.set:
            return fix
        calls = {
            key: value
            for key, value in fix.set.items()
            if key not in ("label_rule", "append_eos", "pad_fix", "pad_token")
        }
        lines = [
            f"tokenizer.{key} = {literal(calls.pop(key))}"
            for key in ("padding_side", "truncation_side")
            if key in calls
        ]
        if "append_eos" in fix.set:
            lines.append("texts = [text + tokenizer.eos_token for text in texts]")
        if "pad_token" in fix.set:
            lines.append(f'tokenizer.add_special_tokens({{"pad_token": {literal(fix.set["pad_token"])}}})')
        if calls:
            function = "model.generate(**batch" if "max_new_tokens" in calls else "tokenizer(texts"
            lines.append(f"{function}, {', '.join(f'{key}={literal(value)}' for key, value in calls.items())})")
        advice = fix.advice or "Change the code that makes the batch."
        return Fix(fix.label, advice=advice, code="\n".join(filter(None, [*lines, fix.code])))

    return replace(finding, fixes=tuple(map(advised, finding.fixes)))
