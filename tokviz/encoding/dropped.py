"""Characters that a tokenizer discards, and the offsets that go astray after them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import regex

from tokviz.checkpoints import Checkpoint, per_checkpoint
from tokviz.checkpoints.pieces import pieces
from tokviz.encoding.batch import Source

PLAIN_SPACE = frozenset(" \n\t\r")
_GAPS = regex.compile(r"[\p{White_Space}▁]+")
_GRAPHEME = regex.compile(r"\X")
_ASCII = bytes(range(128))
_REMEMBERED = 50_000


@per_checkpoint
def _vanishes(_: Checkpoint) -> dict[str, bool]:
    return {}


def vanishing_characters(texts: Iterable[str], checkpoint: Checkpoint) -> frozenset[str]:
    """Those of the texts' characters that give no token when each is tokenized alone."""
    characters = _distinct_characters("".join(texts))
    known = _vanishes(checkpoint)
    if new := list(characters - known.keys()):
        ids = checkpoint.plain_ids(new)
        piece = pieces(checkpoint, (id for row in ids for id in row))
        # SentencePiece can leave a lone "▁" where a character was erased.
        answers = {
            character: not row or (character not in " ▁" and all(piece[id].text == " " for id in row))
            for character, row in zip(new, ids, strict=True)
        }
        if len(known) + len(answers) > _REMEMBERED:
            known = dict(known)
        known.update(answers)
    return frozenset(character for character in characters if known[character])


def _distinct_characters(text: str) -> set[str]:
    """Several times quicker than `set(text)`, where most of a long text is ASCII."""
    beyond = text.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")
    return {*beyond, *filter(text.__contains__, _ASCII.decode())}


def becomes_space(character: str, checkpoint: Checkpoint) -> bool:
    """Whether a character that gives no token of its own still parts the words around it."""
    own, spaced, joined = checkpoint.plain_ids([f"the{between}n" for between in (character, " ", "")])
    return own == spaced != joined


def check_offsets(source: Source, vanishing: frozenset[str], checkpoint: Checkpoint) -> Source:
    """The source, with the tokens noted whose text is not among the normalized characters of their span.

    The library loses count only where it erases a character, so other texts need no check.
    """
    if source.spans is None or not any(character in source.text for character in vanishing - PLAIN_SPACE):
        return source
    facts = checkpoint.facts
    piece = pieces(checkpoint, source.ids)

    @cache
    def holds(characters: str, id: int) -> bool:
        covered, text = _GAPS.sub("", checkpoint.normalize(characters)), _GAPS.sub("", piece[id].text)
        return text in covered or text in "".join(each for each in covered if each not in vanishing)

    wrong = []
    for token, (id, (start, end)) in enumerate(zip(source.ids, source.spans, strict=True)):
        if piece[id].is_bytes or id in facts.specials or id in facts.added:
            continue
        # A composed character keeps only the span of its first part.
        grapheme = _GRAPHEME.match(source.text, max(end - 1, start))
        if not holds(source.text[start : grapheme.end() if grapheme else end], id):
            wrong.append(token)
    return replace(source, misaligned=tuple(wrong))
