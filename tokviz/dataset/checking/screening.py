"""Counting plain texts at the backend's speed, and picking out the few that the rules need to see."""

from collections.abc import Sequence
from typing import Any

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.drift import tokenizer_file
from tokviz.encoding.dropped import vanishing_characters
from tokviz.findings.text.characters import lost_characters
from tokviz.findings.text.markers import LIKE_MARKER


def fast_ids(checkpoint: Checkpoint, inputs: list[Any]) -> list[list[int]]:
    """The ids of each text or pair, without special tokens."""
    if not checkpoint.facts.has_stages:
        texts = [[given] if isinstance(given, str) else given for given in inputs]
        ids = iter(checkpoint.plain_ids([text for own in texts for text in own]) if inputs else ())
        return [[id for _ in own for id in next(ids)] for own in texts]
    size = sum(len(given if isinstance(given, str) else "".join(given)) for given in inputs)
    with checkpoint.borrow_backend(size) as backend:
        return [encoding.ids for encoding in backend.encode_batch_fast(inputs, add_special_tokens=False)]


def watched_ids(checkpoint: Checkpoint) -> frozenset[int]:
    """The ids that some rule looks for."""
    facts = checkpoint.facts
    rows = (checkpoint.model and checkpoint.model.rows) or facts.size
    return facts.added.union(facts.specials, range(rows, facts.size))


def suspects(checkpoint: Checkpoint, inputs: list[Any], ids: Sequence[list[int]]) -> list[int]:
    """The inputs that a rule about text might fire on. A test holds that the rules are quiet on all others."""
    watched = watched_ids(checkpoint)
    found = {number for number, own in enumerate(ids) if not watched.isdisjoint(own)}
    found |= by_their_characters(checkpoint, [[given] if isinstance(given, str) else given for given in inputs])
    file = tokenizer_file(checkpoint.unchanged)
    if file and not file.is_alike:
        filed = file.backend.encode_batch_fast(inputs, add_special_tokens=False)
        found.update(number for number, own in enumerate(ids) if own != filed[number].ids)
    return sorted(found)


def by_their_characters(checkpoint: Checkpoint, rows: Sequence[Sequence[str]]) -> set[int]:
    """The rows in which a text loses a character, or has something like a marker."""
    texts = list(map("\t".join, rows))
    found: set[int] = set()
    if lost := lost_characters(vanishing_characters(texts, checkpoint), checkpoint):
        found.update(number for number, text in enumerate(texts) if any(each in text for each in lost))
    bracketed = [number for number, text in enumerate(texts) if "<" in text or "[" in text]
    return found.union(number for number in bracketed if any(map(LIKE_MARKER.search, rows[number])))
