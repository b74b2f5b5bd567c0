"""Unigram: every piece has a score, and the split whose scores add up to the most wins."""

from itertools import groupby
from operator import attrgetter
from typing import Any

from tokviz.explain.replay import Path, Replay, Step, byte_tokens
from tokviz.wording import count, listing, quote

# How far below the rarest piece the library scores an unknown character.
_UNKNOWN_PENALTY = 10
_OPENING = (
    "Unigram gives each piece a score: the closer to 0, the commoner. "
    "Going from the left, it keeps the split with the highest sum up to each character."
)


class Unigram:
    def __init__(self, model: dict[str, Any]) -> None:
        self.scores: dict[str, float] = dict(model["vocab"])
        self.unknown: str = model["vocab"][model["unk_id"] or 0][0]
        self.unknown_score = min(self.scores.values()) - _UNKNOWN_PENALTY
        self.longest_piece = max(map(len, self.scores))
        self.falls_back: bool = model["byte_fallback"]

    def replay(self, word: str) -> Replay:
        # For each number of characters: the best split of them, and the second best.
        best = [[Path([], 0.0)]]
        steps = []
        for stop in range(1, len(word) + 1):
            candidates = self._candidates(word, stop)
            paths = [
                Path([*before.tokens, each["token"]], before.score + each["score"])
                for each in candidates
                for before in best[each["start"]]
            ]
            best.append(sorted(paths, key=attrgetter("score"), reverse=True)[:2])
            total, piece = best[-1][0].score, best[-1][0].tokens[-1]
            among = f"Of the {len(candidates)} pieces that end here" if len(candidates) > 1 else "As the only choice"
            says = f"{among}, {quote(piece)} ends the best split of {quote(word[:stop], 24)}: {total:.2f}."
            steps.append(Step(says, piece, stop - len(piece), stop, {"total": total, "candidates": candidates}))
        paths = best[-1]
        return Replay("paths", list(word), _OPENING, steps, self._closing(paths), self._tokens(paths[0].tokens), paths)

    def _candidates(self, word: str, stop: int) -> list[dict[str, Any]]:
        """The pieces that end at `stop`, longest first, which is how the library breaks a tie."""
        return [
            {"token": piece, "start": start, "score": self.scores.get(piece, self.unknown_score)}
            for start in range(max(stop - self.longest_piece, 0), stop)
            if (piece := word[start:stop]) in self.scores or len(piece) == 1
        ]

    def _tokens(self, pieces: list[str]) -> list[str]:
        """Unknown neighbours fuse into one token, or fall back to their bytes."""
        tokens: list[str] = []
        for is_known, run in groupby(pieces, lambda piece: piece in self.scores and piece != self.unknown):
            if is_known:
                tokens += run
            else:
                tokens += (self.falls_back and byte_tokens("".join(run), self.scores)) or [self.unknown]
        return tokens

    def _closing(self, paths: list[Path]) -> str:
        winner, *others = paths
        closing = "There is no other way to split the word."
        if others:
            lead = winner.score - others[0].score
            closing = f"The winner has {count(len(winner.tokens), 'piece')}, and leads the runner-up by {lead:.2f}."
        if unknown := [quote(piece) for piece in winner.tokens if piece not in self.scores]:
            stand_in = "bytes stand in" if self.falls_back else f"{self.unknown} stands in"
            closing += f" There is no piece for {listing(unknown)}, so {stand_in}."
        return closing
