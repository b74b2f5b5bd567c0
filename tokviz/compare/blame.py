"""Which stage makes two tokenizers give other ids for a text, where that can be told."""

from collections.abc import Sequence

from tokviz.checkpoints import Checkpoint, per_checkpoint
from tokviz.checkpoints.drift import stage_to_blame
from tokviz.checkpoints.facts.pipeline import model_state

Two = tuple[Checkpoint, Checkpoint]


def blame(both: Two, text: str, ids: Sequence[list[int]]) -> str | None:
    tokens = [each.tokens(row) for each, row in zip(both, ids, strict=True)]
    if tokens[0] == tokens[1]:
        return "vocabulary"
    if all(each.facts.has_stages for each in both):
        backends = []
        for each in both:  # The stages that are asked keep no state, and two locks at once could wait for each other.
            with each.borrow() as tokenizer:
                backends.append(tokenizer.backend_tokenizer)
        return stage_to_blame(backends, text)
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


@per_checkpoint
def _merges(checkpoint: Checkpoint) -> int | None:
    if not checkpoint.facts.has_stages:
        return checkpoint.facts.engine.merges if checkpoint.facts.engine else None
    with checkpoint.borrow_backend() as backend:
        merges = model_state(backend).get("merges")
    return hash(tuple(map(" ".join, merges))) if merges else None
