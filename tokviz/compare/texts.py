"""The texts that two tokenizers split differently, each with the stage that is to blame."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from tokviz.checkpoints.drift import shrink
from tokviz.compare.blame import blame
from tokviz.compare.pair import Difference, Example, Pair
from tokviz.wording import percent, quote

_CHUNK = 1_000
_SHRUNK = 8
_MOST_BLAMED = 300


@dataclass
class _Cause:
    rows: int = 0
    shortest: list[str] = field(default_factory=list)


def of_texts(pair: Pair, texts: Iterable[str], kind: str, whose: str) -> Iterator[Difference]:
    """One difference for each stage that is to blame, with the shortest text that shows it."""
    causes: dict[str | None, _Cause] = {}
    total = 0
    for text, ids in _split(pair, texts):
        total += 1
        if ids[0] != ids[1]:
            cause = causes.setdefault(blame(pair, text, ids), _Cause())
            cause.rows += 1
            cause.shortest = sorted([*cause.shortest, text], key=len)[:_SHRUNK]
    for stage, cause in causes.items():
        example = _shortest(pair, cause.shortest, stage)
        share = f"{cause.rows:,} of {total:,}, or {percent(cause.rows / total)}"
        message = f"Some of {whose} get other ids ({share}), as {quote(example.text)} does."
        yield Difference(kind, message, cause.rows, total, stage, example)


def differing(pair: Pair, texts: Iterable[str]) -> Iterator[tuple[str, str | None]]:
    """The first of the texts that get other ids, each with its stage."""
    found = ((text, blame(pair, text, ids)) for text, ids in _split(pair, texts) if ids[0] != ids[1])
    return islice(found, _MOST_BLAMED)


def witness(pair: Pair, texts: Iterable[str], stage: str | None) -> Example | None:
    """What is left of the first text that shows a difference in that stage."""
    text = next((text for text, blamed in differing(pair, texts) if blamed == stage), None)
    return None if text is None else _shortest(pair, [text], stage)


def _split(pair: Pair, texts: Iterable[str]) -> Iterator[tuple[str, tuple[list[int], ...]]]:
    remaining = iter(texts)
    while chunk := list(islice(remaining, _CHUNK)):
        yield from zip(chunk, zip(*(each.plain_ids(chunk) for each in pair.both), strict=True), strict=True)


def _shortest(pair: Pair, texts: list[str], stage: str | None) -> Example:
    def shows(text: str) -> bool:
        old, new = pair.ids(text)
        return old != new and blame(pair, text, (old, new)) == stage

    return pair.example(min((shrink(each, shows) for each in texts), key=lambda each: (len(each), not each.isascii())))
