"""What several tokenizers make of someone's own rows: how many tokens they cost, and how much of them survives."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.pieces import pieces
from tokviz.compare.splits import covered, split, vanishing_non_spaces
from tokviz.encoding import Source
from tokviz.errors import TokvizError
from tokviz.wording import percent, quote

# A row's group, and its texts.
Row = tuple[str, list[str]]
_MOST_GROUPS = 500
_SHARES = ("unknown", "dropped", "in_bytes")
COLUMNS = ("rows", "tokens", "× first", "per word", "per byte", "UNK", "dropped", "in bytes", "no round trip")
MEANING = (
    "A word is what whitespace sets apart, so compare Chinese, Japanese or Thai by the byte. "
    "The shares are of the characters. A row has no round trip if its ids decode to another text."
)


@dataclass
class Rates:
    """One tokenizer on one group. The shares are of the characters that are not whitespace."""

    name: str
    # None for all the rows.
    group: str | None
    has_offsets: bool
    counts: Counter[str] = field(default_factory=Counter)
    # The tokens of the first tokenizer on the same rows.
    first_tokens: int = 0

    def to_dict(self) -> dict[str, Any]:
        counts = self.counts

        def per(part: str, whole: str) -> float | None:
            # Without offsets, only the tokens are known and not how much text they stand for.
            is_known = self.has_offsets or part not in ("unknown", "in_bytes") or not counts[part]
            return counts[part] / counts[whole] if counts[whole] and is_known else None

        return {
            "checkpoint": self.name,
            "group": self.group,
            "rows": counts["rows"],
            "tokens": counts["tokens"],
            "tokens_per_first": counts["tokens"] / self.first_tokens if self.first_tokens else None,
            "tokens_per_word": per("tokens", "words"),
            "tokens_per_byte": per("tokens", "bytes"),
            **{f"{share}_share": per(share, "characters") for share in _SHARES},
            "not_round_trip": counts["not_round_trip"],
        }

    @property
    def cells(self) -> list[str]:
        """Under `COLUMNS`."""
        figures = self.to_dict()
        return [
            f"{figures['rows']:,}",
            f"{figures['tokens']:,}",
            *(
                "?" if (rate := figures[f"tokens_per_{unit}"]) is None else f"{rate:.2f}"
                for unit in ("first", "word", "byte")
            ),
            *("?" if (share := figures[f"{name}_share"]) is None else percent(share) for name in _SHARES),
            f"{figures['not_round_trip']:,}",
        ]

    @property
    def group_name(self) -> str:
        return "all rows" if self.group is None else self.group or "(empty)"


def measure(entrants: Sequence[tuple[str, Checkpoint]], chunks: Iterable[list[Row]], by: str | None) -> list[Rates]:
    """For all rows, and then for each group in the order of the data, the rates of each tokenizer."""
    groups: dict[str | None, list[Rates]] = {}
    for chunk in chunks:
        counted = [_count(checkpoint, chunk) for _, checkpoint in entrants]
        for (label, _), *per_entrant in zip(chunk, *counted, strict=True):
            for group in (None, label) if by else (None,):
                key = group and group.casefold()
                if key not in groups:
                    groups[key] = [Rates(name, group, each.facts.has_offsets) for name, each in entrants]
                for rates, counts in zip(groups[key], per_entrant, strict=True):
                    rates.counts.update(counts)
        if len(groups) > _MOST_GROUPS:
            raise TokvizError(f"{quote(by or '')} has over {_MOST_GROUPS} values: group by a column with fewer.")
    return [replace(rates, first_tokens=group[0].counts["tokens"]) for group in groups.values() for rates in group]


def _count(checkpoint: Checkpoint, rows: list[Row]) -> list[Counter[str]]:
    texts = [text for _, row_texts in rows for text in row_texts]
    sources = split(checkpoint, texts)
    vanishing = vanishing_non_spaces(texts, checkpoint)
    known = pieces(checkpoint, (id for source in sources for id in source.ids)).items()
    byte_ids = {id for id, piece in known if piece.is_bytes or piece.token.startswith("<0x")}
    remaining, counted = iter(sources), []
    for _, row_texts in rows:
        counts = Counter(rows=1)
        for source in islice(remaining, len(row_texts)):
            words = source.text.split()
            counts.update(
                tokens=len(source.ids),
                words=len(words),
                bytes=len(source.text.encode()),
                characters=sum(map(len, words)),
                unknown=covered(source, source.unknown(checkpoint.facts), vanishing),
                dropped=sum(map(source.text.count, vanishing)),
                in_bytes=_spelled_in_bytes(source, byte_ids, checkpoint),
            )
            counts["not_round_trip"] |= checkpoint.decode(source.ids) != source.text
        counted.append(counts)
    return counted


def _spelled_in_bytes(source: Source, byte_ids: set[int], checkpoint: Checkpoint) -> int:
    """The characters that no single token holds, or that only a byte token does."""
    tokens = [at for at, id in enumerate(source.ids) if id in byte_ids]
    if source.spans is None or not checkpoint.facts.byte_level:
        return covered(source, tokens)
    # Such a token may hold whole characters too. It shares only the one that is split with the token before it.
    piece = pieces(checkpoint, (source.ids[token] for token in tokens))
    places = {source.spans[token][0] for token in tokens if piece[source.ids[token]].continues_character}
    return sum(not source.text[at].isspace() for at in places if at < len(source.text))
