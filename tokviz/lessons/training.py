"""Training a BPE one merge at a time, held against the trainer of `tokenizers`."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from tokviz.errors import TokvizError

_MOST_CHARACTERS = 1_000
_MOST_MERGES = 60
_RIVALS = 5

Pair = tuple[str, str]


@dataclass(frozen=True)
class Step:
    """How things stand after some merges."""

    # Each word of the training text as its pieces, with how often it occurs.
    words: list[tuple[list[str], int]]
    # The most frequent pairs with their counts. The first is merged next, unless this is the last step.
    pairs: list[tuple[str, str, int]]
    # The words of the other texts, which the training never sees.
    unseen: list[list[str]]


@dataclass(frozen=True)
class Training:
    alphabet: list[str]
    merges: list[Pair]
    steps: list[Step]
    # Whether the library's trainer learns these merges in this order, and splits the words alike.
    agrees: bool


@lru_cache(maxsize=32)
def train(text: str, others: str) -> Training:
    """Merge the most frequent pair for as long as one occurs twice. Of equals, the pair of older tokens goes first."""
    if len(text) + len(others) > _MOST_CHARACTERS:
        raise TokvizError(f"The merges are drawn for up to {_MOST_CHARACTERS:,} characters: shorten the texts.")
    counts = Counter(text.split())
    alphabet = sorted(set("".join(counts)))
    ids = {token: id for id, token in enumerate(alphabet)}
    words, unseen = [list(word) for word in counts], [list(word) for word in others.split()]
    merges: list[Pair] = []
    steps = []
    while True:
        pairs: Counter[Pair] = Counter()
        for pieces, times in zip(words, counts.values(), strict=True):
            for pair in pairwise(pieces):
                pairs[pair] += times
        ranked = sorted(pairs, key=lambda pair: (-pairs[pair], ids[pair[0]], ids[pair[1]]))[:_RIVALS]
        steps.append(
            Step(list(zip(words, counts.values(), strict=True)), [(*each, pairs[each]) for each in ranked], unseen)
        )
        if not ranked or pairs[ranked[0]] < 2 or len(merges) == _MOST_MERGES:
            break
        merges.append(ranked[0])
        ids.setdefault("".join(ranked[0]), len(ids))
        words, unseen = ([_merged(pieces, ranked[0]) for pieces in each] for each in (words, unseen))
    return Training(alphabet, merges, steps, _by_the_library(counts, len(ids)) == (merges, words))


def _merged(pieces: list[str], pair: Pair) -> list[str]:
    """`_merged(["a", "a", "a"], ("a", "a"))` is `["aa", "a"]`."""
    merged: list[str] = []
    for piece in pieces:
        if merged and (merged[-1], piece) == pair:
            merged[-1] += piece
        else:
            merged.append(piece)
    return merged


def _by_the_library(counts: Counter[str], size: int) -> tuple[list[Pair], list[list[str]]]:
    from tokenizers import Tokenizer, models, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.train_from_iterator(
        counts.elements(), trainers.BpeTrainer(vocab_size=size, min_frequency=2, show_progress=False)
    )
    merges = [(left, right) for left, right in json.loads(tokenizer.to_str())["model"]["merges"]]
    return merges, [tokenizer.encode(word).tokens for word in counts]
