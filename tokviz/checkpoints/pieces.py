"""What a vocabulary entry stands for: `Ġnot` is " not", and `ðŁ` is the bytes f0 9f."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from tokviz.checkpoints.checkpoint import Checkpoint, per_checkpoint
from tokviz.checkpoints.facts.tokenizer import TokenizerFacts

_FALLBACK_BYTE = re.compile(r"<0x([0-9A-F]{2})>")


def _byte_alphabet() -> dict[str, int]:
    """Byte-level BPE writes a printable byte as itself, and the others as U+0100 onward, in order."""
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    others = sorted(set(range(256)) - set(printable))
    return {chr(byte): byte for byte in printable} | {chr(0x100 + n): byte for n, byte in enumerate(others)}


BYTE_OF = _byte_alphabet()
_CHARACTER_OF = {byte: character for character, byte in BYTE_OF.items()}


def byte_token(data: bytes) -> str:
    """`b" not"` as byte-level BPE writes it: Ġnot."""
    return data.decode("latin-1").translate(_CHARACTER_OF)


def token_bytes(token: str, byte_level: bool) -> bytes:
    if fallback := _FALLBACK_BYTE.fullmatch(token):
        return bytes.fromhex(fallback[1])
    if byte_level and all(character in BYTE_OF for character in token):
        return bytes(BYTE_OF[character] for character in token)
    return token.encode()


@dataclass(frozen=True)
class Piece:
    token: str
    # The characters that it stands for or, when they are not whole characters, its bytes in hex.
    text: str
    is_bytes: bool = False
    continues_word: bool = False

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()

    @property
    def continues_character(self) -> bool:
        """Whether its first byte is one that UTF-8 has only inside a character."""
        return self.is_bytes and self.text[0] in "89ab"


@per_checkpoint
def _known(_: Checkpoint) -> dict[int, Piece]:
    return {}


def pieces(checkpoint: Checkpoint, ids: Iterable[int]) -> dict[int, Piece]:
    distinct, facts, known = set(ids), checkpoint.facts, _known(checkpoint)
    if not (new := list(distinct.difference(known))):
        return {id: known[id] for id in distinct}
    read = {
        id: Piece(token, token) if id in facts.added or id in facts.specials else read_piece(token, facts)
        for id, token in zip(new, checkpoint.tokens(new), strict=True)
    }
    known.update((id, piece) for id, piece in read.items() if checkpoint.has_id(id))
    return {id: known.get(id) or read[id] for id in distinct}


def read_piece(token: str, facts: TokenizerFacts) -> Piece:
    if _FALLBACK_BYTE.fullmatch(token):
        return _from_bytes(token, token_bytes(token, False))
    text = token.removesuffix(facts.word_end_suffix) or token
    if facts.byte_level and all(character in BYTE_OF for character in text):
        return _from_bytes(token, token_bytes(text, True))
    bare = text.removeprefix(facts.continuation_prefix) or text
    return Piece(token, bare.replace("▁", " "), continues_word=bare != text)


def _from_bytes(token: str, data: bytes) -> Piece:
    try:
        return Piece(token, data.decode())
    except UnicodeDecodeError:
        return Piece(token, data.hex(" "), is_bytes=True)
