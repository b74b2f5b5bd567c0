"""Rules about pasted labels that stand on the wrong cells."""

from collections.abc import Callable

from tokviz.encoding import IGNORED, Batch, Cells, Row
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.labels.kinds import label_kind, token_labels, unfit
from tokviz.findings.pasted.advice import with_fields
from tokviz.findings.registry import rule
from tokviz.wording import count, listing, sentence_case

_SHIFT_BACK = """labels = batch["labels"].roll(1, dims=1)
labels[:, 0] = -100
if "attention_mask" in batch:
    labels[batch["attention_mask"] == 0] = -100
batch["labels"] = labels"""
_IGNORE_PADDING = 'batch["labels"] = batch["labels"].masked_fill(batch["attention_mask"] == 0, -100)'
_ALIGN_TAGS = """words = batch.word_ids(row)
labels = [
    -100 if word is None or word == before else tags[word]
    for before, word in zip([None, *words], words)
]"""


def _on_padding(row: Row, labels: list[int]) -> list[int]:
    if 0 not in row.attention_mask:
        return []
    return [at for at, seen in enumerate(row.attention_mask) if not seen and labels[at] != IGNORED]


def _is_stranded(row: Row, labels: list[int]) -> bool:
    """Whether a row has labels, and all are on padding, where no token can show them to be wrong."""
    return 0 < len(_on_padding(row, labels)) == len(labels) - labels.count(IGNORED)


def _moved(row: Row, labels: list[int], by: int) -> list[int]:
    """The labels `by` cells further right, with none left on padding."""
    return [
        labels[at - by] if seen and 0 <= at - by < len(row) else IGNORED for at, seen in enumerate(row.attention_mask)
    ]


def _mended_by(batch: Batch, move: Callable[[Row], int]) -> tuple[list[list[int]], tuple[Cells, ...]] | None:
    """The labels after that move, and the cells that were wrong, if the move mends every row that is wrong."""
    table = token_labels(batch)
    mended, cells = list(table or ()), []
    for number, (row, labels) in enumerate(zip(batch.rows, table or (), strict=False)):
        wrong = unfit(batch, row, labels)
        if not wrong and not _is_stranded(row, labels):
            continue
        moved = _moved(row, labels, move(row))
        if unfit(batch, row, moved) or set(moved) == {IGNORED}:
            if wrong:
                return None
            continue
        mended[number] = moved
        cells += [(number, at, at + 1) for at in (*wrong, *_on_padding(row, labels))]
    return (mended, merged(cells)) if cells else None


def _to_the_padded_side(row: Row) -> int:
    """How far labels that are padded at the other end must move. What would fall off must be their padding."""
    by, labels = row.real.start + row.real.stop - len(row), row.labels or []
    lost = labels[len(labels) - by :] if by > 0 else labels[:-by]
    filler = row.input_ids[0 if by > 0 else -1]
    return by if set(lost) <= {IGNORED, filler} else 0


@rule("labels-misplaced", "warning", "pasted", "labels", misleads=True, after=("label-out-of-range",))
def labels_misplaced(batch: Batch) -> Fault | None:
    """The labels are padded on the other side from the ids, or stand one cell away from their tokens.

    Fix: move them back.
    """
    kind = label_kind(batch)
    rows = zip(batch.rows, token_labels(batch) or (), strict=False)
    if not any(unfit(batch, row, labels) or _is_stranded(row, labels) for row, labels in rows):
        return None
    if found := _mended_by(batch, _to_the_padded_side):
        is_left = batch.rows[found[1][0][0]].real.start > 0
        ids, labels = ("left", "right") if is_left else ("right", "left")
        headline = f"The ids are padded on the {ids} side, and the labels on the {labels}."
        advice = "Pad the labels on the tokenizer's padding_side. DataCollatorForSeq2Seq does that, on a decoder too."
    elif kind != "tags" and (found := _mended_by(batch, lambda _: -1)):
        headline = "Each label stands one cell to the right of its token."
        advice = "Do not shift the labels. If a BOS was put before only the labels, put it before the ids too."
        for row, moved in zip(batch.rows, found[0], strict=True):
            if kind == "next" and len(row.real) > 1 and row.real.stop == len(row) and moved[-2] != IGNORED:
                moved[-1] = row.input_ids[-1]  # The move had pushed it off the row.
    elif kind == "masked" and (found := _mended_by(batch, lambda _: 1)):
        headline = "Each label stands one cell to the left of its token."
        advice = "Do not shift the labels: an encoder predicts each word in its own cell."
    else:
        return None
    fix = Fix("Move them back", with_fields(batch, labels=found[0]), advice=advice)
    detail = "The model is trained to give the wrong answer in each of those cells."
    return Fault(headline, detail, found[1], (fix,), "labels")


@rule("labels-already-shifted", "warning", "pasted", "labels", misleads=True, after=("label-out-of-range",))
def labels_already_shifted(batch: Batch) -> Fault | None:
    """A pasted decoder's labels are its ids moved one to the left.

    Fix: shift them back.
    """
    if label_kind(batch) != "next" or not (found := _mended_by(batch, lambda _: 1)):
        return None
    advice = "Pass the ids themselves as labels, with -100 on what is not to be learned."
    return Fault(
        "Each label is already the next token.",
        "The model shifts its labels by itself, so it would learn to predict two tokens ahead.",
        found[1],
        (Fix("Shift them back", with_fields(batch, labels=found[0]), advice=advice, code=_SHIFT_BACK),),
        "labels",
    )


@rule("labels-on-padding", "warning", "pasted", "labels", misleads=True, after=("labels-already-shifted",))
def labels_on_padding(batch: Batch) -> Fault | None:
    """A label other than -100 stands where the mask is 0.

    Fix: set it to -100.
    """
    rows = list(zip(batch.rows, token_labels(batch) or (), strict=False))
    cells = [(number, at, at + 1) for number, (row, labels) in enumerate(rows) for at in _on_padding(row, labels)]
    if not cells:
        return None
    fix = Fix(
        "Ignore the padding",
        with_fields(batch, labels=[_moved(row, labels, 0) for row, labels in rows]),
        advice="The loss looks at the labels alone, not at the mask.",
        code=_IGNORE_PADDING,
    )
    return Fault(
        f"{sentence_case(count(len(cells), 'cell'))} of padding {'has' if len(cells) == 1 else 'have'} a label.",
        "The model is trained to predict padding, and the loss looks better than it is.",
        merged(cells),
        (fix,),
        "labels",
    )


@rule("tags-misaligned", "warning", "pasted")
def tags_misaligned(batch: Batch) -> Fault | None:
    """A pasted batch has tags, and a special token has one.

    Fix: align by `word_ids`.
    """
    rows = batch.rows if label_kind(batch) == "tags" else ()
    cells = [(number, at, at + 1) for number, row in enumerate(rows) for at in unfit(batch, row, row.labels or ())]
    if not cells:
        return None
    tokens = batch.checkpoint.tokens([batch.rows[number].input_ids[at] for number, at, _ in cells])
    return Fault(
        f"A tag stands on {listing(tokens)}.",
        "Tags come one for each word, and special tokens and split words move the tokens along, "
        "so the other tags may be on the wrong tokens too.",
        merged(cells),
        (Fix("Align by word_ids", advice="Give each word's tag to its first token.", code=_ALIGN_TAGS),),
        "labels",
    )
