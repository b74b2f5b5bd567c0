"""Counting plain texts at the backend's speed, and picking out the few that the rules need to see."""

import re
from collections.abc import Sequence
from typing import Any

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.drift import tokenizer_file
from tokviz.encoding.dropped import vanishing_characters
from tokviz.findings.text.characters import lost_characters
from tokviz.findings.text.markers import MARKER

_ASCII = bytes(range(128)).decode()
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")


def fast_ids(checkpoint: Checkpoint, inputs: list[Any]) -> list[list[int]]:
    """The ids of each text or pair, without special tokens."""
    if not checkpoint.facts.has_stages:
        texts = [[given] if isinstance(given, str) else given for given in inputs]
        ids = iter(checkpoint.plain_ids([text for own in texts for text in own]) if inputs else ())
        return [[id for _ in own for id in next(ids)] for own in texts]
    size = sum(len(given if isinstance(given, str) else "".join(given)) for given in inputs)
    with checkpoint.borrow_backend(size) as backend:
        return [encoding.ids for encoding in backend.encode_batch_fast(inputs, add_special_tokens=False)]


def suspects(checkpoint: Checkpoint, inputs: list[Any], ids: Sequence[list[int]]) -> list[int]:
    """The inputs that a rule about text might fire on. A test holds that the rules are quiet on all others."""
    facts = checkpoint.facts
    watched = facts.added | facts.specials.keys()
    found = {number for number, own in enumerate(ids) if not watched.isdisjoint(own)}
    texts = [given if isinstance(given, str) else "\t".join(given) for given in inputs]
    whole = "".join(texts)
    # Quicker than making a set of every character.
    beyond = _BEYOND_ASCII.findall("".join(text for text in texts if not text.isascii()))
    vanishing = vanishing_characters([_ASCII, *beyond], checkpoint)
    if lost := [each for each in lost_characters(vanishing, checkpoint) if each in whole]:
        found.update(number for number, text in enumerate(texts) if any(each in text for each in lost))
    for number in [number for number, text in enumerate(texts) if "<" in text or "[" in text]:
        if any(map(MARKER.search, [inputs[number]] if isinstance(inputs[number], str) else inputs[number])):
            found.add(number)
    file = tokenizer_file(checkpoint.unchanged)
    if file and not file.is_alike:
        filed = file.backend.encode_batch_fast(inputs, add_special_tokens=False)
        found.update(number for number, own in enumerate(ids) if own != filed[number].ids)
    return sorted(found)
