"""Rules about labels that stand on the wrong tokens."""

from itertools import pairwise

from tokviz.case import Case
from tokviz.encoding import IGNORED, Batch, Cells
from tokviz.encoding.chats.rendering import render_chats
from tokviz.encoding.labels import label_rule
from tokviz.errors import TokvizError
from tokviz.findings.finding import Finding, Fix, merged
from tokviz.findings.registry import rule
from tokviz.wording import count, listing

_KEEP_LABELS = (
    "DataCollatorForLanguageModeling overwrites labels that you made, so that the prompt is learned again. "
    "DataCollatorForSeq2Seq keeps them, on a decoder too."
)
_ALIGN_TAGS = """words = batch.word_ids(row)
labels = [
    -100 if word is None or word == before else tags[word]
    for before, word in zip([None, *words], words)
]"""


def _relabelled(batch: Batch, labels: list[list[int]]) -> dict[str, object]:
    """The change that gives a pasted batch other labels. What was derived from the old ones goes."""
    fields = {name: value for name, value in (batch.case.batch or {}).items() if name != "decoder_input_ids"}
    return {"batch": {**fields, "labels": labels}}


@rule("typed", "pasted")
def prompt_is_trained(batch: Batch) -> Finding | None:
    """`train` on chats or completions, and the prompt has labels.

    Fix: `answer` labels, with a collator that keeps them.
    """
    if batch.case.task != "train" or not batch.predicts_next or batch.rows[0].labels is None:
        return None
    prompts = _pasted_prompts(batch) if batch.given else _prompts(batch)
    cells = [
        (number, at, at + 1)
        for number, start, stop in prompts
        for at, label in enumerate((batch.rows[number].labels or [])[start:stop], start)
        if at and label != IGNORED
    ]
    if not cells:
        return None
    code = "collator = DataCollatorForSeq2Seq(tokenizer)"
    return Finding(
        "prompt-is-trained",
        "note",
        f"The prompt is learned too, in {count(len(cells), 'token')}.",
        "The model is trained to write prompts as well as answers, and a long prompt outweighs a short answer.",
        merged(cells),
        (Fix("Learn only the answers", {"label_rule": "answer"}, advice=_KEEP_LABELS, code=code),),
        "labels",
    )


def _prompts(batch: Batch) -> list[Cells]:
    """The cells before the first answer of each input."""
    if label_rule(batch.case, batch.checkpoint) == "answer":
        return []
    return [
        (number, run.at, run.at + max(min(run.length, tokens.start - run.first), 0))
        for index, source in enumerate(batch.sources)
        for tokens in [tokens for tokens in source.answer_tokens if tokens][:1]
        for number, run in batch.placements[index]
    ]


def _pasted_prompts(batch: Batch) -> list[Cells]:
    """In pasted ids, a prompt is what comes before the template's opening of an assistant's turn."""
    if not batch.checkpoint.facts.chat_template:
        return []
    probe = Case(checkpoint=batch.case.checkpoint, chats=(({"role": "user", "content": "Hi"},),))
    try:
        (opening,) = batch.checkpoint.plain_ids([render_chats(probe, batch.checkpoint)[0].generation_prompt.strip()])
    except TokvizError:
        return []
    prompts = []
    for number, row in enumerate(batch.rows if opening else ()):
        ids = row.input_ids
        found = (at for at in row.real if ids[at] == opening[0] and ids[at : at + len(opening)] == opening)
        prompts.append((number, row.real.start, next(found, row.real.start)))
    return prompts


@rule("pasted")
def labels_already_shifted(batch: Batch) -> Finding | None:
    """A pasted decoder's labels are its ids moved one to the left.

    Fix: shift them back.
    """
    if not batch.predicts_next or any(row.labels is None or len(row.labels) != len(row) for row in batch.rows):
        return None
    labelled = [
        (number, at, label, id, following)
        for number, row in enumerate(batch.rows)
        for at, (label, (id, following)) in enumerate(zip(row.labels or (), pairwise(row.input_ids), strict=False))
        if label != IGNORED and at + 1 in row.real
    ]
    if any(label != following for _, _, label, _, following in labelled):
        return None
    if all(label == id for _, _, label, id, _ in labelled):
        return None
    labels = [[IGNORED, *(row.labels or [])[:-1]][: len(row)] for row in batch.rows]
    fix = Fix(
        "Shift them back",
        _relabelled(batch, labels),
        advice="Pass the ids themselves as labels, with -100 on what is not to be learned.",
        code='batch["labels"] = batch["input_ids"].masked_fill(batch["attention_mask"] == 0, -100)',
    )
    return Finding(
        "labels-already-shifted",
        "warning",
        "Each label is already the next token.",
        "The model shifts its labels by itself, so it would learn to predict two tokens ahead.",
        merged((number, at, at + 1) for number, at, *_ in labelled),
        (fix,),
        "labels",
    )


@rule("pasted")
def pad_in_labels(batch: Batch) -> Finding | None:
    """A pasted encoder-decoder's labels hold the PAD id; its cells count in the labels.

    Fix: set them to -100.
    """
    pad = batch.checkpoint.facts.pad
    if batch.target is None or pad is None:
        return None
    labels, cells = [], []
    for number, row in enumerate(batch.target.rows):
        own = row.labels or []
        # Where PAD is EOS too, the first one is the real end.
        end = own.index(pad.id) if pad.id in batch.checkpoint.stop_ids and pad.id in own else None
        padding = {at for at, label in enumerate(own) if label == pad.id and at != end}
        labels.append([IGNORED if at in padding else label for at, label in enumerate(own)])
        cells += [(number, at, at + 1) for at in padding]
    if not cells:
        return None
    fix = Fix(
        "Ignore the padding",
        _relabelled(batch, labels),
        advice="Tokenize the targets without padding, and let the collator pad them with -100.",
        code="collator = DataCollatorForSeq2Seq(tokenizer, model=model)",
    )
    return Finding(
        "pad-in-labels",
        "warning",
        f"The labels hold {pad.token} in {count(len(cells), 'cell')}.",
        "Only -100 is left out of the loss, so the model is trained to write padding, and the loss looks too good.",
        merged(cells),
        (fix,),
        "target",
    )


@rule("pasted")
def tags_misaligned(batch: Batch) -> Finding | None:
    """`classify` on a pasted batch, and a special token has a tag.

    Fix: align by `word_ids`.
    """
    mask = batch.checkpoint.facts.mask
    cells = [
        (number, at, at + 1)
        for number, row in enumerate(batch.rows if batch.case.task == "classify" else ())
        for at, label in enumerate((row.labels or [])[: len(row)])
        if label != IGNORED
        and row.special_tokens_mask[at]
        and row.attention_mask[at]
        and not (mask and row.input_ids[at] == mask.id)
    ]
    if not cells:
        return None
    tokens = batch.checkpoint.tokens([batch.rows[number].input_ids[at] for number, at, _ in cells])
    return Finding(
        "tags-misaligned",
        "warning",
        f"A tag stands on {listing(tokens)}.",
        "Tags come one for each word, and special tokens and split words move the tokens along, "
        "so the other tags are probably on the wrong tokens too.",
        merged(cells),
        (Fix("Align by word_ids", advice="Give each word's tag to its first token.", code=_ALIGN_TAGS),),
        "labels",
    )
