"""A whole vocabulary: searching it, and holding it against another."""

from dataclasses import dataclass
from typing import Literal
from weakref import WeakKeyDictionary

from tokviz.checkpoints.checkpoint import Checkpoint
from tokviz.checkpoints.pieces import Piece, pieces
from tokviz.wording import count, quote

Only = Literal["all", "special", "added", "bytes"]
Entry = tuple[int, Piece]

_entries: WeakKeyDictionary[Checkpoint, tuple[list[Entry], list[str]]] = WeakKeyDictionary()


def _tokens_by_id(checkpoint: Checkpoint) -> dict[int, str]:
    with checkpoint.borrow() as tokenizer:
        return {id: token for token, id in tokenizer.get_vocab().items()}


def search(checkpoint: Checkpoint, query: str, only: Only) -> list[Entry]:
    """The tokens whose spelling or text holds `query` in any letter case. An exact match or id comes first."""
    if checkpoint not in _entries:
        entries = sorted(pieces(checkpoint, _tokens_by_id(checkpoint)).items())
        _entries[checkpoint] = entries, [f"{piece.token}\0{piece.text}".lower() for _, piece in entries]
    entries, spellings = _entries[checkpoint]
    wanted, facts = query.lower(), checkpoint.facts
    id = int(query) if query.strip().isdecimal() and len(query) < 20 else None
    found = [entry for entry, spelling in zip(entries, spellings, strict=True) if wanted in spelling or entry[0] == id]
    if only == "bytes":
        found = [entry for entry in found if entry[1].is_bytes or entry[1].token.startswith("<0x")]
    elif only != "all":
        found = [entry for entry in found if entry[0] in (facts.specials if only == "special" else facts.added)]
    if query:
        found.sort(key=lambda entry: (entry[0] != id, query not in (entry[1].token, entry[1].text.strip())))
    return found


@dataclass(frozen=True)
class Agreement:
    """How two vocabularies use the ids that both have."""

    shared: int
    clashing: int
    # One clash: the id, and its token in each.
    example: tuple[int, str, str] | None

    def __str__(self) -> str:
        if self.example is None:
            return f"All {count(self.shared, 'shared id')} mean the same tokens."
        id, own, other = self.example
        return (
            f"{self.clashing:,} of {count(self.shared, 'shared id')} mean other tokens: "
            f"id {id} is {quote(own)} in one and {quote(other)} in the other."
        )


def agreement(one: Checkpoint, other: Checkpoint) -> Agreement:
    own, theirs = _tokens_by_id(one), _tokens_by_id(other)
    shared = own.keys() & theirs.keys()
    clashing = sorted(id for id in shared if own[id] != theirs[id])
    id = clashing[len(clashing) // 2] if clashing else None
    return Agreement(len(shared), len(clashing), None if id is None else (id, own[id], theirs[id]))
