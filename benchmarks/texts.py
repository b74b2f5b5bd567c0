"""Seeded texts for the benchmarks, from the words that the demo tokenizers were trained on."""

import random
from functools import cache
from pathlib import Path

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
