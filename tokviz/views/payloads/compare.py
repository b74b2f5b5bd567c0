"""The Compare page's data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from weakref import ref

from typing_extensions import TypedDict

from tokviz.checkpoints import Checkpoint, per_checkpoint
from tokviz.checkpoints.pieces import Piece, pieces
from tokviz.checkpoints.vocabulary import Agreement, agreement, tokens_by_id
from tokviz.compare.samples import SAMPLES
from tokviz.compare.splits import Counts, Group, count_tokens, groups, segments, split
from tokviz.encoding import Source
from tokviz.views.colours import token_colours
from tokviz.views.payloads.findings import RemarkPayload
from tokviz.wording import percent

_MOST_TEXTS = 8
_MOST_CHARACTERS = 1_200
# Nobody would swap two tokenizers that have fewer of their tokens in common.
_NEARLY_ALL = 0.9

# A name to show, and the checkpoint.
Entrant = tuple[str, Checkpoint]
# A token's name, the class that styles it, and whether it is bytes.
Chip = tuple[str, str, bool]


class AlignedText(TypedDict):
    text: str
    segments: list[tuple[int, int]]
    lines: list[list[tuple[int, int, list[Chip]]]]
    """For each checkpoint, the stretches of the text with their tokens."""


class LanguageCost(TypedDict):
    name: str
    text: str
    bars: list[tuple[int, str | None]]
    """For each checkpoint, the tokens and the share of the text that is lost, if any is."""


class ComparisonPayload(TypedDict):
    names: list[str]
    tallies: list[list[str]]
    texts: list[AlignedText]
    shortened: bool
    ids: list[RemarkPayload]
    costs: list[LanguageCost]


def comparison_payload(entrants: Sequence[Entrant], texts: Sequence[str]) -> ComparisonPayload:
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
            _tally(count_tokens(checkpoint, splits), checkpoint)
            for (_, checkpoint), splits in zip(entrants, sources, strict=True)
        ],
        "texts": aligned,
        "shortened": room < 0 or len(by_text) > _MOST_TEXTS,
        "ids": [*_interchanges(entrants, sources), *_guesses(entrants)],
        "costs": [
            {"name": name, "text": text, "bars": [_costs(checkpoint)[number] for _, checkpoint in entrants]}
            for number, (name, text) in enumerate(SAMPLES.items())
        ],
    }


def _guesses(entrants: Sequence[Entrant]) -> list[RemarkPayload]:
    guesses = (each.facts.engine.guess for _, each in entrants if each.facts.engine and each.facts.engine.guess)
    return [{"tone": "warning", "headline": headline, "detail": detail} for headline, detail in guesses]


def _tally(found: Counts, checkpoint: Checkpoint) -> list[str]:
    density = f"{found.characters / found.tokens:.2f}" if found.tokens else "none"
    kind = checkpoint.facts.algorithm + ("" if checkpoint.facts.has_offsets else ", no offsets to align")
    kind += f", by {checkpoint.facts.library}" if checkpoint.facts.engine else ""
    loss = f", with {percent(found.lost / found.characters)} of the text lost" if found.lost else ""
    return [kind, f"{found.tokens:,}{loss}", density, f"{found.unknown:,}", "yes" if found.round_trips else "no"]


def _aligned(splits: Sequence[Source], entrants: Sequence[Entrant], room: int) -> AlignedText:
    text = splits[0].text[:room]
    grouped = [groups(source, len(text)) for source in splits]
    lines = [
        _line(source, line_groups, checkpoint)
        for source, line_groups, (_, checkpoint) in zip(splits, grouped, entrants, strict=True)
    ]
    return {"text": text, "segments": segments(grouped, len(text)), "lines": lines}


def _line(source: Source, line_groups: list[Group], checkpoint: Checkpoint) -> list[tuple[int, int, list[Chip]]]:
    ids = source.ids[: line_groups[-1].stop if line_groups else 0]
    piece, colours, unknown = pieces(checkpoint, ids), token_colours(ids), set(source.unknown(checkpoint.facts))

    def chip(token: int) -> Chip:
        shown = piece[ids[token]]
        look = "tv-unknown" if token in unknown else f"tv-c{colours[token]}"
        return _spelled(shown), look, shown.is_bytes

    return [
        (group.start, group.end, [chip(token) for token in range(group.first, group.stop)]) for group in line_groups
    ]


@per_checkpoint
def _costs(checkpoint: Checkpoint) -> list[tuple[int, str | None]]:
    tallies = (count_tokens(checkpoint, [source]) for source in split(checkpoint, list(SAMPLES.values())))
    return [(each.tokens, percent(each.lost / each.characters) if each.lost else None) for each in tallies]


@per_checkpoint
def _agreements(_: Checkpoint) -> dict[ref[Checkpoint], Agreement | None]:
    """By the other checkpoint, which must stay free to be unloaded."""
    return {}


def _of_relatives(one: Checkpoint, other: Checkpoint) -> Agreement | None:
    """None for unrelated vocabularies. The example of a clash is spelled as the chips are."""
    found = agreement(one, other)
    if found.example is None:
        return found
    ours, theirs = (set(tokens_by_id(each).values()) for each in (one, other))
    if len(ours & theirs) < _NEARLY_ALL * max(len(ours), len(theirs)):
        return None
    id = found.example[0]
    return replace(found, example=(id, _spelled(pieces(one, [id])[id]), _spelled(pieces(other, [id])[id])))


def _spelled(piece: Piece) -> str:
    return piece.token if piece.continues_word else piece.text


def _interchanges(entrants: Sequence[Entrant], sources: Sequence[Sequence[Source]]) -> Iterator[RemarkPayload]:
    (name, first), known = entrants[0], _agreements(entrants[0][1])
    for (other_name, other), splits in zip(entrants[1:], sources[1:], strict=True):
        if ref(other) not in known:
            known[ref(other)] = _of_relatives(first, other)
        if (found := known[ref(other)]) is None:
            continue
        both, detail = f"{name} and {other_name}", str(found)
        if found.clashing:
            yield {"tone": "note", "headline": f"The ids of {both} are not interchangeable.", "detail": detail}
            continue
        if extra := abs(first.facts.size - other.facts.size):
            detail += f" One has {extra:,} more."
        differ_here = any(ours.ids != theirs.ids for ours, theirs in zip(sources[0], splits, strict=True))
        if differ_here or _costs(first) != _costs(other):
            headline = f"{both} split {'your texts' if differ_here else 'the paragraphs below'} differently."
            yield {"tone": "warning", "headline": headline, "detail": f"{detail} Check them below to see why."}
        else:
            detail += " They may still split a text or end a reply differently: check them below."
            yield {"tone": "note", "headline": f"The ids of {both} are interchangeable.", "detail": detail}
