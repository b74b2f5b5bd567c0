"""Seeded texts for the benchmarks."""

import random
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path

from tests.support.running import GPT2, library

# What the demo tokenizers were trained on.
WORDS = (Path(__file__).parents[1] / "scripts" / "demo_text.txt").read_text(encoding="utf-8").split()
FULL_WIDTH = {"padding": "max_length", "truncation": True, "max_length": 512}


@cache
def document() -> str:
    """A little over 10,000 tokens with BERT."""
    return " ".join(random.Random(0).choices(WORDS, k=8_100))


@cache
def batch(rows: int) -> list[str]:
    """With BERT at a width of 512, most are padded and some are cut."""
    chance = random.Random(0)
    return [" ".join(chance.choices(WORDS, k=chance.randint(200, 420))) for _ in range(rows)]


def book() -> str:
    """About 100,000 tokens with BERT, in paragraphs of 100 words."""
    chance = random.Random(0)
    return "\n\n".join(" ".join(chance.choices(WORDS, k=100)) for _ in range(803))


def plain_rows() -> Iterator[str]:
    chance = random.Random(0)
    while True:
        yield " ".join(chance.choices(WORDS, k=chance.randint(5, 45)))


def messy_rows() -> Iterator[str]:
    """Three rows in four have an emoji, a zero-width character or a spelled marker, in any place."""
    chance = random.Random(1)
    kinds = (("🤩", "😡", "👍🏽", "❤️"), ("\u200b", "\u200d", "\ufeff"), ("[SEP]", "<mask>", "<|endoftext|>"))
    for words in map(str.split, plain_rows()):
        if chance.random() < 0.75:
            words.insert(chance.randint(0, len(words)), chance.choice(chance.choice(kinds)))
        yield " ".join(words)


def varied_sentences() -> Iterator[str]:
    """5 to 45 words each, which recur as seldom as in real text: `WORDS` would flatter whatever remembers a word.

    They are GPT-2's 32,000 words by Zipf's law. One in eight has punctuation after it, one in thirty is new, and one in
    thirty is a number.
    """
    tokens = library(GPT2).convert_ids_to_tokens(list(range(50_000)))
    words = [token[1:] for token in tokens if token[0] == "Ġ" and token[1:].isascii() and token[1:].isalpha()]
    weights, chance = list(accumulate(1 / rank for rank in range(1, len(words) + 1))), random.Random(0)

    def varied(word: str) -> str:
        word = str(chance.randrange(10 ** chance.randint(1, 5))) if chance.random() < 1 / 30 else word
        ending = chance.choice(words) if chance.random() < 1 / 30 else ""
        return word + ending + (chance.choice(",.,.:?") if chance.random() < 1 / 8 else "")

    while True:
        yield " ".join(map(varied, chance.choices(words, cum_weights=weights, k=chance.randint(5, 45))))
