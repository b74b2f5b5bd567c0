"""A loaded tokenizer that many threads can share."""

from __future__ import annotations

import copy
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, Literal, TypeVar

from tokviz.checkpoints.facts.model import Kind, ModelFacts
from tokviz.checkpoints.facts.tokenizer import TokenizerFacts, find_token
from tokviz.checkpoints.processor import Processor

# A call over this many characters or cells takes some tens of milliseconds.
_HEAVY = 30_000
T = TypeVar("T")


@dataclass(frozen=True)
class Origin:
    """Where a checkpoint's files came from."""

    kind: Literal["hub", "folder", "demo", "upload", "object", "encoding"]
    name: str
    folder: Path | None = None
    revision: str | None = None
    # The library takes this at load time only.
    add_prefix_space: bool | None = None
    follow_file: bool = False
    # Whether a guest chose the files, so that the paths in them must not be followed.
    is_untrusted: bool = False
    # The folder inside a Hub repository, as in a diffusers model.
    subfolder: str = ""
    # In place of `folder`, for a tokenizer that is one file in another library's format.
    file: Path | None = None
    pattern: str | None = None
    # Whether the object is a `tokenizers.Tokenizer`.
    is_bare: bool = False


@dataclass
class _Spare:
    lock: threading.Lock = field(default_factory=threading.Lock)
    checkpoint: Checkpoint | None = None


@dataclass(frozen=True, eq=False)
class Checkpoint:
    origin: Origin
    facts: TokenizerFacts
    model: ModelFacts | None
    model_origin: Origin | None
    _tokenizer: Any
    # The checkpoint as it was before the case's PAD fix and added tokens.
    before_changes: Checkpoint | None = None
    # Whether guests use it. Their heavy calls then run on a spare copy, so that nobody's keystroke waits for them.
    is_shared: bool = False
    # For a checkpoint that takes pictures: its processor, or why that cannot be used.
    processor: Processor | None = None
    processor_fault: str | None = None
    _lock: threading.RLock = field(default_factory=threading.RLock)
    _spare: _Spare = field(default_factory=_Spare)
    _cache: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """For another process, which has locks and a cache of its own."""
        fields = self.origin, self.facts, self.model, self.model_origin, self.copy_tokenizer(), self.before_changes
        return Checkpoint, (*fields, False, self.processor, self.processor_fault)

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
    def head(self) -> str | None:
        """What the checkpoint's architecture is for, such as "MaskedLM"."""
        return ((self.model and self.model.architecture) or "").partition("For")[2] or None

    @property
    def limit(self) -> int | None:
        """The widest row that the model is used with."""
        takes = (self.model and self.model.positions) or self.facts.limit
        return min(filter(None, (takes, self.model.sentence_limit if self.model else None)), default=None)

    @property
    def vocabulary_size(self) -> int:
        """How many ids there are: a model may have spare rows, and a tokenizer may have grown."""
        return max((self.model and self.model.rows) or 0, self.facts.size)

    @property
    def takes_pictures(self) -> bool:
        """Even if its processor does not load here."""
        return bool(self.processor or self.processor_fault)

    @cached_property
    def image_id(self) -> int | None:
        """The id in whose place the model puts the features of a picture."""
        if self.processor is None:
            return self.model.image_id if self.model else None
        with self.borrow() as tokenizer:
            found = find_token(tokenizer, self.processor.token)
        return found.id if found else None

    @property
    def stop_ids(self) -> frozenset[int]:
        """The ids that end a text: the tokenizer's EOS, and those at which the model stops generating."""
        stated = self.model.stop_ids if self.model else self.facts.engine.stop_ids if self.facts.engine else ()
        return frozenset([*([self.facts.eos.id] if self.facts.eos else []), *stated])

    @contextmanager
    def borrow(self, truncation_side: str | None = None, size: int = 0) -> Iterator[Any]:
        """The tokenizer, for this thread alone: a call leaves its settings on the backend while it runs.

        `truncation_side` is set here because the library ignores it as an argument of a call.
        `size` is about how many characters or cells the call will go through.
        """
        lender = self._spare_copy() if self.is_shared and size > _HEAVY else self
        with lender._lock:
            tokenizer = lender._tokenizer
            tokenizer.truncation_side = truncation_side or self.facts.truncation_side
            try:
                yield tokenizer
            finally:
                tokenizer.truncation_side = self.facts.truncation_side

    def _spare_copy(self) -> Checkpoint:
        """A copy that can make a call while this one does. It is made once."""
        with self._spare.lock:
            self._spare.checkpoint = self._spare.checkpoint or replace(
                self, _tokenizer=self.copy_tokenizer(), is_shared=False, _lock=threading.RLock(), _spare=_Spare()
            )
            return self._spare.checkpoint

    @contextmanager
    def borrow_backend(self, size: int = 0) -> Iterator[Any]:
        """The `tokenizers` pipeline, for this thread alone, and free of whatever the last call left behind."""
        with self.borrow(size=size) as tokenizer:
            yield _cleared(tokenizer)

    def copy_tokenizer(self) -> Any:
        """A private copy, free of whatever the last call left behind."""
        with self.borrow() as tokenizer:
            fresh = copy.deepcopy(tokenizer)
        if fresh.is_fast:
            _cleared(fresh)
        return fresh

    def has_id(self, id: int) -> bool:
        if (engine := self.facts.engine) and 0 <= id < len(engine.tokens):
            return bool(engine.tokens[id])
        return 0 <= id < self.facts.size or id in self.facts.added

    def tokens(self, ids: list[int]) -> list[str]:
        """`convert_ids_to_tokens`, with a stand-in for an id that is outside the vocabulary."""
        with self.borrow() as tokenizer:
            if ids and min(ids) >= 0 and max(ids) < self.facts.size:
                tokens = tokenizer.convert_ids_to_tokens(ids)
            else:
                tokens = [tokenizer.convert_ids_to_tokens(id) if self.has_id(id) else None for id in ids]
        return [f"<id {id}>" if token is None else token for id, token in zip(ids, tokens, strict=True)]

    def decode(self, ids: list[int], **options: bool) -> str:
        """Ids outside the vocabulary are left out."""
        with self.borrow(size=len(ids)) as tokenizer:
            options.setdefault("clean_up_tokenization_spaces", False)
            are_known = not ids or (min(ids) >= 0 and max(ids) < self.facts.size)
            return str(tokenizer.decode(ids if are_known else list(filter(self.has_id, ids)), **options))

    def plain_ids(self, texts: list[str], **settings: Any) -> list[list[int]]:
        """The ids of each text with nothing added, cut or padded."""
        with self.borrow(size=sum(map(len, texts))) as tokenizer:
            if self.facts.engine and settings.keys() <= {"split_special_tokens"}:  # A whole call derives offsets too.
                splits = settings.get("split_special_tokens", tokenizer.split_special_tokens)
                return list(tokenizer.backend_tokenizer.ids(texts, splits))
            ids: list[list[int]] = tokenizer(texts, add_special_tokens=False, verbose=False, **settings)["input_ids"]
        return ids

    def normalize(self, text: str) -> str:
        if self.facts.engine:
            return self.facts.engine.normalize(text)
        with self.borrow() as tokenizer:
            normalizer = tokenizer.backend_tokenizer.normalizer if tokenizer.is_fast else None
            return str(normalizer.normalize_str(text)) if normalizer else text


def per_checkpoint(derive: Callable[[Checkpoint], T]) -> Callable[[Checkpoint], T]:
    """Keep a function's result on the checkpoint, so that it is worked out once and is freed with it."""

    @wraps(derive)
    def cached(checkpoint: Checkpoint) -> T:
        cache = checkpoint._cache
        result: T = cache[derive] if derive in cache else cache.setdefault(derive, derive(checkpoint))
        return result

    return cached


def _cleared(tokenizer: Any) -> Any:
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    backend.encode_special_tokens = tokenizer.split_special_tokens
    return backend
