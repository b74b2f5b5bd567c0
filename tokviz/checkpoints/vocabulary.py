"""A whole vocabulary: searching it, and holding it against another."""

from dataclasses import dataclass
from typing import Literal

from tokviz.checkpoints.checkpoint import Checkpoint, per_checkpoint
from tokviz.checkpoints.pieces import BYTE_OF, pieces
from tokviz.wording import count, quote

Only = Literal["all", "special", "added", "bytes"]


def tokens_by_id(checkpoint: Checkpoint) -> dict[int, str]:
    with checkpoint.borrow() as tokenizer:
        return {id: token for token, id in tokenizer.get_vocab().items()}


@per_checkpoint
def missing_bytes(checkpoint: Checkpoint) -> frozenset[int]:
    """Those that a byte-level vocabulary has no token for."""
    if not checkpoint.facts.byte_level:
        return frozenset()
    with checkpoint.borrow() as tokenizer:
        tokens, unknown = [each for each in BYTE_OF if each != tokenizer.unk_token], (None, tokenizer.unk_token_id)
        return frozenset(BYTE_OF[each] for each in tokens if tokenizer.convert_tokens_to_ids(each) in unknown)


@per_checkpoint
def _index(checkpoint: Checkpoint) -> tuple[list[int], list[str], list[str]]:
    """For each id in order, its spelling and its text between NULs, and the same in lower case."""
    tokens = tokens_by_id(checkpoint)
    ids = sorted(tokens)
    if checkpoint.facts.byte_level:
        piece = pieces(checkpoint, ids)
        texts = [piece[id].text for id in ids]
    else:  # The largest vocabularies are of this kind, and reading each piece in full would take seconds.
        texts = [tokens[id].replace("▁", " ") for id in ids]
    spellings = [f"\0{tokens[id]}\0{text}\0{text.strip()}\0" for id, text in zip(ids, texts, strict=True)]
    return ids, spellings, [spelling.lower() for spelling in spellings]


def search(checkpoint: Checkpoint, query: str, only: Only) -> list[int]:
    """The ids whose spelling or text holds `query` in any letter case. The id itself and exact matches come first."""
    ids, spellings, lowered = _index(checkpoint)
    wanted, exact, facts = query.lower(), f"\0{query}\0", checkpoint.facts
    places = [place for place, spelling in enumerate(lowered) if wanted in spelling]
    if query:
        places.sort(key=lambda place: exact not in spellings[place])
    found = [ids[place] for place in places]
    if query.strip().isdecimal() and len(query) < 20 and (typed_id := int(query)) in ids:
        found = [typed_id, *(id for id in found if id != typed_id)]
    if only == "bytes":
        maybe = found if facts.byte_level else [ids[place] for place in places if "<0x" in spellings[place]]
        piece = pieces(checkpoint, maybe)
        return [id for id in maybe if piece[id].is_bytes or piece[id].token.startswith("<0x")]
    kinds = {"special": facts.specials.keys(), "added": facts.added}
    return found if only == "all" else [id for id in found if id in kinds[only]]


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
        id, token, other = self.example
        return (
            f"{self.clashing:,} of {count(self.shared, 'shared id')} mean other tokens: "
            f"id {id} is {quote(token)} in one and {quote(other)} in the other."
        )


def agreement(one: Checkpoint, other: Checkpoint) -> Agreement:
    ours, theirs = tokens_by_id(one), tokens_by_id(other)
    shared = ours.keys() & theirs.keys()
    clashing = sorted(id for id in shared if ours[id] != theirs[id])
    id = clashing[len(clashing) // 2] if clashing else None
    return Agreement(len(shared), len(clashing), None if id is None else (id, ours[id], theirs[id]))
