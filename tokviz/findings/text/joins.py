"""Rules about tokens that are doubled, glued or cut apart where two things meet."""

import regex

from tokviz.checkpoints.pieces import pieces
from tokviz.encoding import Batch, Source
from tokviz.findings.finding import Finding, Fix, merged
from tokviz.findings.registry import rule
from tokviz.wording import listing, quote, sentence_case

# A letter or digit of a script that puts spaces between its words.
_SPACED = r"[[\p{L}\p{N}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
_INSIDE_WORD = regex.compile(rf"(?V1)(?<={_SPACED}){_SPACED}")
_WORD_START = regex.compile(rf"(?V1r){_SPACED}{{0,30}}")
_WORD_END = regex.compile(rf"(?V1){_SPACED}{{0,30}}")


@rule("typed", "pasted")
def double_bos(batch: Batch) -> Finding | None:
    """The tokenizer adds BOS to a text that starts with it.

    Fix: `add_special_tokens=False`.
    """
    bos = batch.checkpoint.facts.opening or (batch.checkpoint.facts.bos if batch.given else None)
    if bos is None or (batch.given and bos == batch.checkpoint.facts.pad and not batch.returns_mask):
        return None
    doubled = {
        number: row.real.start
        for number, row in enumerate(batch.rows)
        if [row.input_ids[at] for at in row.real[:2]] == [bos.id] * 2 and row.special_tokens_mask[row.real.start]
    }
    if not doubled or (batch.given and bos == batch.checkpoint.facts.eos and not batch.checkpoint.facts.opening):
        return None
    return Finding(
        "double-bos",
        "warning",
        f"{sentence_case(listing(map(batch.row_label, doubled)))} {'starts' if len(doubled) == 1 else 'start'} "
        f"with {bos.token} twice.",
        "The text already has one, and the tokenizer adds another. The model was trained with one.",
        tuple((number, at, at + 2) for number, at in doubled.items()),
        (Fix("Add no special tokens", {"add_special_tokens": False}),),
    )


@rule("typed")
def words_glued(batch: Batch) -> Finding | None:
    """`words` on a byte-level tokenizer have no space between them.

    Fix: `add_prefix_space`.
    """
    if batch.case.mode != "words" or not batch.checkpoint.facts.byte_level:
        return None
    hits = {number: tokens for number, source in enumerate(batch.sources) if (tokens := _glued(source, batch))}
    if not hits:
        return None
    words = batch.sources[next(iter(hits))].words or ()
    fix = Fix("Set add_prefix_space", {"add_prefix_space": True})
    if batch.case.add_prefix_space or batch.checkpoint.origin.kind == "object":
        advice = "add_prefix_space works only at load time, and some tokenizers ignore it. This always works."
        fix = Fix("Add the spaces", advice=advice, code='words = [[" " + word for word in row] for row in words]')
    return Finding(
        "words-glued",
        "warning",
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


@rule("typed")
def added_token_splits_word(batch: Batch) -> Finding | None:
    """An added token matches inside a word.

    Fix: `single_word`.
    """
    facts = batch.checkpoint.facts
    ordinary = facts.added_anywhere - facts.specials.keys()
    hits = {
        number: tokens
        for number, source in enumerate(batch.sources)
        if source.spans
        and not ordinary.isdisjoint(source.ids)
        and (
            tokens := [
                token
                for token, id in enumerate(source.ids)
                if id in ordinary and any(_INSIDE_WORD.match(source.text, edge) for edge in source.spans[token])
            ]
        )
    }
    if not hits:
        return None
    culprits = set(
        batch.checkpoint.tokens([batch.sources[n].ids[token] for n, tokens in hits.items() for token in tokens])
    )
    number, (token, *_) = next(iter(hits.items()))
    source = batch.sources[number]
    return Finding(
        "added-token-splits-word",
        "warning",
        f"The added token {quote(source.excerpt(token, token + 1))} "
        f"matches inside {quote(word_around(source, token))}.",
        "Added tokens are cut out before anything else, so the word falls into pieces that the model never saw.",
        merged(cell for number, tokens in hits.items() for cell in batch.cells(number, tokens)),
        (_whole_words(batch, {culprit.lower() for culprit in culprits}),),
    )


def word_around(source: Source, token: int) -> str:
    start, end = (source.spans or [])[token]
    before, after = _WORD_START.match(source.text, 0, start), _WORD_END.match(source.text, end)
    return source.text[before.start() if before else start : after.end() if after else end]


def _whole_words(batch: Batch, culprits: set[str]) -> Fix:
    tokens = [
        {"content": each} if isinstance(each, str) else each for each in batch.case.to_dict().get("added_tokens", ())
    ]
    if not any(token["content"].lower() in culprits for token in tokens):
        advice = "It is one of the checkpoint's own added tokens: set its single_word to true in tokenizer.json."
        return Fix("Match whole words only", advice=advice)
    changed = [token | {"single_word": True} if token["content"].lower() in culprits else token for token in tokens]
    return Fix("Match whole words only", {"added_tokens": changed})
