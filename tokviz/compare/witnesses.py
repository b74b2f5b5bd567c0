"""Texts that are likely to show a difference between two pipelines. Only the libraries decide whether one does."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, product

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.pieces import read_piece
from tokviz.compare.pair import Changes, Pair

_MOST_TOKENS = 200
_PER_TEXT = 40
_LONGEST_WORD = 1_000
_RUNS = [each * length for each in ("a", "1", " ", "\n", "!", "深") for length in (2, 5, 17, 101, 600)]
_LEADS = (b"", b"\xc3", b"\xe4", b"\xe4\xb8", b"\xf0", b"\xf0\x9f", b"\xf0\x9f\x98")
_TAILS = (b"", b"\xa0", b"\x80", b"\xa0\x80", b"\x80\x80", b"\x9f\x98\x80")


def for_stage(pair: Pair, stage: str) -> Iterator[str]:
    """The likeliest come first."""
    changes = pair.changes[stage]
    if stage == "added tokens":
        yield from around(changes)
        return
    yield from around(_model_texts(pair, changes) if stage == "model" else _literals(changes))
    yield from around(_RUNS)
    yield from ("a" * min(each, _LONGEST_WORD) for each in changes.get("max_input_chars_per_word", ()) if each)
    yield from around(islice(pair.a.facts.specials.values(), 3))
    yield from every_token(pair)
    characters = map(chr, range(sys.maxunicode + 1))
    yield from _joined((each for each in characters if unicodedata.category(each) not in ("Cn", "Co", "Cs")), " ")


def around(texts: Iterable[str]) -> Iterator[str]:
    for text in islice(filter(None, texts), _MOST_TOKENS):
        yield from (text, f" {text}", f"a {text} b", f"a{text}b", f"a{text}", text.upper(), text.lower())


def every_token(pair: Pair) -> Iterator[str]:
    old, new = pair.vocabularies
    for checkpoint, tokens in ((pair.a, old), (pair.b, [token for token in new if token not in old])):
        # Libraries differ in whether they read a special token, which the hard texts show.
        specials = {token for each in pair.both for token in each.facts.specials.values()}
        yield from _joined((text_of(token, checkpoint) for token in tokens if token not in specials), "\n")


def text_of(token: str, checkpoint: Checkpoint) -> str:
    """A text that holds the token. One that begins or ends within a character gets the rest of one."""
    piece = read_piece(token, checkpoint.facts)
    if not piece.is_bytes:
        return f"x{piece.text}" if piece.continues_word else piece.text
    for lead, tail in product(_LEADS, _TAILS):
        with suppress(UnicodeDecodeError):
            return (lead + bytes.fromhex(piece.text) + tail).decode()
    return ""


def _joined(texts: Iterator[str], gap: str) -> Iterator[str]:
    while some := list(islice(texts, _PER_TEXT)):
        yield gap.join(some)


def _literals(changes: Changes) -> list[str]:
    """What the steps look for, and the words within a regular expression."""
    steps = (step for side in changes.get("steps", ()) for step in side)
    patterns = [pattern for step in steps for pattern in step.get("pattern", {}).values()]
    patterns += filter(None, changes.get("pattern", ()))
    return [*patterns, *(word for pattern in patterns for word in re.findall(r"[^\\()\[\]{}|?*+^$]+", pattern))]


def _model_texts(pair: Pair, changes: Changes) -> Iterator[str]:
    tokens = _merged(*(side or () for side in changes.get("merges", ((), ()))))
    if all(scores := changes.get("scores", (None,))):
        tokens += pair.a.tokens([id for id, (old, new) in enumerate(zip(*scores, strict=False)) if old != new])
    # A merge or a score often decides only where its token competes with another.
    first = tokens[:5]
    tokens += (token for token in pair.vocabularies[0] if any(each in token for each in first))
    return (text_of(token, pair.a) for token in tokens)


def _merged(*sides: Sequence[Sequence[str]]) -> list[str]:
    """The tokens of the merges that one side lacks or has in another place, and of two such that overlap."""
    old, new = ([tuple(each.split(" ", 1) if isinstance(each, str) else each) for each in side] for side in sides)
    shared = set(old) & set(new)
    in_order = ([each for each in side if each in shared] for side in (old, new))
    moved = [each for two in zip(*in_order, strict=False) if two[0] != two[1] for each in two][: _MOST_TOKENS // 4]
    overlaps = [(*one, other[-1]) for one, other in product(moved, moved) if one[-1] == other[0]]
    return ["".join(each) for each in (*(each for each in (*old, *new) if each not in shared), *overlaps, *moved)]
