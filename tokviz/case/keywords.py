"""A case's keys as keyword arguments, for editors to complete. docs/cases.md says what each means."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from tokviz.case.model import PadFix, Task

Texts = str | Sequence[str]
Object = Mapping[str, Any]


class AuditKeys(TypedDict, total=False):
    """The keys that bear on a batch which is already made."""

    revision: str | None
    # A checkpoint's name, or a model or a config that is in memory.
    model: Any
    follow_file: bool | None
    add_prefix_space: bool | None
    pattern: str | None
    pad_fix: PadFix | None
    pad_token: str | None
    added_tokens: str | Sequence[str | Object] | None
    max_new_tokens: int | None
    chat_template: str | None
    chat_template_kwargs: Object | None
    processor_kwargs: Object | None
    max_length: int | None
    truncation_side: Literal["left", "right"] | None


class EncodeKeys(AuditKeys, total=False):
    """Every key but `checkpoint` and `texts`."""

    version: int | None
    compare: Sequence[Object] | None
    pairs: Texts | None
    completions: Texts | None
    answer_spans: Sequence[str | Sequence[int] | None] | None
    targets: Texts | None
    max_target_length: int | None
    words: Sequence[str] | Sequence[Sequence[str]] | None
    tags: Sequence[int | str] | Sequence[Sequence[int | str]] | None
    chats: Sequence[Object] | Sequence[Sequence[Object]] | None
    add_generation_prompt: bool | None
    tools: Sequence[Object] | None
    batch: Object | None
    padding: bool | Literal["longest", "max_length", "do_not_pad"] | None
    truncation: bool | Literal["longest_first", "only_first", "only_second", "do_not_truncate"] | None
    padding_side: Literal["left", "right"] | None
    pad_to_multiple_of: int | None
    stride: int | None
    return_overflowing_tokens: bool | None
    add_special_tokens: bool | None
    split_special_tokens: bool | None
    return_token_type_ids: bool | None
    return_attention_mask: bool | None
    return_tensors: Literal["pt", "np"] | None
    append_eos: bool | None
    task: Task | None
    label_rule: Literal["pad-id", "mask", "answer"] | None
