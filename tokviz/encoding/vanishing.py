"""Characters that a tokenizer discards, found by asking it about each one alone."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.pieces import pieces

_REMEMBERED = 50_000
_vanishes: WeakKeyDictionary[Checkpoint, dict[str, bool]] = WeakKeyDictionary()


def vanishing_characters(texts: Iterable[str], checkpoint: Checkpoint) -> frozenset[str]:
    characters: set[str] = set().union(*texts)
    known = _vanishes.get(checkpoint, {})
    if new := list(characters - known.keys()):
        ids = checkpoint.plain_ids(new)
        piece = pieces(checkpoint, (id for row in ids for id in row))
        # SentencePiece can leave a lone "▁" where a character was erased.
        answers = {
            character: all(piece[id].text == " " != character and character != "▁" for id in row)
            for character, row in zip(new, ids, strict=True)
        }
        known = {**known, **answers}
        _vanishes[checkpoint] = known if len(known) <= _REMEMBERED else {}
    return frozenset(character for character in characters if known[character])
