"""Telling a token that stands for unknown text from one that only has the UNK id."""

from collections.abc import Sequence

from tokviz.case import Span
from tokviz.checkpoints.facts.tokenizer import TokenizerFacts


def spells(text: str, span: Span, token: str) -> bool:
    """Whether the characters of a span are the token's own spelling."""
    return text[slice(*span)].strip().lower() == token.strip().lower()


def unknown_places(
    facts: TokenizerFacts, ids: list[int], text: str | None = None, spans: Sequence[Span] | None = None
) -> list[int]:
    """Where `ids` stand for text that the vocabulary lacks. A typed UNK does not, and neither does GPT-2's EOS."""
    unk = facts.unk
    if unk is None or unk.id not in ids:
        return []
    places = [at for at, id in enumerate(ids) if id == unk.id]
    if text is None:
        return [] if unk in (facts.eos, facts.bos, facts.pad) else places
    if spans is None:  # Their number is right, though not always their places.
        return places[text.count(unk.token) :]
    return [at for at in places if not spells(text, spans[at], unk.token)]
