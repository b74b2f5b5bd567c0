"""A loaded tokenizer that many threads can share."""

from __future__ import annotations

import copy
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from tokviz.checkpoints.facts import TokenizerFacts
from tokviz.checkpoints.model_facts import Kind, ModelFacts


@dataclass(frozen=True)
class Origin:
    """Where a checkpoint's files came from."""

    kind: Literal["hub", "folder", "demo", "upload", "object"]
    name: str
    folder: Path | None = None
    revision: str | None = None


@dataclass(frozen=True, eq=False)
class Checkpoint:
    origin: Origin
    facts: TokenizerFacts
    model: ModelFacts | None
    model_origin: Origin | None
    _tokenizer: Any
    # The checkpoint as it was before the case's PAD fix and added tokens.
    before_changes: Checkpoint | None = None
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @property
    def unchanged(self) -> Checkpoint:
        return self.before_changes or self

    @property
    def kind(self) -> Kind:
        """The kind of model: from its config or, without one, from the tokens that such models need."""
        if self.model:
            return self.model.kind
        if self.facts.mask:
            return "encoder"
        return "encoder-decoder" if self.facts.adds_eos else "decoder"

    @property
    def limit(self) -> int | None:
        """The widest row that the model takes."""
        return (self.model and self.model.positions) or self.facts.limit

    @property
    def stop_ids(self) -> frozenset[int]:
        """The ids that end a text: the tokenizer's EOS, and those at which the model stops generating."""
        return frozenset(
            [*([self.facts.eos.id] if self.facts.eos else []), *(self.model.stop_ids if self.model else ())]
        )

    @contextmanager
    def borrow(self, truncation_side: str | None = None) -> Iterator[Any]:
        """The tokenizer, for this thread alone: a call leaves its settings on the backend while it runs.

        `truncation_side` is set here because the library ignores it as an argument of a call.
        """
        with self._lock:
            self._tokenizer.truncation_side = truncation_side or self.facts.truncation_side
            try:
                yield self._tokenizer
            finally:
                self._tokenizer.truncation_side = self.facts.truncation_side

    def copy_tokenizer(self) -> Any:
        """A private copy, free of whatever the last call left behind."""
        with self.borrow() as tokenizer:
            fresh = copy.deepcopy(tokenizer)
        if fresh.is_fast:
            fresh.backend_tokenizer.no_padding()
            fresh.backend_tokenizer.no_truncation()
            fresh.backend_tokenizer.encode_special_tokens = fresh.split_special_tokens
        return fresh

    def tokens(self, ids: list[int]) -> list[str]:
        with self.borrow() as tokenizer:
            tokens: list[str] = tokenizer.convert_ids_to_tokens(ids)
        return tokens

    def plain_ids(self, texts: list[str], **settings: Any) -> list[list[int]]:
        """The ids of each text with nothing added, cut or padded."""
        with self.borrow() as tokenizer:
            ids: list[list[int]] = tokenizer(texts, add_special_tokens=False, verbose=False, **settings)["input_ids"]
        return ids

    def normalize(self, text: str) -> str:
        with self.borrow() as tokenizer:
            normalizer = tokenizer.backend_tokenizer.normalizer if tokenizer.is_fast else None
            return str(normalizer.normalize_str(text)) if normalizer else text
