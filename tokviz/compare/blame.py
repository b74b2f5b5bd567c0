"""Which stage makes two tokenizers give other ids for a text, where that can be told."""

import re
from collections.abc import Sequence

from tokviz.checkpoints import Checkpoint, per_checkpoint
from tokviz.checkpoints.drift import stage_to_blame
from tokviz.checkpoints.facts.pipeline import model_state
from tokviz.compare.pair import Pair


def blame(pair: Pair, text: str, ids: Sequence[list[int]]) -> str | None:
    both = pair.both
    tokens = [each.tokens(row) for each, row in zip(both, ids, strict=True)]
    if tokens[0] == tokens[1]:
        return "vocabulary"
    if pair.shows_stages:
        if not pair.changes.get("added tokens", {}).keys().isdisjoint(_matched(pair, text, ids)):
            return "added tokens"
        if len(suspects := pair.splitting_stages) < 2:
            return next(iter(suspects), None)
        if pair.a.facts.has_stages:
            return _first_to_differ(pair, text)
    # The other libraries do not show their stages, so the rest is inferred.
    added = [
        each.tokens([id for id in row if id in each.facts.added and each.tokens([id])[0] in text])
        for each, row in zip(both, ids, strict=True)
    ]
    if added[0] != added[1]:
        return "added tokens"
    if "".join(tokens[0]) != "".join(tokens[1]):
        is_rewritten = [each.normalize(text).replace("▁", " ").strip() != text.strip() for each in both]
        return "normalizer" if is_rewritten[0] != is_rewritten[1] else None
    # The same merges split the same piece alike.
    return "pre-tokenizer" if _merges(both[0]) is not None and _merges(both[0]) == _merges(both[1]) else None


def _matched(pair: Pair, text: str, ids: Sequence[list[int]]) -> list[str]:
    """The added tokens among the ids. An UNK that the text does not spell came from the model."""
    return [
        token
        for each, row in zip(pair.both, ids, strict=True)
        for token in each.tokens([id for id in row if id in each.facts.added])
        if token in text or not (each.facts.unk and token == each.facts.unk.token)
    ]


def _first_to_differ(pair: Pair, text: str) -> str | None:
    """The later stages get only what lies between the added tokens."""
    backends = []
    for each in pair.both:  # The stages that are asked keep no state, and two locks at once could wait for each other.
        with each.borrow() as tokenizer:
            backends.append(tokenizer.backend_tokenizer)
    added = {token.content for each in backends for token in each.get_added_tokens_decoder().values()}
    spelled = [re.escape(token) for token in added if token in text]
    if not spelled:
        return stage_to_blame(backends, text)
    parts = (part for part in re.split("|".join(spelled), text) if len(set(map(tuple, pair.ids(part)))) > 1)
    return next((stage_to_blame(backends, part) for part in parts), None)


@per_checkpoint
def _merges(checkpoint: Checkpoint) -> int | None:
    if not checkpoint.facts.has_stages:
        return checkpoint.facts.engine.merges if checkpoint.facts.engine else None
    with checkpoint.borrow_backend() as backend:
        merges = model_state(backend).get("merges")
    return hash(tuple(map(" ".join, merges))) if merges else None
