"""Rules about characters that get lost on the way to tokens, and offsets that point beside them."""

import unicodedata
from collections.abc import Collection

import regex

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.pieces import pieces
from tokviz.encoding import Batch, Source
from tokviz.encoding.dropped import PLAIN_SPACE, becomes_space
from tokviz.findings.finding import Finding, Fix, merged
from tokviz.findings.registry import rule
from tokviz.findings.rewriting import rewritten
from tokviz.wording import character_name, listing, quote, sentence_case

_WHITESPACE = regex.compile(r"\p{White_Space}")


def dropped_characters(batch: Batch) -> list[str]:
    """The characters that leave no trace, and newlines where a model that writes text has none."""
    return [each for each in _lost(batch) if each == "\n" or not becomes_space(each, batch.checkpoint)]


def _lost(batch: Batch) -> list[str]:
    return lost_characters(batch.vanishing, batch.checkpoint)


def lost_characters(vanishing: Collection[str], checkpoint: Checkpoint) -> list[str]:
    """The characters whose loss matters: not stripped accents, nor whitespace that only separates words."""
    writes_text = checkpoint.kind != "encoder"
    return sorted(
        character
        for character in vanishing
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
    strays = [character for character in dropped if character != "\n"]
    detail = (
        f"The tokenizer discards {'it' if len(strays) == 1 else 'them'} without a trace in the ids. " if strays else ""
    )
    outcome = f"{'reaches' if len(dropped) == 1 else 'reach'} no token"
    if "\n" in dropped:
        is_spaced = becomes_space("\n", batch.checkpoint)
        outcome = "becomes a space" if is_spaced and not strays else outcome
        detail += "A newline becomes a space. " * (is_spaced and bool(strays))
        detail += "This model can neither read nor write line breaks."
    return Finding(
        "text-dropped",
        "note",
        f"{sentence_case(listing(map(character_name, dropped)))} in {listing(s.label for s in hit.values())} "
        f"{outcome}.",
        detail.strip(),
        merged(cell for n, source in hit.items() for cell in batch.cells(n, _tokens_after(source, dropped))),
        (_strip(batch, strays),) if strays else (),
    )


def _words_dropped(batch: Batch) -> Finding | None:
    missing = [
        (source.sample, f"word {word + 1} of {source.label}")
        for source in batch.sources
        if source.words is not None and source.word_ids is not None
        for word in sorted(set(range(len(source.words))).difference(source.word_ids))
    ]
    if not missing:
        return None
    headline = (
        f"{sentence_case(listing(name for _, name in missing))} {'reaches' if len(missing) == 1 else 'reach'} no token."
    )
    detail = "word_ids skips such a word, so labels by word must skip it too."
    return Finding("text-dropped", "note", headline, detail, examples=tuple(sample for sample, _ in missing))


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
    """It leaves the ids as they are."""
    table = {ord(character): " " if becomes_space(character, batch.checkpoint) else None for character in characters}
    label = "Strip it" if len(characters) == 1 else "Strip them"
    return Fix(
        "Use plain spaces" if all(table.values()) else label, rewritten(batch.case, lambda text: text.translate(table))
    )


@rule("typed")
def read_as_space(batch: Batch) -> Finding | None:
    """An invisible character that is no whitespace gives the ids of a space.

    Fix: none.
    """
    spaced = [each for each in _lost(batch) if each != "\n" and becomes_space(each, batch.checkpoint)]
    if not spaced:
        return None
    hit = {number: source for number, source in enumerate(batch.sources) if any(c in source.text for c in spaced)}
    return Finding(
        "read-as-space",
        "note",
        f"{sentence_case(listing(map(character_name, spaced)))} {'is' if len(spaced) == 1 else 'are'} read as a space.",
        "The model sees two words there, and decoding gives a plain space.",
        merged(cell for n, source in hit.items() for cell in batch.cells(n, _tokens_after(source, spaced))),
    )


@rule("typed", "pasted")
def cut_inside_character(batch: Batch) -> Finding | None:
    """A row starts among the bytes of one character. A note where truncation only ends a row there.

    Fix: a cut that falls between characters.
    """
    runs = [(number, run) for number, row in enumerate(batch.rows) for run in row.runs]
    beside = {(run.source, token) for _, run in runs for token in (run.first, run.first + run.length)}
    ids = {
        place: batch.sources[place[0]].ids[place[1]] for place in beside if place[1] < len(batch.sources[place[0]].ids)
    }
    piece = pieces(batch.checkpoint, ids.values())
    inside = {place for place, id in ids.items() if piece[id].continues_character}
    starts = [(number, run.at) for number, run in runs if (run.source, run.first) in inside]
    ends = [(number, run.at + run.length - 1) for number, run in runs if (run.source, run.first + run.length) in inside]
    if not (starts or ends) or (batch.given and len(batch.rows[starts[0][0]]) == 1):
        return None
    rows = listing(batch.row_label(number) for number, _ in starts or ends)
    fix = Fix(
        "Cut between characters",
        advice="Split the text at a space before you tokenize it, or drop the stray bytes by their offsets.",
    )
    return Finding(
        "cut-inside-character",
        "warning" if starts and not batch.given else "note",
        f"The cut at the {'start' if starts else 'end'} of {rows} falls inside a character.",
        "That character is several byte tokens, so the row holds a part of it, which decodes to “\ufffd”.",
        merged((number, at, at + 1) for number, at in starts + ends),
        (fix,),
    )


@rule("typed")
def offsets_unavailable(batch: Batch) -> Finding | None:
    """The tokenizer gives no offsets.

    Fix: none.
    """
    facts = batch.checkpoint.facts
    if facts.has_offsets:
        return None
    cause = (
        "rewrites a text and does not say how"
        if facts.engine
        else "is written in Python, and only the Rust backend keeps them"
    )
    return Finding(
        "offsets-unavailable",
        "note",
        "This tokenizer gives no offsets,",
        f"so no token can be traced to its characters: {facts.class_name} {cause}.",
    )
