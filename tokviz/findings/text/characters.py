"""Rules about characters that get lost on the way to tokens, and offsets that point beside them."""

import unicodedata
from collections.abc import Collection
from typing import Any

import regex

from tokviz.case.inputs import TEXT_KEYS
from tokviz.encoding import Batch, Source
from tokviz.encoding.dropped import PLAIN_SPACE
from tokviz.findings.finding import Finding, Fix, merged
from tokviz.findings.registry import rule
from tokviz.wording import character_name, listing, quote, sentence_case

_WHITESPACE = regex.compile(r"\p{White_Space}")


def dropped_characters(batch: Batch) -> list[str]:
    """The characters whose loss matters: not stripped accents, nor whitespace that only separates words."""
    checkpoint = batch.checkpoint
    writes_text = checkpoint.kind != "encoder"
    return sorted(
        character
        for character in batch.vanishing
        if (character == "\n" and writes_text)
        or not (_WHITESPACE.match(character) or (_is_mark(character) and not checkpoint.normalize(character)))
    )


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


@rule("typed")
def text_dropped(batch: Batch) -> Finding | None:
    """A character or word reaches no token, or a model that writes text loses newlines.

    Fix: strip it.
    """
    dropped = dropped_characters(batch)
    if not dropped:
        return _words_dropped(batch)
    hit = {number: source for number, source in enumerate(batch.sources) if any(c in source.text for c in dropped)}
    detail = f"The tokenizer discards {'it' if len(dropped) == 1 else 'them'} without a trace in the ids."
    if "\n" in dropped:
        detail += " This model can neither read nor write line breaks."
    strays = [character for character in dropped if character != "\n"]
    return Finding(
        "text-dropped",
        "note",
        f"{sentence_case(listing(map(character_name, dropped)))} in {listing(s.label for s in hit.values())} "
        f"{'reaches' if len(dropped) == 1 else 'reach'} no token.",
        detail,
        merged(cell for n, source in hit.items() for cell in batch.cells(n, _tokens_after(source, dropped))),
        (_strip(batch, strays),) if strays else (),
    )


def _words_dropped(batch: Batch) -> Finding | None:
    missing = [
        f"word {word + 1} of {source.label}"
        for source in batch.sources
        if source.words is not None and source.word_ids is not None
        for word in sorted(set(range(len(source.words))).difference(source.word_ids))
    ]
    if not missing:
        return None
    headline = f"{sentence_case(listing(missing))} {'reaches' if len(missing) == 1 else 'reach'} no token."
    return Finding("text-dropped", "note", headline, "word_ids skips such a word, so labels by word must skip it too.")


def _tokens_after(source: Source, characters: Collection[str]) -> list[int]:
    """The tokens that hold one of the characters within their span, or come right after one."""
    ends = [end for _, end in source.spans or ()]
    stretches = enumerate(zip([0, *ends], ends, strict=False))
    wanted = set(characters)
    return [token for token, (start, end) in stretches if not wanted.isdisjoint(source.text[start:end])]


@rule("typed")
def offsets_misaligned(batch: Batch) -> Finding | None:
    """The library's spans point at the wrong characters.

    Fix: strip the erased character.
    """
    hits = {number: source.misaligned for number, source in enumerate(batch.sources) if source.misaligned}
    if not hits:
        return None
    number, (token, *_) = next(iter(hits.items()))
    source = batch.sources[number]
    culprits = [character for character in dropped_characters(batch) if character != "\n"]
    culprits = culprits or sorted(batch.vanishing - PLAIN_SPACE)
    named = listing(character_name(character) for character in culprits)
    return Finding(
        "offsets-misaligned",
        "warning",
        f"The library's offsets in {source.label} point at the wrong characters:",
        f"the token {quote(batch.checkpoint.tokens([source.ids[token]])[0])} gets the span of "
        f"{quote(source.excerpt(token, token + 1))}, because {named} was erased before it. "
        "The ids are right, but labels or answers placed by offsets will be off.",
        merged(cell for number, tokens in hits.items() for cell in batch.cells(number, tokens)),
        (_strip(batch, culprits),),
    )


def _strip(batch: Batch, characters: list[str]) -> Fix:
    table = dict.fromkeys(map(ord, characters))

    def stripped(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: stripped(item) for key, item in value.items()}
        if isinstance(value, list):
            return [stripped(item) for item in value]
        return value.translate(table) if isinstance(value, str) else value

    changes = {key: stripped(value) for key, value in batch.case.to_dict().items() if key in TEXT_KEYS}
    if batch.case.answer_spans:
        contexts = zip(batch.case.pairs or (), batch.case.answer_spans, strict=True)
        changes["answer_spans"] = [[len(stripped(context[:edge])) for edge in span] for context, span in contexts]
    return Fix("Strip it" if len(characters) == 1 else "Strip them", changes)


@rule("typed")
def offsets_unavailable(batch: Batch) -> Finding | None:
    """The tokenizer gives no offsets.

    Fix: none.
    """
    if batch.checkpoint.facts.has_offsets:
        return None
    return Finding(
        "offsets-unavailable",
        "note",
        "This tokenizer gives no offsets,",
        f"so no token can be traced to its characters: {batch.checkpoint.facts.class_name} is written in Python, "
        "and only the Rust backend keeps them.",
    )
