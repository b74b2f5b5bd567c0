"""BPE: start from characters, and keep joining the two neighbours whose merge was learned first."""

from itertools import pairwise
from typing import Any

from tokviz.explain.replay import Replay, Step, byte_tokens, whole
from tokviz.wording import count, listing, quote


class Bpe:
    def __init__(self, model: dict[str, Any]) -> None:
        self.vocabulary: dict[str, int] = model["vocab"]
        self.ranks = {(left, right): rank for rank, (left, right) in enumerate(model["merges"])}
        self.prefix: str = model["continuing_subword_prefix"] or ""
        self.suffix: str = model["end_of_word_suffix"] or ""
        self.unknown: str | None = model["unk_token"]
        self.fuses_unknown: bool = model["fuse_unk"]
        self.falls_back: bool = model["byte_fallback"]
        self.ignores_merges: bool = model["ignore_merges"]

    def replay(self, word: str) -> Replay:
        if self.ignores_merges and word in self.vocabulary:
            return whole(word, word, f"{quote(word)} is in the vocabulary, and ignore_merges takes such a word whole.")
        units, opening = self._units(word)
        tokens, edges = list(units), list(range(len(units) + 1))
        steps = []
        while merges := [(self.ranks[pair], at) for at, pair in enumerate(pairwise(tokens)) if pair in self.ranks]:
            rank, at = min(merges)
            left, right = tokens[at : at + 2]
            joined = left + right[len(self.prefix) :]
            says = f"{quote(left)} + {quote(right)} has the lowest rank, {rank:,}, and becomes {quote(joined)}."
            steps.append(Step(says, joined, edges[at], edges[at + 2], {"left": left, "right": right, "rank": rank}))
            tokens[at : at + 2] = [joined]
            del edges[at + 1]
        closing = f"No two neighbours are in the list of merges, which leaves {count(len(tokens), 'token')}."
        if len(tokens) < 2:
            closing = "Nothing is left to merge."
        return Replay("merges", units, opening, steps, closing, tokens)

    def _units(self, word: str) -> tuple[list[str], str]:
        """The token of each character, and a sentence on those that have none."""
        units: list[str] = []
        fates: dict[str, list[str]] = {}
        was_unknown = False
        for at, character in enumerate(word):
            unit = (self.prefix if at else "") + character + (self.suffix if at == len(word) - 1 else "")
            is_unknown = False
            if unit in self.vocabulary:
                units.append(unit)
            elif self.falls_back and (spelled := byte_tokens(unit, self.vocabulary)):
                units += spelled
                fates.setdefault("its bytes stand in", []).append(character)
            elif self.unknown:
                is_unknown = True
                units += [] if was_unknown and self.fuses_unknown else [self.unknown]
                fates.setdefault(f"{self.unknown} stands in", []).append(character)
            else:
                fates.setdefault("it is dropped", []).append(character)
            was_unknown = is_unknown
        lacks = (f" There is no token for {listing(map(quote, each))}, so {fate}." for fate, each in fates.items())
        rule = "BPE starts from single characters. A merge's rank is its place in the list learned in training."
        return units, rule + "".join(lacks)
