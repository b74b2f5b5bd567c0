"""Rules about characters that get lost on the way to tokens, and offsets that point beside them."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Iterable
from operator import itemgetter
from typing import Literal

import regex

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint, per_checkpoint
from tokviz.checkpoints.pieces import pieces
from tokviz.encoding import Batch, Source
from tokviz.encoding.dropped import PLAIN_SPACE, becomes_space, with_losses
from tokviz.encoding.sources import tokenized
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.registry import Hits, rule
from tokviz.findings.rewriting import rewritten
from tokviz.findings.screens import Screen, no_plain_text
from tokviz.findings.text.alphabet import unspellable
from tokviz.wording import character_name, listing, quote, sentence_case

_WHITESPACE = regex.compile(r"\p{White_Space}")


_Fate = Literal["dropped", "spaced", "harmless"]


@per_checkpoint
def _fates(_: Checkpoint) -> dict[str, _Fate]:
    return {}


def _fate(character: str, checkpoint: Checkpoint) -> _Fate:
    """Stripped accents and whitespace are harmless, unless a model that writes text loses its line breaks."""
    known = _fates(checkpoint)
    if character not in known:
        if unspellable(character, checkpoint):  # It has a finding of its own.
            known[character] = "harmless"
        elif character == "\n" and checkpoint.kind != "encoder":
            known[character] = "dropped"
        elif _WHITESPACE.match(character) or (_is_mark(character) and not checkpoint.normalize(character)):
            known[character] = "harmless"
        else:
            known[character] = "spaced" if becomes_space(character, checkpoint) else "dropped"
    return known[character]


def _having(fate: _Fate, characters: Iterable[str], checkpoint: Checkpoint) -> list[str]:
    return sorted(each for each in characters if _fate(each, checkpoint) == fate)


def _vanishing(batch: Batch, sources: Iterable[int]) -> set[str]:
    return {each for number in sources for each in batch.sources[number].vanishing}


def dropped_characters(batch: Batch) -> list[str]:
    """The characters that leave no trace, and newlines where a model that writes text has none."""
    return _having("dropped", _vanishing(batch, range(len(batch.sources))), batch.checkpoint)


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def _screen(fate: _Fate) -> Screen:
    return lambda texts: texts.containing(_having(fate, texts.vanishing, texts.checkpoint))


def _tokens_after(source: Source, characters: Collection[str]) -> list[int]:
    """The tokens that hold one of the characters within their span, or come right after one."""
    spans = source.spans or []
    places = (found.start() for each in characters for found in re.finditer(re.escape(each), source.text))
    return sorted({bisect_right(spans, at, key=itemgetter(1)) for at in places} - {len(spans)})


def _words_without_tokens(source: Source) -> list[int]:
    is_split = source.words is not None and source.word_ids is not None
    return sorted(set(range(len(source.words or ()))).difference(source.word_ids or ())) if is_split else []


def _dropped_at(source: Source, _: Case, checkpoint: Checkpoint) -> list[int] | None:
    if dropped := _having("dropped", source.vanishing, checkpoint):
        return _tokens_after(source, dropped)
    return [] if _words_without_tokens(source) else None


@rule(
    "text-dropped",
    "note",
    "typed",
    "targets",
    after=("unknown-tokens", "special-token-in-text"),
    screen=_screen("dropped"),
    spot=_dropped_at,
)
def text_dropped(batch: Batch, hits: Hits) -> Fault:
    """A character or word reaches no token, or a model that writes text loses newlines.

    Fix: strip it.
    """
    dropped = _having("dropped", _vanishing(batch, hits), batch.checkpoint)
    if not dropped:
        return _words_dropped(batch)
    labels = (batch.sources[n].label for n in hits if not batch.sources[n].vanishing.isdisjoint(dropped))
    strays = [character for character in dropped if character != "\n"]
    detail = (
        f"The tokenizer discards {'it' if len(strays) == 1 else 'them'} without a trace in the ids. " if strays else ""
    )
    outcome = f"{'reaches' if len(dropped) == 1 else 'reach'} no token"
    if "\n" in dropped:
        is_spaced = becomes_space("\n", batch.checkpoint)
        outcome = "becomes a space" if is_spaced and not strays else outcome
        detail += "A newline becomes a space. " if is_spaced and strays else ""
        detail += "This model can neither read nor write line breaks."
    return Fault(
        f"{sentence_case(listing(map(character_name, dropped)))} in {listing(labels)} {outcome}.",
        detail.strip(),
        fixes=(_strip(batch, strays),) if strays else (),
    )


def _words_dropped(batch: Batch) -> Fault:
    names = [f"word {word + 1} of {source.label}" for source in batch.sources for word in _words_without_tokens(source)]
    return Fault(
        f"{sentence_case(listing(names))} {'reaches' if len(names) == 1 else 'reach'} no token.",
        "word_ids skips such a word, so labels by word must skip it too.",
    )


def _misaligned_at(source: Source, _: Case, checkpoint: Checkpoint) -> tuple[int, ...] | None:
    """Where letters are lost for want of their bytes, the ids are wrong too, and that is the finding."""
    return source.misaligned if source.misaligned and not unspellable(source.text, checkpoint) else None


@rule(
    "offsets-misaligned",
    "warning",
    "typed",
    screen=lambda texts: texts.containing(texts.vanishing - PLAIN_SPACE),
    spot=_misaligned_at,
)
def offsets_misaligned(batch: Batch, hits: Hits) -> Fault:
    """The library's spans point at the wrong characters.

    Fix: strip the erased character.
    """
    number, (token, *_) = next(iter(hits.items()))
    source = batch.sources[number]
    culprits = [character for character in dropped_characters(batch) if character != "\n"]
    culprits = culprits or sorted(_vanishing(batch, hits) - PLAIN_SPACE)
    table = _stripping(culprits, batch.checkpoint)
    stripped = [Source(0, 0, "", source.text.translate(table))]
    plain = batch.case.model_copy(update={"words": None, "completions": None})
    (without,) = with_losses(tokenized(stripped, plain, batch.checkpoint, batch.is_target), batch.checkpoint)
    cause = f"{'perhaps because' if without.misaligned else 'because'} {listing(map(character_name, culprits))}"
    return Fault(
        f"The library's offsets in {source.label} point at the wrong characters:",
        f"the token {quote(batch.checkpoint.tokens([source.ids[token]])[0])} gets the span of "
        f"{quote(source.excerpt(token, token + 1))}, {cause} was erased before it. "
        "Labels or answers placed by offsets will be off.",
        fixes=(_strip(batch, culprits),),
    )


def _stripping(characters: list[str], checkpoint: Checkpoint) -> dict[int, str | None]:
    return {ord(character): " " if becomes_space(character, checkpoint) else None for character in characters}


def _strip(batch: Batch, characters: list[str]) -> Fix:
    """It leaves the ids as they are."""
    table = _stripping(characters, batch.checkpoint)
    label = "Strip it" if len(characters) == 1 else "Strip them"
    return Fix(
        "Use plain spaces" if all(table.values()) else label, rewritten(batch.case, lambda text: text.translate(table))
    )


def _spaced_at(source: Source, _: Case, checkpoint: Checkpoint) -> list[int] | None:
    spaced = _having("spaced", source.vanishing, checkpoint)
    return _tokens_after(source, spaced) if spaced else None


@rule("read-as-space", "note", "typed", screen=_screen("spaced"), spot=_spaced_at)
def read_as_space(batch: Batch, hits: Hits) -> Fault:
    """An invisible character that is no whitespace gives the ids of a space."""
    spaced = _having("spaced", _vanishing(batch, hits), batch.checkpoint)
    return Fault(
        f"{sentence_case(listing(map(character_name, spaced)))} {'is' if len(spaced) == 1 else 'are'} read as a space.",
        "The model sees two words there, and decoding gives a plain space.",
    )


@rule("cut-inside-character", ("warning", "note"), "typed", "pasted", screen=no_plain_text)
def cut_inside_character(batch: Batch) -> Fault | None:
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
    return Fault(
        f"The cut at the {'start' if starts else 'end'} of {rows} falls inside a character.",
        "That character is several byte tokens, so the row holds a part of it, which decodes to “\ufffd”.",
        merged((number, at, at + 1) for number, at in starts + ends),
        (fix,),
        severity="warning" if starts and not batch.given else "note",
    )


@rule("offsets-unavailable", "note", "typed", is_about_the_call=True)
def offsets_unavailable(batch: Batch) -> Fault | None:
    """The tokenizer gives no offsets."""
    facts = batch.checkpoint.facts
    if facts.has_offsets:
        return None
    cause = (
        "rewrites a text and does not say how"
        if facts.engine
        else "is written in Python, and only the Rust backend keeps them"
    )
    return Fault(
        "This tokenizer gives no offsets,", f"so no token can be traced to its characters: {facts.class_name} {cause}."
    )
