"""The kinds of input that a case can hold, and the checks on their shape."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from tokviz.case import limits
from tokviz.case.missing import missing_in, missing_name
from tokviz.case.trainers import id_rows, model_fields
from tokviz.errors import TokvizError
from tokviz.wording import listing, quote

# The first place of a stretch of characters or tokens, and the place after its last.
Span = tuple[int, int]
Mode = Literal["texts", "pairs", "chats", "completions", "targets", "words", "batch"]

TEXT_KEYS = ("texts", "pairs", "completions", "targets", "words", "chats")
INPUT_KEYS = (*TEXT_KEYS, "tags", "answer_spans", "chat_template", "tools", "chat_template_kwargs", "batch")
# The arguments of `apply_chat_template` itself, which a template variable must not shadow.
_RESERVED = frozenset({
    "messages", "conversation", "conversations", "tools", "chat_template", "add_generation_prompt", "tokenize",
    "padding", "truncation", "max_length", "return_tensors", "return_dict", "return_assistant_tokens_mask",
    "tokenizer_kwargs", "sanitize_control_tokens", "self",
})  # fmt: skip
_MEND_IT = "fill it in, or drop that row."


def mode_of(keys: Mapping[str, Any]) -> Mode:
    modes: tuple[Mode, ...] = ("batch", "chats", "words", "completions", "targets", "pairs")
    return next((mode for mode in modes if keys.get(mode) is not None), "texts")


def strings(value: object) -> list[str]:
    return [leaf for leaf in _leaves(value) if isinstance(leaf, str)]


def _leaves(value: object) -> Iterator[str | float]:
    """Every string and fraction in a JSON value, apart from its keys."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, (str, float)):
            yield item
        elif isinstance(item, (list, tuple)):
            pending.extend(() if set(map(type, item)) == {int} else item)
        elif isinstance(item, (dict, Mapping)):
            pending.extend(item.values())


def check_none_missing(keys: Mapping[str, Any]) -> None:
    for key in (*TEXT_KEYS, "tags"):
        for row, name in missing_in(keys[key]) if key in keys else ():
            raise TokvizError(f"{key} holds {name} in row {row + 1}, a missing value: {_MEND_IT}")


def _not_finite(key: str, value: Any) -> TokvizError:
    for field, rows in value.items() if key == "batch" and isinstance(value, Mapping) else [("", value)]:
        for number, row in enumerate(rows if isinstance(rows, list | tuple) else (), 1):
            if any(isinstance(leaf, float) and math.isnan(leaf) for leaf in _leaves(row)):
                place = f"row {number} of {field}" if field else f"row {number}"
                return TokvizError(f"{key} holds NaN in {place}, a missing value: {_MEND_IT}")
    return TokvizError(f"{key} holds NaN or infinity, which JSON cannot carry: give a number in its place.")


def check_strings(keys: Mapping[str, Any]) -> None:
    leaves = {key: list(_leaves(value)) for key, value in keys.items()}
    joined = {key: "".join([leaf for leaf in found if isinstance(leaf, str)]) for key, found in leaves.items()}
    limits.check_characters(sum(len(joined.get(key, "")) for key in TEXT_KEYS))
    for key, whole in joined.items():
        try:
            whole.encode()
        except UnicodeEncodeError as error:
            raise TokvizError(
                f"{key} holds U+{ord(error.object[error.start]):04X}, a lone surrogate (half of a character), "
                "which no tokenizer accepts: delete it, or read the text again in its right encoding."
            ) from None
        limits.check_characters(len(whole))
        if not all(math.isfinite(leaf) for leaf in leaves[key] if isinstance(leaf, float)):
            raise _not_finite(key, keys[key])


def check_inputs(keys: Mapping[str, Any]) -> None:
    """Check the inputs of a case whose keys already have the right types."""
    given = [key for key in ("texts", "words", "chats", "batch") if keys[key] is not None]
    seconds = [key for key in ("pairs", "completions", "targets") if keys[key] is not None]
    if len(given) > 1 or len(seconds) > 1:
        raise TokvizError(f"The case has {listing(given if len(given) > 1 else seconds)}: give only one of them.")
    if seconds and given != ["texts"]:
        raise TokvizError(f"The case has {seconds[0]} but no texts: give a text for each.")
    if not given or not keys[given[0]]:
        raise TokvizError('The case has no input: give at least one text, as in "texts": ["Hello"].')
    inputs = batch_rows(model_fields(keys["batch"])) if given == ["batch"] else keys[given[0]]
    if len(inputs) > limits.INPUTS:
        raise TokvizError(
            f"This case has {len(inputs):,} inputs, over the limit of {limits.INPUTS:,}: use fewer at a time."
        )
    if seconds and len(keys[seconds[0]]) != len(inputs):
        raise TokvizError(
            f"texts has {len(inputs)} and {seconds[0]} has {len(keys[seconds[0]])}: give one for each text."
        )
    if keys["words"]:
        limits.check_characters(sum(len(word) or 1 for words in inputs for word in words))
    for number, chat in enumerate(keys["chats"] or (), 1):
        _check_chat(chat, number)
    if taken := sorted(_RESERVED.intersection(keys["chat_template_kwargs"] or ())):
        raise TokvizError(f"{taken[0]} is an argument of the call, not a template variable: take it out.")


def _check_chat(chat: tuple[dict[str, Any], ...], number: int) -> None:
    if not chat:
        raise TokvizError(f"Chat {number} has no messages: add one.")
    for place, message in enumerate(chat, 1):
        where = f"Message {place} of chat {number}"
        if not isinstance(message.get("role"), str) or not message["role"].strip():
            raise TokvizError(f'{where} has no role: give it one, such as "role": "user".')
        content = message.get("content")
        if not isinstance(content, str | list) and not (content is None and message.get("tool_calls")):
            found = "no content" if content is None else f"the content {quote(str(content))}"
            raise TokvizError(f'{where} has {found}: give it a string, as in "content": "Hello".')


def leading_field(batch: Mapping[str, Any]) -> str:
    """The field that a batch's rows come from. A model that reads sound or images has only labels."""
    return "labels" if batch.get("input_ids") is None and batch.get("labels") is not None else "input_ids"


def batch_rows(batch: Mapping[str, Any]) -> list[Any]:
    """The rows of ids, after a check that they are such."""
    name = leading_field(batch)
    if not isinstance(batch.get(name), list):
        raise TokvizError("The batch has no list named input_ids: paste the whole batch, or the ids alone.")
    rows = id_rows(batch[name])
    for number, row in enumerate(rows, 1):
        faults = [id for id in row if type(id) is not int or abs(id) >= 2**53] if isinstance(row, list) else [row]
        if faults and isinstance(faults[0], list):
            raise TokvizError(
                f"{name} has three dimensions, and a batch has two: give the fields as a dict, and drop the "
                'dimension that return_tensors="pt" adds to each example with squeeze(1).'
            )
        if faults and (missing := missing_name(faults[0], may_be_text=True)):
            raise TokvizError(f"Row {number} of {name} holds {missing}, a missing value: {_MEND_IT}")
        if faults:
            raise TokvizError(f"Row {number} of {name} holds {quote(str(faults[0]))}: each row is a list of token ids.")
    if (cells := sum(map(len, rows))) > limits.CELLS:
        raise TokvizError(f"This batch has {cells:,} cells, over the limit of {limits.CELLS:,}: give fewer rows.")
    return rows
