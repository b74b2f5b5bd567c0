"""What every algorithm's replay of one word comes down to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Step:
    """A token found for the units from `start` up to `stop`."""

    says: str
    token: str | None
    start: int
    stop: int
    # What only this algorithm has: a merge's rank, the tries that missed, or the candidates.
    facts: Mapping[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return {"says": self.says, "token": self.token, "start": self.start, "stop": self.stop, **self.facts}


@dataclass(frozen=True)
class Path:
    """One way to split a word under Unigram."""

    tokens: list[str]
    score: float


@dataclass(frozen=True)
class Replay:
    kind: Literal["merges", "matches", "paths", "whole"]
    # What the word starts as: its characters, or for BPE their tokens.
    units: list[str]
    opening: str
    steps: list[Step]
    closing: str
    tokens: list[str]
    # For Unigram: the winner and, where there is one, the runner-up.
    paths: list[Path] = field(default_factory=list)


def whole(word: str, token: str, reason: str) -> Replay:
    """A word that becomes one token in one step."""
    return Replay("whole", [word], "", [Step(reason, token, 0, 1)], "", [token])


def byte_tokens(text: str, vocabulary: Mapping[str, Any]) -> list[str] | None:
    """Byte fallback's tokens for a text, if the vocabulary has them all."""
    tokens = [f"<0x{byte:02X}>" for byte in text.encode()]
    return tokens if all(token in vocabulary for token in tokens) else None
