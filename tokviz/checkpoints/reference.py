"""What to load."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from tokviz.case import AddedToken, Case, PadFix

DEMOS = {f"demo:{name}": Path(__file__).parent / "demos" / name for name in ("wordpiece", "bpe")}

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PICTURE_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
SUGGESTED = {
    "google-bert/bert-base-uncased": "WordPiece",
    "openai-community/gpt2": "byte-level BPE, no PAD",
    "distilbert/distilgpt2": "a small GPT-2",
    "FacebookAI/roberta-base": "byte-level BPE",
    "google-t5/t5-small": "Unigram",
    "FacebookAI/xlm-roberta-base": "multilingual Unigram",
    "google-bert/bert-base-chinese": "Chinese",
    CHAT_MODEL: "chat",
    PICTURE_MODEL: "chat with pictures",
    "gpt-4o": "OpenAI's o200k_base",
    "demo:wordpiece": "works offline",
    "demo:bpe": "works offline, no PAD",
}


@dataclass(frozen=True)
class Changes:
    """What a case does to a tokenizer after loading it."""

    pad_fix: PadFix | None = None
    pad_token: str | None = None
    added_tokens: tuple[str | AddedToken, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.pad_fix or self.added_tokens)


# The keys of a case that a `Reference` is made from.
LOADING_KEYS = (
    "checkpoint",
    "revision",
    "model",
    "pad_fix",
    "pad_token",
    "added_tokens",
    "add_prefix_space",
    "follow_file",
    "pattern",
)


@dataclass(frozen=True)
class Reference:
    """The part of a case that decides which tokenizer runs."""

    name: str
    revision: str | None = None
    model: str | None = None
    changes: Changes = Changes()
    add_prefix_space: bool | None = None
    follow_file: bool = False
    pattern: str | None = None
    # Among several, a `.model` file stands for itself and not for its folder, and a pattern is for those that take one.
    is_compared: bool = False

    @classmethod
    def of(cls, case: Case) -> Reference:
        pad_token = case.pad_token if case.pad_fix in ("add-pad", "register-pad") else None
        changes = Changes(case.pad_fix, pad_token, case.added_tokens or ())
        loading = case.add_prefix_space, bool(case.follow_file), case.pattern
        return cls(case.checkpoint, case.revision, case.model, changes, *loading)
