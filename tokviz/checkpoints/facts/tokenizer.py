"""What a loaded tokenizer says about itself, read once."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from tokviz.checkpoints.formats.engine import Engine

# The library's own test for the 1e30 that stands in for "no limit".
_PLACEHOLDER = 10**20
_TRANSFORMERS = f"transformers {version('transformers')}"
_RESERVED_PADS = (
    "[PAD]", "<pad>", "<|pad|>", "<PAD>", "[pad]", "<|PAD|>", "<|padding|>", "<|PAD_TOKEN|>", "<|pad_token|>",
    "<|finetune_right_pad_id|>", "<｜▁pad▁｜>",
)  # fmt: skip


@dataclass(frozen=True)
class Special:
    token: str
    id: int


@dataclass(frozen=True)
class TokenizerFacts:
    algorithm: str
    class_name: str
    size: int
    limit: int | None
    pad: Special | None
    eos: Special | None
    bos: Special | None
    unk: Special | None
    mask: Special | None
    # A padding token that is in the vocabulary but is not set as `pad_token`.
    reserved_pad: Special | None
    specials: Mapping[int, str]
    added: frozenset[int]
    # The added tokens that are not special and match inside a word too.
    added_anywhere: frozenset[int]
    # How many special tokens the post-processor adds to one text, and to a pair.
    added_to_text: int
    added_to_pair: int
    adds_eos: bool
    # The BOS or CLS that the post-processor puts first, if it puts one.
    opening: Special | None
    # The ids that the post-processor puts before a text, and after it.
    frame: tuple[tuple[int, ...], tuple[int, ...]]
    cleans_up: bool
    padding_side: str
    truncation_side: str
    returns_mask: bool
    returns_types: bool
    splits_specials: bool
    has_offsets: bool
    # Whether the Rust backend cuts and pads, and whether it also splits the text, in stages that can be shown.
    is_fast: bool
    has_stages: bool
    # The library that gives the ids, where that is not transformers.
    engine: Engine | None
    lowercases: bool
    byte_level: bool
    continuation_prefix: str
    word_end_suffix: str
    chat_template: str | None
    # The special tokens by name, as a chat template sees them.
    template_variables: Mapping[str, Any]

    @property
    def library(self) -> str:
        """What gives the ids, with its version."""
        return self.engine.label if self.engine else _TRANSFORMERS


def find_token(tokenizer: Any, token: object) -> Special | None:
    """The token with its id, if it is in the vocabulary. A bare lookup answers with the UNK id when it is not."""
    if token is None:
        return None
    id = tokenizer.convert_tokens_to_ids(str(token))
    if id is None or id < 0 or tokenizer.convert_ids_to_tokens(id) != str(token):
        return None
    return Special(str(token), id)


def read_facts(tokenizer: Any) -> TokenizerFacts:
    backend = tokenizer.backend_tokenizer if tokenizer.is_fast else None
    model, engine = backend.model if backend else None, getattr(backend, "engine", None)
    byte_level = "ByteLevel" in f"{backend.pre_tokenizer}{backend.decoder}" if backend else False
    algorithm = ("Byte-level " if byte_level else "") + type(model).__name__ if backend else "Python tokenizer"
    pad, eos = _role(tokenizer, "pad"), _role(tokenizer, "eos")
    reserved = (find_token(tokenizer, token) for token in _RESERVED_PADS)
    added = tokenizer.added_tokens_decoder
    framed = tokenizer(["a"], return_special_tokens_mask=True, verbose=False)
    probe, marks = framed["input_ids"][0], framed["special_tokens_mask"][0]
    first, stop = (marks.index(0), len(marks) - marks[::-1].index(0)) if 0 in marks else (0, len(marks))
    templates = tokenizer.chat_template
    return TokenizerFacts(
        algorithm=engine.algorithm if engine else algorithm,
        class_name=engine.library if engine else type(tokenizer).__name__,
        size=len(tokenizer),
        limit=int(tokenizer.model_max_length) if tokenizer.model_max_length <= _PLACEHOLDER else None,
        pad=pad,
        eos=eos,
        bos=_role(tokenizer, "bos"),
        unk=_role(tokenizer, "unk") or find_token(tokenizer, getattr(model, "unk_token", None)),
        mask=_role(tokenizer, "mask"),
        reserved_pad=None if pad else next(filter(None, reserved), None),
        specials={
            **{id: token.content for id, token in added.items() if token.special},
            **{id: tokenizer.convert_ids_to_tokens(id) for id in tokenizer.all_special_ids if id is not None},
        },
        added=frozenset(added),
        added_anywhere=frozenset(id for id, token in added.items() if not (token.special or token.single_word)),
        added_to_text=tokenizer.num_special_tokens_to_add(pair=False),
        added_to_pair=tokenizer.num_special_tokens_to_add(pair=True),
        adds_eos=eos is not None and probe[-1:] == [eos.id],
        opening=next(
            (s for s in (_role(tokenizer, "bos"), _role(tokenizer, "cls")) if s and probe[:1] == [s.id]), None
        ),
        frame=(tuple(probe[:first]), tuple(probe[stop:])),
        cleans_up=bool(tokenizer.clean_up_tokenization_spaces),
        template_variables=dict(tokenizer.special_tokens_map),
        padding_side=tokenizer.padding_side,
        truncation_side=tokenizer.truncation_side,
        returns_mask="attention_mask" in tokenizer.model_input_names,
        returns_types="token_type_ids" in tokenizer.model_input_names,
        splits_specials=bool(tokenizer.split_special_tokens),
        has_offsets=engine.offsets is not None if engine else backend is not None,
        is_fast=backend is not None,
        has_stages=backend is not None and engine is None,
        engine=engine,
        lowercases=bool(backend and backend.normalizer and "a" in backend.normalizer.normalize_str("A")),
        byte_level=byte_level,
        continuation_prefix="##"
        if engine and engine.spelling == "wordpiece"
        else getattr(model, "continuing_subword_prefix", None) or "",
        word_end_suffix=getattr(model, "end_of_word_suffix", None) or "",
        chat_template=templates.get("default") if isinstance(templates, dict) else templates,
    )


def _role(tokenizer: Any, role: str) -> Special | None:
    """The special token with the id that the library would use for it, even where that is another token's."""
    token = tokenizer.special_tokens_map.get(f"{role}_token")
    id = None if token is None else tokenizer.convert_tokens_to_ids(str(token))
    return None if id is None or id < 0 else Special(str(token), id)
