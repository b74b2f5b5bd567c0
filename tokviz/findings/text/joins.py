"""Rules about tokens that are glued or cut apart where two things meet."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import regex

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint, per_checkpoint
from tokviz.checkpoints.pieces import pieces
from tokviz.encoding import Batch, Row, Source
from tokviz.findings.finding import Fault, Fix, merged
from tokviz.findings.registry import Hits, rule
from tokviz.findings.screens import PlainTexts
from tokviz.wording import SPACED, quote

_INSIDE_WORD = regex.compile(rf"(?V1)(?<={SPACED}){SPACED}")
_WORD_START = regex.compile(rf"(?V1r){SPACED}{{0,30}}")
_WORD_END = regex.compile(rf"(?V1){SPACED}{{0,30}}")


@rule("words-glued", "warning", "words")
def words_glued(batch: Batch) -> Fault | None:
    """`words` on a byte-level tokenizer have no space between them.

    Fix: `add_prefix_space`.
    """
    if not batch.checkpoint.facts.byte_level:
        return None
    hits = {number: tokens for number, source in enumerate(batch.sources) if (tokens := _glued(source, batch))}
    if not hits:
        return None
    words = batch.sources[next(iter(hits))].words or ()
    fix = Fix("Set add_prefix_space", {"add_prefix_space": True})
    if batch.case.add_prefix_space or batch.checkpoint.origin.kind == "object" or batch.checkpoint.facts.engine:
        advice = "add_prefix_space works only at load time, and some tokenizers ignore it. This always works."
        fix = Fix("Add the spaces", advice=advice, code='words = [[" " + word for word in row] for row in words]')
    return Fault(
        f"The model reads these words as {quote(''.join(words))}.",
        "A byte-level token carries the space before its word, and these words have none.",
        merged(cell for number, tokens in hits.items() for cell in batch.cells(number, tokens)),
        (fix,),
    )


def _glued(source: Source, batch: Batch) -> list[int]:
    """The tokens that begin a word other than the first, with no space before them."""
    piece, word_ids, words = pieces(batch.checkpoint, source.ids), source.word_ids or [], source.words or ()
    return [
        token
        for token in range(1, len(word_ids))
        if word_ids[token] != word_ids[token - 1]
        and words[word_ids[token]][:1].isalnum()
        and not words[word_ids[token - 1]][-1:].isspace()
        and not piece[source.ids[token]].text.startswith("20 " if piece[source.ids[token]].is_bytes else " ")
    ]


def _with_added_tokens(texts: PlainTexts) -> Iterable[int]:
    return texts.holding(_ordinary_added(texts.checkpoint))


@per_checkpoint
def _ordinary_added(checkpoint: Checkpoint) -> frozenset[int]:
    return checkpoint.facts.added - checkpoint.facts.specials.keys()


def _inside_a_word_at(source: Source, _: Case, checkpoint: Checkpoint) -> list[int] | None:
    ordinary = source.distinct_ids & _ordinary_added(checkpoint) & checkpoint.facts.added_anywhere
    return [
        token
        for token, (id, span) in enumerate(zip(source.ids, source.spans or (), strict=False) if ordinary else ())
        if id in ordinary and any(_INSIDE_WORD.match(source.text, edge) for edge in span)
    ] or None


@rule("added-token-splits-word", "warning", "typed", screen=_with_added_tokens, spot=_inside_a_word_at)
def added_token_splits_word(batch: Batch, hits: Hits) -> Fault:
    """An added token matches inside a word.

    Fix: `single_word`.
    """
    culprits = set(
        batch.checkpoint.tokens([batch.sources[n].ids[token] for n, tokens in hits.items() for token in tokens])
    )
    number, (token, *_) = next(iter(hits.items()))
    source = batch.sources[number]
    return Fault(
        f"The added token {quote(source.excerpt(token, token + 1))} "
        f"matches inside {quote(word_around(source, token))}.",
        "Added tokens are cut out before anything else, so the word falls into pieces that the model never saw.",
        fixes=(_whole_words(batch, {culprit.lower() for culprit in culprits}),),
    )


def continues_word(batch: Batch, row: Row, at: int) -> bool:
    """Whether a token goes on with the word of the one before it, as far as the ids show."""
    facts, ids = batch.checkpoint.facts, row.input_ids[at - 1 : at + 1]
    before, piece = map(pieces(batch.checkpoint, ids).get, ids)
    if not (before and piece) or not facts.specials.keys().isdisjoint(ids):
        return False
    if facts.continuation_prefix or facts.word_end_suffix:
        return piece.continues_word if facts.continuation_prefix else not before.token.endswith(facts.word_end_suffix)
    if before.is_bytes or piece.is_bytes:
        return piece.continues_character
    return bool(_INSIDE_WORD.match(before.text + piece.text, len(before.text)))


def word_around(source: Source, token: int) -> str:
    start, end = (source.spans or [])[token]
    before, after = _WORD_START.match(source.text, 0, start), _WORD_END.match(source.text, end)
    return source.text[before.start() if before else start : after.end() if after else end]


def _added_tokens(batch: Batch) -> list[dict[str, Any]]:
    listed = batch.case.to_dict().get("added_tokens", ())
    return [{"content": each} if isinstance(each, str) else each for each in listed]


def _whole_words(batch: Batch, culprits: set[str]) -> Fix:
    tokens = _added_tokens(batch)
    if not any(token["content"].lower() in culprits for token in tokens):
        advice = "It is one of the checkpoint's own added tokens: set its single_word to true in tokenizer.json."
        return Fix("Match whole words only", advice=advice)
    changed = [token | {"single_word": True} if token["content"].lower() in culprits else token for token in tokens]
    return Fix("Match whole words only", {"added_tokens": changed})


@rule("added-token-eats-space", "warning", "typed", screen=_with_added_tokens)
def added_token_eats_space(batch: Batch) -> Fault | None:
    """The space beside an added token is in no token, so the decoded text lacks it.

    Fix: add the token with its space, or without stripping.
    """
    checkpoint = batch.checkpoint
    watched = _ordinary_added(checkpoint)
    if all(watched.isdisjoint(source.distinct_ids) for source in batch.sources):
        return None
    is_lost = cache(lambda ids, token, side: _loses_space(checkpoint, ids, token, side))
    hits = [
        (number, token, side)
        for number, source in enumerate(batch.sources)
        if source.spans and source.words is None and not watched.isdisjoint(source.distinct_ids)
        for token, id in enumerate(source.ids)
        if id in watched and (source.chat is None or any(token in tokens for tokens in source.message_tokens))
        for side in _spaced_sides(source, token)
        if is_lost(tuple(source.ids[max(token - 2, 0) : token + 3]), min(token, 2), side)
    ]
    if not hits:
        return None
    number, token, side = hits[0]
    source = batch.sources[number]
    word = source.excerpt(token, token + 1).strip()
    added = _added_tokens(batch)
    with checkpoint.borrow() as tokenizer:
        flags = tokenizer.added_tokens_decoder[source.ids[token]]
    advice = "Put the word into the model's own vocabulary, with ▁ before it, or leave it to be split into pieces."
    fix = Fix("Keep the space", advice=advice)
    if flags.lstrip if side == "before" else flags.rstrip:
        fix = Fix("Keep the space", advice="Set its lstrip and rstrip to false in tokenizer.json.")
        if any(each["content"] == flags.content for each in added):
            unstripped = [{key: value for key, value in each.items() if "strip" not in key} for each in added]
            fix = Fix("Keep the space", {"added_tokens": unstripped})
    return Fault(
        f"The space {side} the added token {quote(word)} is lost.",
        f"The ids decode to {quote(checkpoint.decode(source.ids[max(token - 2, 0) : token + 3]))}. "
        "The model cannot tell whether a space stood there, and cannot write one.",
        merged(cell for number, token, _ in hits for cell in batch.cells(number, [token])),
        (fix,),
    )


def _spaced_sides(source: Source, token: int) -> list[str]:
    """The sides on which a space parts the token from more text."""
    start, end = (source.spans or [])[token]
    spelled = source.text[start:end]
    start, end = start + len(spelled) - len(spelled.lstrip()), start + len(spelled.rstrip())
    sides = {
        "before": token > 0 and source.text[start - 1 : start] == " ",
        "after": token + 1 < len(source.ids) and source.text[end : end + 1] == " ",
    }
    return [side for side, is_spaced in sides.items() if is_spaced and spelled.strip()]


def _loses_space(checkpoint: Checkpoint, ids: tuple[int, ...], token: int, side: str) -> bool:
    cut = token + (side == "after")
    head, whole = checkpoint.decode(list(ids[:cut])), checkpoint.decode(list(ids))
    return whole.startswith(head) and bool(head) and " " not in whole[len(head) - 1 : len(head) + 1]
