"""Offsets for a library that gives none. Its tokens spell the text, so each is as long as its bytes."""

from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise

from tokviz.case import Span
from tokviz.checkpoints.formats.engine import Engine
from tokviz.checkpoints.pieces import token_bytes

_SPACE = "▁".encode()


def derive_offsets(engine: Engine, text: str, ids: Sequence[int]) -> list[Span]:
    """As in `tokenizers`, a token that holds a part of a character covers that whole character."""
    whole = engine.specials | engine.added
    is_spaced = engine.spelling == "spaces"

    def spelled(characters: str) -> str:
        return characters.replace(" ", "▁") if is_spaced else characters

    data, at, stretches = spelled(text).encode(), 0, []
    known = {
        id: spelled(engine.tokens[id] or "").encode()
        if id in whole
        else token_bytes(engine.tokens[id] or "", engine.spelling == "bytes")
        for id in set(ids)
    }
    for _, run in groupby(ids, whole.__contains__):
        pieces = [known[id] for id in run]
        if is_spaced and not data.startswith(b"".join(pieces), at):
            pieces = _without_first_space(pieces)
        stretches += _place(pieces, data, at)
        at = stretches[-1][1]
    if data.isascii():
        return stretches
    # For each byte, how many characters have begun by its end.
    begun = list(accumulate((byte & 0xC0 != 0x80 for byte in data), initial=0))
    return [(begun[start + 1] - 1 if start < stop else begun[start], begun[stop]) for start, stop in stretches]


def _without_first_space(pieces: list[bytes]) -> list[bytes]:
    """The space that the library put first is not in the text. It may be spelled in three byte tokens."""
    if not b"".join(pieces[:3]).startswith(_SPACE):
        return pieces
    before = [0, *accumulate(map(len, pieces[:3]))]
    return [piece[max(len(_SPACE) - size, 0) :] for piece, size in zip(pieces[:3], before, strict=False)] + pieces[3:]


def _place(pieces: list[bytes], data: bytes, at: int) -> list[Span]:
    if data.startswith(b"".join(pieces), at):
        return list(pairwise(accumulate(map(len, pieces), initial=at)))
    stretches = []
    for piece in pieces:  # The library has left out some bytes, such as those that its vocabulary lacks.
        start = data.find(piece, at)
        stretches.append((at, at) if start < 0 else (start, start + len(piece)))
        at = stretches[-1][1]
    return stretches
