"""The Compare page's data."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from cachetools import cached

from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.pieces import pieces
from tokviz.checkpoints.vocabulary import Agreement, agreement
from tokviz.compare.samples import SAMPLES
from tokviz.compare.splits import Group, Tally, groups, segments, split, tally
from tokviz.encoding import Source
from tokviz.views.colours import token_colours

_MOST_TEXTS = 8
_MOST_CHARACTERS = 1_200

# A name to show, and the checkpoint.
Entrant = tuple[str, Checkpoint]


def comparison_payload(entrants: Sequence[Entrant], texts: Sequence[str]) -> dict[str, Any]:
    sources = [split(checkpoint, texts) for _, checkpoint in entrants]
    by_text = list(zip(*sources, strict=True))
    room = _MOST_CHARACTERS
    aligned = []
    for splits in by_text[:_MOST_TEXTS]:
        if room > 0 and splits[0].text:
            aligned.append(_aligned(splits, entrants, room))
            room -= len(splits[0].text)
    return {
        "names": [name for name, _ in entrants],
        "tallies": [
            _tally(tally(checkpoint, own), checkpoint) for (_, checkpoint), own in zip(entrants, sources, strict=True)
        ],
        "texts": aligned,
        "shortened": room < 0 or len(by_text) > _MOST_TEXTS,
        "ids": [_interchange(entrants[0], other) for other in entrants[1:]],
        "costs": [
            {"name": name, "text": text, "bars": [_costs(checkpoint)[number] for _, checkpoint in entrants]}
            for number, (name, text) in enumerate(SAMPLES.items())
        ],
    }


def _tally(found: Tally, checkpoint: Checkpoint) -> list[str]:
    density = f"{found.characters / found.tokens:.2f}" if found.tokens else "none"
    kind = checkpoint.facts.algorithm + ("" if checkpoint.facts.has_offsets else ", no offsets to align")
    return [kind, f"{found.tokens:,}", density, f"{found.unknown:,}", "yes" if found.round_trips else "no"]


def _aligned(splits: Sequence[Source], entrants: Sequence[Entrant], room: int) -> dict[str, Any]:
    text = splits[0].text[:room]
    grouped = [groups(source, len(text)) for source in splits]
    lines = [
        _line(source, own, checkpoint) for source, own, (_, checkpoint) in zip(splits, grouped, entrants, strict=True)
    ]
    return {"text": text, "segments": segments(grouped, len(text)), "lines": lines}


def _line(
    source: Source, own: list[Group], checkpoint: Checkpoint
) -> list[tuple[int, int, list[tuple[str, str, bool]]]]:
    ids = source.ids[: own[-1].stop if own else 0]
    piece, colours, unk = pieces(checkpoint, ids), token_colours(ids), checkpoint.facts.unk

    def chip(token: int) -> tuple[str, str, bool]:
        is_unknown = unk is not None and ids[token] == unk.id and source.excerpt(token, token + 1).strip() != unk.token
        shown = piece[ids[token]]
        look = "tv-unknown" if is_unknown else f"tv-c{colours[token]}"
        return shown.token if shown.continues_word else shown.text, look, shown.is_bytes

    return [(group.start, group.end, [chip(token) for token in range(group.first, group.stop)]) for group in own]


@cached(WeakKeyDictionary(), key=lambda checkpoint: checkpoint)
def _costs(checkpoint: Checkpoint) -> list[tuple[int, int]]:
    tallies = (tally(checkpoint, [source]) for source in split(checkpoint, list(SAMPLES.values())))
    return [(each.tokens, each.unknown) for each in tallies]


_agreements: WeakKeyDictionary[Checkpoint, WeakKeyDictionary[Checkpoint, Agreement]] = WeakKeyDictionary()


def _interchange(first: Entrant, other: Entrant) -> dict[str, str]:
    known = _agreements.setdefault(first[1], WeakKeyDictionary())
    found = known[other[1]] = known.get(other[1]) or agreement(first[1], other[1])
    verdict = "not interchangeable" if found.clashing else "interchangeable"
    extra = abs(first[1].facts.size - other[1].facts.size)
    return {
        "tone": "note" if found.clashing else "good",
        "headline": f"The ids of {first[0]} and {other[0]} are {verdict}.",
        "detail": str(found) + (f" One has {extra:,} more." if extra and not found.clashing else ""),
    }
