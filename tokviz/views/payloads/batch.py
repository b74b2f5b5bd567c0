"""A batch as the compact arrays that web/report/model.js reads."""

from collections.abc import Iterable
from itertools import chain
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from tokviz.case.inputs import Mode, Span
from tokviz.checkpoints.pieces import Piece, pieces
from tokviz.encoding import Batch, Row
from tokviz.encoding.labels import label_rule, tag_ids
from tokviz.findings.text.characters import dropped_characters
from tokviz.views.captions import (
    PositionsNote,
    positions_note,
    shape_line,
    source_counts,
    stand_in_line,
    text_title,
    types_line,
)
from tokviz.views.colours import token_colours
from tokviz.views.pictures import ShownPicture, image_runs, pictures


class SourcePayload(TypedDict):
    """One string that was tokenized."""

    label: str
    text: str
    ids: list[int]
    """All of its tokens, cut or not."""
    steps: list[int] | None
    """The code points from each start or end of a token to the next. Unlike offsets, few change with an edit."""
    colours: str
    """A digit for each token."""
    unknown: list[int]
    """The tokens that stand for text which the vocabulary lacks."""
    cut: list[tuple[int, int]]
    """Ranges of tokens that are in no row."""
    counts: str
    learned: NotRequired[list[tuple[int, int]]]
    """Ranges of tokens that are an answer, where only answers get labels."""
    unbanded: NotRequired[bool]
    """Whether to keep its windows from a learner who is still to predict them."""
    boundary: NotRequired[int]
    """The character at which a completion starts."""
    contents: NotRequired[list[tuple[int, int, str]]]
    """In a rendered chat: the characters of each message, and its role."""
    images: NotRequired[list[tuple[int, int, int, int]]]
    """Each run of image tokens: its range of tokens, and then of characters."""
    pictures: NotRequired[list[ShownPicture]]


class RowPayload(TypedDict):
    label: str
    sample: int
    ids: list[int]
    mask: str
    """A digit for each position, as is `special`."""
    content: str
    """0 on padding, whatever the mask says."""
    special: str
    types: list[int] | None
    labels: list[int] | None
    fed: list[int] | None
    """A target's decoder_input_ids."""
    answer: list[int] | None
    """Its first and last position. It is empty where the row misses the answer."""
    offsets: list[int] | Literal["spans"] | None
    """The start and end of each position in turn, unless they are the sources' spans with zeros around them."""
    wordSteps: list[int | None] | None
    """From each word id to the next. Unlike the ids, few change with an edit."""
    sequences: list[int | None] | None
    positions: list[int] | None
    starts: list[int]
    """Where each sample of a packed row begins."""
    runs: list[tuple[int, int, int, int]]
    """A source, its first token here, that token's position, and the number of tokens."""


class BatchPayload(TypedDict):
    shape: str
    mode: Mode
    title: str
    noTypes: str | None
    standIn: str | None
    kind: str | None
    predictsNext: bool
    isTarget: bool
    tagNames: dict[int, str]
    appliesMask: bool
    positions: PositionsNote
    eos: int | None
    prefix: str | None
    dropped: list[str]
    pieces: dict[int, tuple[str, str, int]]
    """By id: the token, its text, and the sum of 1 for bytes, 2 for going on with a word and 4 for a special token."""
    sources: list[SourcePayload]
    rows: list[RowPayload]


def batch_payload(batch: Batch) -> BatchPayload:
    facts = batch.checkpoint.facts
    fed = (row.decoder_input_ids or () for row in batch.rows)
    ids = chain(*(row.distinct_ids for row in batch.rows), *(source.distinct_ids for source in batch.sources), *fed)
    return {
        "shape": shape_line(batch),
        "mode": batch.case.mode,
        "title": text_title(batch),
        "noTypes": types_line(batch),
        "standIn": stand_in_line(batch),
        "kind": batch.checkpoint.kind,
        "predictsNext": batch.predicts_next,
        "isTarget": batch.is_target,
        "tagNames": {id: name for name, id in tag_ids(batch.case, batch.checkpoint).items()},
        "appliesMask": batch.applies_mask,
        "positions": positions_note(batch.checkpoint),
        "eos": facts.eos.id if facts.eos else None,
        "prefix": facts.continuation_prefix,
        "dropped": dropped_characters(batch),
        "pieces": {
            id: (piece.token, piece.text, _flags(piece, id in facts.specials))
            for id, piece in pieces(batch.checkpoint, ids).items()
        },
        "sources": [_source(batch, number, line) for number, line in enumerate(source_counts(batch))],
        "rows": [_row(batch, number) for number in range(len(batch.rows))],
    }


def _flags(piece: Piece, is_special: bool) -> int:
    return (1 if piece.is_bytes else 0) | (2 if piece.continues_word else 0) | (4 if is_special else 0)


def _source(batch: Batch, number: int, counts: str) -> SourcePayload:
    source = batch.sources[number]
    shown: SourcePayload = {
        "label": source.label,
        "text": source.text,
        "ids": source.ids,
        "steps": None if source.spans is None else _steps(source.spans),
        "colours": _digits(token_colours(source.ids)),
        "unknown": batch.unknown(number),
        "cut": batch.cut(number),
        "counts": counts,
    }
    if batch.case.answer_spans or label_rule(batch.case, batch.checkpoint) == "answer":
        shown["learned"] = [(tokens.start, tokens.stop) for tokens in source.answer_tokens]
    if batch.case.completions:
        shown["boundary"] = source.answers[0][0]
    if chat := source.chat:
        shown["contents"] = sorted((*span, chat.roles[part.message]) for part in chat.parts for span in part.spans)
    if runs := image_runs(batch, source):
        shown["images"] = list(runs)
    if drawn := list(pictures(batch, source)):
        shown["pictures"] = drawn
    return shown


def _row(batch: Batch, number: int) -> RowPayload:
    row = batch.rows[number]
    return {
        "label": batch.row_label(number),
        "sample": row.sample,
        "ids": row.input_ids,
        "mask": _digits(row.attention_mask),
        "content": _digits(row.content),
        "special": _digits(row.special_tokens_mask),
        "types": row.token_type_ids,
        "labels": row.labels,
        "fed": row.decoder_input_ids if row.target is None else None,
        "answer": None if row.answer is None else [*row.answer[:1], *row.answer[-1:]],
        "offsets": "spans" if row.offset_mapping == _placed_spans(batch, row) else _flat(row.offset_mapping),
        "wordSteps": row.word_ids and _word_steps(row.word_ids),
        "sequences": row.sequence_ids if batch.case.mode == "pairs" else None,
        "positions": row.position_ids,
        "starts": row.sample_starts,
        "runs": [(run.source, run.first, run.at, run.length) for run in row.runs],
    }


def _placed_spans(batch: Batch, row: Row) -> list[Span]:
    spans = [(0, 0)] * len(row)
    for run in row.runs:
        source_spans = batch.sources[run.source].spans or []
        spans[run.at : run.at + run.length] = source_spans[run.first : run.first + run.length]
    return spans


def _steps(spans: Iterable[Span]) -> list[int]:
    steps, reached = [], 0
    for start, end in spans:
        steps.append(start - reached)
        steps.append(end - start)
        reached = end
    return steps


def _word_steps(word_ids: list[int | None]) -> list[int | None]:
    last = 0
    return [None if word is None else -last + (last := word) for word in word_ids]


def _flat(spans: Iterable[Span] | None) -> list[int] | None:
    return None if spans is None else list(chain.from_iterable(spans))


_DIGITS = bytes.maketrans(bytes(range(10)), b"0123456789")


def _digits(values: Iterable[int]) -> str:
    return bytes(values).translate(_DIGITS).decode()
