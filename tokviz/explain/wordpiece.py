"""WordPiece: take the longest start of the word that is in the vocabulary, then do the same with the rest."""

from typing import Any

from tokviz.explain.replay import Replay, Step, whole
from tokviz.wording import count, quote


class WordPiece:
    def __init__(self, model: dict[str, Any]) -> None:
        self.vocabulary: dict[str, int] = model["vocab"]
        self.prefix: str = model["continuing_subword_prefix"]
        self.unknown: str = model["unk_token"]
        self.longest_word: int = model["max_input_chars_per_word"]

    def replay(self, word: str) -> Replay:
        if len(word) > self.longest_word:
            reason = f"The word has {len(word):,} characters, and any over {self.longest_word:,} is {self.unknown}."
            return whole(word, self.unknown, reason)
        steps = [self._longest_match(word, 0)]
        while steps[-1].token and steps[-1].stop < len(word):
            steps.append(self._longest_match(word, steps[-1].stop))
        opening = "WordPiece takes the longest start that is in the vocabulary, and goes on with the rest."
        if self.prefix:
            opening += f" {self.prefix} marks a piece that continues a word."
        if steps[-1].token is None:
            closing = f"One miss makes the whole word {self.unknown}, whatever matched before it."
            return Replay("matches", list(word), opening, steps, closing, [self.unknown])
        tokens = [step.token for step in steps if step.token]
        return Replay("matches", list(word), opening, steps, f"That makes {count(len(tokens), 'token')}.", tokens)

    def _longest_match(self, word: str, start: int) -> Step:
        missed: list[str] = []
        for stop in range(len(word), start, -1):
            token = (self.prefix if start else "") + word[start:stop]
            if token in self.vocabulary:
                before = f"After {count(len(missed), 'longer attempt')}, " if missed else ""
                return Step(f"{before}{quote(token)} is in the vocabulary.", token, start, stop, {"missed": missed})
            missed.append(token)
        return Step(f"Not even {quote(missed[-1])} is in the vocabulary.", None, start, start + 1, {"missed": missed})
