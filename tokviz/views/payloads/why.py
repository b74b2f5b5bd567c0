"""Why this split, for the words around one token of a batch."""

from collections.abc import Iterator
from itertools import chain, groupby
from typing import NotRequired

from typing_extensions import TypedDict

from tokviz.case import limits
from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.facts.pipeline import in_words, stages
from tokviz.checkpoints.pieces import BYTE_OF
from tokviz.encoding import Batch
from tokviz.explain import Word, explain
from tokviz.explain.replay import Path
from tokviz.wording import visible

# The browser switches among these words by itself, and asks for others.
_MOST_WORDS = 60
_WORDS_BEFORE = 15
_MOST_UNITS = 2_000
_MOST_TOKENS = 60
_MOST_CHARACTERS = 200
_BLANKS = {0x20: "a space", 0x0A: "a newline", 0x09: "a tab"}

# A source of the batch, and one of its tokens.
Focus = tuple[int, int]


class WordPayload(TypedDict):
    source: int
    first: int
    """The place of its first token in the source."""
    count: int
    span: tuple[int, int]
    original: str
    normalized: str | None
    piece: str
    changed: bool
    isAdded: bool
    legend: str
    tokens: list[str]
    ids: list[int]
    unavailable: str | None
    """Why there are no steps, if there are none."""
    kind: str | None
    units: list[str]
    opening: str
    steps: list[dict[str, object]]
    closing: str
    paths: list[Path]


class WhyPayload(TypedDict):
    words: list[WordPayload]
    none: str
    """What to say when there are no words."""
    stages: NotRequired[dict[str, str]]
    framings: NotRequired[dict[int, list[tuple[str, bool]]]]


def why_payload(batch: Batch, focus: Focus = (0, 0)) -> WhyPayload:
    if batch.given:
        return {"words": [], "none": "Pasted ids have no text to split. Copy the decoded text into Texts."}
    number, token = focus if focus[0] < len(batch.sources) else (0, 0)
    later = (_words(batch, each, 0) for each in range(number + 1, min(len(batch.sources), number + _MOST_WORDS)))
    words, units = [], 0
    for source, first, word in chain(_words(batch, number, token), chain.from_iterable(later)):
        words.append(_word_payload(word, source, first, batch.checkpoint))
        units += min(len(word.piece), limits.REPLAYED_CHARACTERS)
        is_reached = source > number or first + len(word.ids) > token
        if is_reached and (len(words) >= _MOST_WORDS or units > _MOST_UNITS):
            break
    return {
        "words": words,
        "none": "There is no word to explain yet: type a text.",
        "stages": stage_phrases(batch.checkpoint),
        "framings": {source: framing(batch, source) for source in {word["source"] for word in words}},
    }


def _words(batch: Batch, number: int, token: int) -> Iterator[tuple[int, int, Word]]:
    """From a little before that token: each word with its source, and the place there of its first token."""
    source, split_specials = batch.sources[number], batch.case.split_special_tokens
    if source.words is None or source.word_ids is None:
        told = explain(source.text, batch.checkpoint, split_specials)
        start = max(told.word_ids[token] - _WORDS_BEFORE, 0) if token < len(told.ids) else 0
        yield from ((number, word.place.start, word) for word in map(told.word, range(start, len(told.splits))))
        return
    # The library takes each given word as a text of its own.
    start = source.word_ids[token] - _WORDS_BEFORE if token < len(source.ids) else 0
    for given, places in groupby(range(len(source.ids)), source.word_ids.__getitem__):
        if given >= start:
            first, told = next(places), explain(source.words[given], batch.checkpoint, split_specials)
            yield from ((number, first + word.place.start, word) for word in map(told.word, range(len(told.splits))))


def _word_payload(word: Word, source: int, first: int, checkpoint: Checkpoint) -> WordPayload:
    replay = None if isinstance(word.replay, str) else word.replay
    return {
        "source": source,
        "first": first,
        "count": len(word.ids),
        "span": word.span,
        "original": _shortened(word.original),
        "normalized": word.normalized and _shortened(word.normalized),
        "piece": _shortened(word.piece),
        "changed": word.normalized != word.original,
        "isAdded": word.is_added_token,
        "legend": legend(word, checkpoint),
        "tokens": word.tokens[:_MOST_TOKENS],
        "ids": word.ids[:_MOST_TOKENS],
        "unavailable": word.replay if isinstance(word.replay, str) else None,
        "kind": replay.kind if replay else None,
        "units": replay.units if replay and replay.kind != "whole" else [],
        "opening": replay.opening if replay else "",
        "steps": [step.to_dict() for step in replay.steps] if replay else [],
        "closing": replay.closing if replay else "",
        "paths": replay.paths if replay else [],
    }


def _shortened(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…"


def legend(word: Word, checkpoint: Checkpoint) -> str:
    """What the unusual letters in a word's piece stand for."""
    letters = [] if word.is_added_token else list(dict.fromkeys(word.piece[: limits.REPLAYED_CHARACTERS]))
    if not checkpoint.facts.byte_level:
        return "▁ is a space" if "▁" in letters else ""
    meanings = (
        f"{letter} is {_BLANKS.get(BYTE_OF[letter], f'byte {BYTE_OF[letter]:02x}')}"
        for letter in letters
        if letter in BYTE_OF and not letter.isascii()
    )
    return visible(", ".join(list(meanings)[:12]))


def stage_phrases(checkpoint: Checkpoint) -> dict[str, str]:
    """What each stage does, in words. Empty for a tokenizer that does not show its stages."""
    if not checkpoint.facts.has_stages:
        return {}
    with checkpoint.borrow_backend() as backend:
        return {stage: "; then ".join(in_words(stage, state)) for stage, state in stages(backend).items()}


def framing(batch: Batch, source: int) -> list[tuple[str, bool]]:
    """The first row that holds a source, as the names of its texts and, marked true, the tokens added around them."""
    row = next((batch.rows[number] for number, _ in batch.placements[source]), None)
    if row is None:
        return []
    parts, at = [], row.real.start
    for run in (*row.runs, None):
        added = row.input_ids[at : run.at if run else row.real.stop]
        parts += [(token, True) for token in batch.checkpoint.tokens(added)]
        if run:
            parts.append((batch.sources[run.source].label, False))
            at = run.at + run.length
    return parts
