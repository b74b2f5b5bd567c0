"""Rules about the labels of a decoder that is fed by an encoder. Their cells count in those labels."""

from tokviz.encoding import IGNORED, Batch
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.labels.kinds import label_line
from tokviz.findings.pasted.advice import with_fields
from tokviz.findings.registry import rule
from tokviz.findings.screens import no_plain_text
from tokviz.wording import count, listing, sentence_case


@rule("start-token-in-labels", "warning", "pasted", "labels", misleads=True, after=("label-out-of-range",))
def start_token_in_labels(batch: Batch) -> Fault | None:
    """A target's labels begin with the token that the decoder starts from.

    Fix: cut it off.
    """
    model, targets = batch.checkpoint.model, batch.targets
    if not (model and targets) or model.starts_from_last_label or "decoder_input_ids" in (batch.case.batch or {}):
        return None
    start = model.decoder_start_id
    table = [row.labels or [] for row in targets.rows]
    begun = [number for number, row in enumerate(table) if len(row) > 1 and row[0] == start and row[1] != start]
    # Where the start token is PAD too, only some rows begin with it if they are padded on the left.
    if not begun or (start == model.pad_id and len(begun) < len(table)):
        return None
    labels = [[*row[1:], IGNORED] if number in begun else row for number, row in enumerate(table)]
    fix = Fix(
        "Cut it off",
        with_fields(batch, labels=labels),
        advice="The tokenizer may have written it. The model puts it before the labels by itself.",
        code='batch["labels"] = batch["labels"][:, 1:]' if len(begun) == len(table) else "",
    )
    return Fault(
        f"The labels begin with {batch.checkpoint.tokens([start or 0])[0]}, which the decoder starts from.",
        "The model adds that token by itself, so in training the decoder reads it twice, and later only once.",
        tuple((number, 0, 1) for number in begun),
        (fix,),
        label_line(batch),
    )


@rule("pad-in-labels", "warning", "pasted", "labels", misleads=True, after=("start-token-in-labels",))
def pad_in_labels(batch: Batch) -> Fault | None:
    """A pasted encoder-decoder's labels hold the PAD id; its cells count in the labels.

    Fix: set them to -100.
    """
    pad = batch.checkpoint.facts.pad
    if batch.targets is None or pad is None:
        return None
    labels, cells = [], []
    for number, row in enumerate(batch.targets.rows):
        given = row.labels or []
        # Where PAD is EOS too, the first one is the real end.
        end = given.index(pad.id) if pad.id in batch.checkpoint.stop_ids and pad.id in given else None
        padding = {at for at, label in enumerate(given) if label == pad.id and at != end}
        labels.append([IGNORED if at in padding else label for at, label in enumerate(given)])
        cells += [(number, at, at + 1) for at in padding]
    if not cells:
        return None
    fix = Fix(
        "Ignore the padding",
        with_fields(batch, labels=labels),
        advice="Tokenize the targets without padding, and let the collator pad them with -100.",
        code="collator = DataCollatorForSeq2Seq(tokenizer, model=model)",
    )
    return Fault(
        f"The labels hold {pad.token} in {count(len(cells), 'cell')}.",
        "Only -100 is left out of the loss, so the model is trained to write padding, and the loss looks too good.",
        merged(cells),
        (fix,),
        label_line(batch),
    )


@rule("labels-misplaced", "warning", "pasted", "labels", misleads=True, after=("pad-in-labels",))
def targets_padded_left(batch: Batch) -> Fault | None:
    """An encoder-decoder's labels are padded on the left.

    Fix: pad them on the right.
    """
    targets = batch.targets
    if targets is None or batch.checkpoint.kind != "encoder-decoder" or "decoder_input_ids" in (batch.case.batch or {}):
        return None
    late = [(number, 0, row.real.start) for number, row in enumerate(targets.rows) if row.real.start]
    if not late:
        return None
    labels = [(row.labels or [])[row.real.start :] + [IGNORED] * row.real.start for row in targets.rows]
    fix = Fix("Pad on the right", with_fields(batch, labels=labels), advice="Always pad targets on the right.")
    return Fault(
        f"The labels of {listing(targets.row_label(number) for number, _, _ in late)} are padded on the left side.",
        "The decoder is fed that padding before the target, which never happens when it generates.",
        tuple(late),
        (fix,),
        label_line(batch),
    )


# It runs before the labels are mended, since their fixes leave out the decoder's inputs.
@rule("labels-misplaced", "warning", "pasted", "labels", misleads=True)
def decoder_inputs_differ(batch: Batch) -> Fault | None:
    """`decoder_input_ids` are not the labels moved one to the right.

    Fix: leave them out.
    """
    targets = batch.targets
    cells = [
        (number, at, at + 1)
        for number, row in enumerate(targets.rows if targets else ())
        for at, (label, fed) in enumerate(zip(row.labels or (), (row.decoder_input_ids or [])[1:], strict=False))
        if label != fed and batch.checkpoint.has_id(label) and (row.labels or [])[at + 1] != IGNORED
    ]
    if not cells:
        return None
    fix = Fix(
        "Let the model derive them",
        with_fields(batch, decoder_input_ids=None),
        advice="Leave out decoder_input_ids. The model makes them from the labels.",
    )
    return Fault(
        "decoder_input_ids are not the labels moved one to the right.",
        "The decoder must read each label one step after it has written it, or it learns to copy or to skip.",
        merged(cells),
        (fix,),
        label_line(batch),
    )


@rule("eos-not-learned", "warning", "typed", "pasted", "labels", screen=no_plain_text)
def targets_never_end(batch: Batch) -> Fault | None:
    """An encoder-decoder's target has no EOS.

    Fix: end the targets in EOS.
    """
    targets, checkpoint = batch.targets, batch.checkpoint
    if targets is None or checkpoint.kind != "encoder-decoder" or not checkpoint.stop_ids:
        return None
    # Some tokenizers put a language code after the EOS.
    open_ends = [
        (number, row.real.stop - 1, row.real.stop)
        for number, row in enumerate(targets.rows)
        if row.real and checkpoint.stop_ids.isdisjoint(row.input_ids[at] for at in row.real[-2:])
    ]
    if not open_ends:
        return None
    pad = checkpoint.facts.pad
    cause = "Add the special tokens to the targets, and cut them with the tokenizer, which keeps the EOS."
    if batch.given and pad and pad.id in checkpoint.stop_ids:
        cause = "PAD is EOS here, so it may be masked as padding. Take the -100 from the targets' mask instead."
    unset = ("add_special_tokens",) if batch.case.add_special_tokens is False else ()
    rows = sentence_case(listing(targets.row_label(number) for number, _, _ in open_ends))
    return Fault(
        "The model would never learn to stop.",
        f"{rows} {'has' if len(open_ends) == 1 else 'have'} no EOS among the labels.",
        tuple(open_ends) if batch.given else (),
        (Fix("End the targets in EOS", unset=unset, advice=cause),),
        label_line(batch),
    )
