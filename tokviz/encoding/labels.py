"""Labels that are one for each token: a decoder's own ids, or the words' tags. And where an answer stands."""

from collections.abc import Mapping, Sequence
from itertools import count

from tokviz.case import Case
from tokviz.case.labels import IGNORED
from tokviz.checkpoints import Checkpoint
from tokviz.encoding.batch import Row, Source
from tokviz.errors import TokvizError


def label_rule(case: Case, checkpoint: Checkpoint) -> str | None:
    """The rule in force. Only a decoder learns from its own ids, and some cases bring labels of their own."""
    derives = (
        case.task == "train" and checkpoint.kind == "decoder" and not (case.batch or case.tags or case.answer_spans)
    )
    return (case.label_rule or "pad-id") if derives else None


def with_labels(rows: list[Row], case: Case, sources: Sequence[Source], checkpoint: Checkpoint) -> list[Row]:
    for key in ("tags", "answer_spans"):
        if getattr(case, key) and not checkpoint.facts.has_offsets:
            raise TokvizError(f"{key} needs offsets, which this tokenizer does not give: pick another.", **{key: None})
    if case.tags:
        ids = tag_ids(case, checkpoint)
        tags = [[ids[tag] if isinstance(tag, str) else tag for tag in of_words] for of_words in case.tags]
        return [row.changed(labels=_tag_labels(row, tags[row.sample])) for row in rows]
    if case.answer_spans:
        return [row.changed(answer=_answer_positions(row, sources)) for row in rows]
    rule = label_rule(case, checkpoint)
    return [row.changed(labels=_labels_from_ids(row, rule, sources, checkpoint)) for row in rows] if rule else rows


def tag_ids(case: Case, checkpoint: Checkpoint) -> dict[str, int]:
    """A number for each named tag: the model's own, and for the others O and then the alphabet, after the model's."""
    names = sorted(
        {tag for of_words in case.tags or () for tag in of_words if isinstance(tag, str)}, key=lambda n: (n != "O", n)
    )
    known = checkpoint.model.label_ids if checkpoint.model else {}
    if not (known.keys() >= set(names) or model_tags(checkpoint)):
        known = {}
    new = count(max(known.values(), default=-1) + 1)
    return {name: known[name] if name in known else next(new) for name in names}


def model_tags(checkpoint: Checkpoint) -> Mapping[str, int]:
    """The tags of a token classifier whose config names them."""
    known = checkpoint.model.label_ids if checkpoint.model and checkpoint.head == "TokenClassification" else {}
    return {} if all(name.startswith("LABEL_") for name in known) else known


def _tag_labels(row: Row, tags: list[int]) -> list[int]:
    words = row.word_ids or []
    # An appended EOS is a word without a tag.
    return [
        IGNORED if word is None or word == before or word == len(tags) else tags[word]
        for before, word in zip([None, *words], words, strict=False)
    ]


def _answer_positions(row: Row, sources: Sequence[Source]) -> range:
    for run in row.runs:
        for tokens in sources[run.source].answer_tokens:
            if run.first <= tokens.start and tokens.stop <= run.first + run.length:
                return range(run.at + tokens.start - run.first, run.at + tokens.stop - run.first)
    return range(0)


def _labels_from_ids(row: Row, rule: str, sources: Sequence[Source], checkpoint: Checkpoint) -> list[int]:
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
            start, stop = (run.at + min(max(edge - run.first, 0), run.length) for edge in (tokens.start, tokens.stop))
            labels[start:stop] = row.input_ids[start:stop]
    return labels
