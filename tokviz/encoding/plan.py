"""What the library will make of a case's settings, worked out from token counts alone.

Some calls panic in Rust or abort the process, so they must be recognised without being made.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tokviz.case import Case, limits
from tokviz.checkpoints import Checkpoint
from tokviz.checkpoints.facts.tokenizer import TokenizerFacts
from tokviz.errors import TokvizError

Lengths = Sequence[tuple[int, ...]]

_CALL_KEYS = (
    "add_special_tokens", "split_special_tokens", "padding", "padding_side", "truncation", "max_length",
    "pad_to_multiple_of", "stride", "return_overflowing_tokens", "return_token_type_ids", "return_attention_mask",
    "return_tensors",
)  # fmt: skip


def call_arguments(case: Case) -> dict[str, Any]:
    """The keyword arguments of the call: just those that the case sets, since absent differs from false."""
    # A template writes its own special tokens.
    implied = {"words": {"is_split_into_words": True}, "chats": {"add_special_tokens": False}}.get(case.mode, {})
    return implied | {key: value for key in _CALL_KEYS if (value := getattr(case, key)) is not None}


@dataclass(frozen=True)
class Plan:
    padding: str | None
    truncation: str | None
    max_length: int | None
    padding_side: str
    truncation_side: str
    multiple: int | None
    stride: int
    windows: bool
    # How many special tokens each row gains.
    specials: int
    # The settings that do nothing because there is no length to apply them to.
    idle: tuple[str, ...]

    @property
    def room(self) -> int | None:
        """How many tokens of text fit in a row. None when nothing is cut, as when the specials alone are too many."""
        if self.truncation is None or self.max_length is None or self.max_length < self.specials:
            return None
        return self.max_length - self.specials


@dataclass(frozen=True)
class Refusal:
    cause: Literal["no-pad", "multiple", "stride", "no-pair", "no-room", "other"]
    sample: int = 0
    # For "stride": the tokens that a window has room for.
    room: int = 0
    # For "other": the library's own words.
    said: str = ""


def make_plan(case: Case, facts: TokenizerFacts) -> Plan:
    padding = _strategy(case.padding, "longest", "do_not_pad")
    truncation = _strategy(case.truncation, "longest_first", "do_not_truncate")
    if case.max_length is not None and not case.padding and case.truncation is None:
        truncation = "longest_first"
    max_length = facts.limit if case.max_length is None else case.max_length
    idle = []
    if max_length is None and truncation:
        truncation = None
        idle.append("truncation")
    if max_length is None and padding == "max_length":
        padding = None
        idle.append('padding="max_length"')
    specials = facts.added_to_pair if case.pairs else facts.added_to_text
    return Plan(
        padding=padding,
        truncation=truncation,
        max_length=max_length,
        padding_side=case.padding_side or facts.padding_side,
        truncation_side=case.truncation_side or facts.truncation_side,
        multiple=case.pad_to_multiple_of,
        stride=case.stride or 0,
        windows=bool(case.return_overflowing_tokens),
        specials=specials if call_arguments(case).get("add_special_tokens", True) else 0,
        idle=tuple(idle),
    )


def _strategy(value: bool | str | None, default: str, off: str) -> str | None:
    if value is True:
        return default
    return value if value and value != off else None


def shares(plan: Plan, lengths: tuple[int, ...]) -> tuple[int, ...]:
    """How many tokens truncation leaves to each text of one input. Below 1 where the strategy finds no room."""
    room = plan.room
    if room is None or sum(lengths) <= room:
        return lengths
    if len(lengths) == 1 or room == 0:
        return (room,) * len(lengths)
    first, second = lengths
    if plan.truncation == "only_first":
        return room - second, second
    if plan.truncation == "only_second":
        return first, room - first
    shorter = min(first, second, room // 2)
    return (room - shorter, shorter) if first > second else (shorter, room - shorter)


def foresee_refusal(plan: Plan, lengths: Lengths, facts: TokenizerFacts) -> Refusal | None:
    if plan.padding and facts.pad is None:
        return Refusal("no-pad")
    return foresee_truncation_refusal(plan, lengths, facts)


def foresee_truncation_refusal(plan: Plan, lengths: Lengths, facts: TokenizerFacts) -> Refusal | None:
    if plan.truncation is None or plan.max_length is None:
        return None
    if plan.padding and plan.multiple is not None and (plan.multiple == 0 or plan.max_length % plan.multiple):
        return Refusal("multiple")
    if not facts.is_fast:  # Python tokenizers log what the Rust backend refuses, and carry on.
        return None
    for sample, whole in enumerate(lengths):
        kept = shares(plan, whole)
        if kept == whole or plan.room == 0:
            continue
        if plan.truncation == "only_second" and len(whole) == 1:
            return Refusal("no-pair", sample)
        if plan.truncation != "longest_first" and kept[plan.truncation == "only_second"] < 1:
            return Refusal("no-room", sample)
        for share, length in zip(kept, whole, strict=True):
            if 0 < share < length and plan.stride >= share:
                return Refusal("stride", sample, room=share)
    # The backend makes this check first, with the specials of a single text, even when none are added.
    if 0 <= (room := plan.max_length - facts.added_to_text) < plan.stride:
        return Refusal("stride", room=room)
    return None


def check_size(plan: Plan, lengths: Lengths) -> None:
    """Refuse a call that would build more cells than the limit."""
    built, rows, widths = 0, 0, []
    for whole in lengths:
        kept = shares(plan, whole)
        windows = 1
        for share, length in zip(kept, whole, strict=True):
            windows *= window_count(length, share, plan.stride)
        if windows > 1:
            built += windows * (plan.max_length or 0)
        rows += windows if plan.windows else 1
        # A text with no room at all overflows whole, into one wide window.
        widths.append(sum(whole if plan.windows and 0 in kept else kept) + plan.specials)
    if built > limits.CELLS:
        raise TokvizError(
            f"Truncating would build windows of {built:,} cells (the library builds them even to throw them away), "
            f"over the limit of {limits.CELLS:,}: lower stride, raise max_length or shorten the texts."
        )
    target = {None: 0, "longest": max(widths), "max_length": plan.max_length or 0}[plan.padding]
    target = round_up(target, plan.multiple)
    cells = max(sum(max(width, target) for width in widths), rows * target)
    if cells > limits.CELLS:
        remedy = "lower max_length or pad_to_multiple_of" if target > max(widths) else "truncate, or use fewer texts"
        raise TokvizError(f"This batch would have {cells:,} cells, over the limit of {limits.CELLS:,}: {remedy}.")


def round_up(length: int, multiple: int | None) -> int:
    return -(-length // multiple) * multiple if multiple else length


def window_count(length: int, share: int, stride: int) -> int:
    if share >= length:
        return 1
    return 2 if share <= stride else 1 - (share - length) // (share - stride)


def hidden_by_generate(case: Case, checkpoint: Checkpoint) -> int | None:
    """The id that `generate` masks by itself when it gets no mask: the model's PAD, unless that is a stop too."""
    model = checkpoint.model
    if case.task != "generate" or model is None or model.kind == "encoder":
        return None
    return None if model.generation_pad_id in model.stop_ids else model.generation_pad_id
