"""One row's values as inputs to tokenize, or the reason that they are none."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from tokviz.case import limits
from tokviz.case.inputs import strings
from tokviz.case.missing import missing_name
from tokviz.case.pasted import plain_batch
from tokviz.case.pictures import MEDIA_COLUMNS, Folder, Part, with_sizes
from tokviz.case.placeholders import parts_in, with_media
from tokviz.case.trainers import has_completions, with_completions_joined
from tokviz.dataset.converters import parsed
from tokviz.dataset.readers.changes import changes_in
from tokviz.dataset.readers.media import media_parts
from tokviz.dataset.readers.shapes import Columns
from tokviz.dataset.readers.table import Bad
from tokviz.errors import TokvizError

_CHARACTERS_A_TOKEN = 4
_LABELS = {"labels", "label", "start_positions", "end_positions"}


def row_inputs(
    keys: Iterable[str], values: Sequence[Any], columns: Columns, folder: Folder = None
) -> tuple[Sequence[Any], int | Bad]:
    """The inputs, and about how many characters they have. The paths of pictures start at `folder`."""
    if columns.kind in ("texts", "pairs"):
        return values, _size(values, columns)
    row = dict(zip(keys, values, strict=True))
    if sum(len(row[key]) for key in row if isinstance(row[key], str) and key not in MEDIA_COLUMNS) > limits.CHARACTERS:
        return (), Bad(f"is over {limits.CHARACTERS:,} characters long")
    try:
        if columns.kind == "ids":
            cells = {key: parsed(value or None) if isinstance(value, str) else value for key, value in row.items()}
            # Among labels, an empty cell is a missing value. Any other field may be absent.
            fields = id_fields(cells | {key: math.nan for key in cells.keys() & _LABELS if cells[key] is None})
            return [fields], _ids_size(fields)
        inputs = (
            columns.convert(row) if columns.convert else [{key: parsed(value or None) for key, value in row.items()}]
        )
        changes = {*changes_in(row, columns.convert, columns.by_key.get("prompt", ""))} if columns.convert else None
        if columns.kind == "chats" and changes is not None and not any(map(_flaw, inputs)):
            changes |= _take_in_media(inputs, media_parts(row, folder) if columns.places_media else None, folder)
    except (ValueError, SyntaxError, TypeError, LookupError, AttributeError, RecursionError, MemoryError):
        missing = [columns.by_key[key] for key, value in list(row.items())[:2] if value is None]
        numbers = (_not_text(value, columns.by_key[key]) for key, value in row.items() if type(value) in (int, float))
        return (), Bad(f"has no {missing[0]}") if missing else next(numbers, Bad(f"does not hold {columns.says}"))
    size = next(filter(None, map(_flaw, inputs)), None) or _size(strings(inputs), columns)
    if changes is not None:
        inputs[0] |= {"changes": changes, "has_prompt_inside": "chosen" in row and not row.get("prompt")}
    return inputs, size


def _take_in_media(sides: list[dict[str, Any]], media: dict[str, list[Part]] | None, folder: Folder) -> set[str]:
    """Give each side's pictures their sizes and their places. It gives the keys of `CHANGES` for that."""
    changes = set()
    for side in sides:
        side["messages"] = chat = with_sizes(side["messages"], folder)
        if media is None:
            continue
        if not parts_in(chat, "image") and any("<image>" in text for text in strings(chat)):
            changes.add("marks")
        if media or changes:
            side["messages"] = with_media(chat, {"image": []} | media)
    return changes


def id_fields(item: Any) -> dict[str, Any]:
    """The fields of one row, with its prompt and its completion joined."""
    fields = plain_batch(item)
    if not has_completions(fields):
        return fields
    try:
        return {name: rows[0] for name, rows in with_completions_joined(fields).items()}
    except TokvizError:
        return {"input_ids": None}


def _flaw(given: dict[str, Any]) -> Bad | None:
    if "messages" in given:
        if not given["messages"] or not all(map(_is_whole, given["messages"])):
            return Bad("has a message without a role or a content" if given["messages"] else "has no messages")
    elif "tokens" in given:
        if not (isinstance(given["tokens"], list) and all(isinstance(word, str) for word in given["tokens"])):
            return Bad("has no list of words")
    else:
        return next((_not_text(value, key) for key, value in given.items() if not isinstance(value, str)), None)
    return None


def _is_whole(message: dict[str, Any]) -> bool:
    has_body = message["content"] is not None if "content" in message else "tool_calls" in message
    return has_body and isinstance(message.get("role"), str)


def _ids_size(fields: dict[str, Any]) -> int | Bad:
    names = (
        ["input_ids"] if "input_ids" in fields else ["chosen_ids", "rejected_ids", *({"prompt_ids"} & fields.keys())]
    )
    for name in names:
        if not isinstance(ids := fields.get(name), list) or not set(map(type, ids)) <= {int}:
            return Bad(f"has no list of ids as its {name}")
    return _CHARACTERS_A_TOKEN * sum(len(fields[name]) for name in names)


def _size(values: Sequence[Any], columns: Columns) -> int | Bad:
    size = 0
    for value in values:
        if not isinstance(value, str):
            return _not_text(value, columns.names[values.index(value)])
        size += len(value)
        if not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError:
                return Bad("holds bytes that are no text in this encoding")
    return size if size <= limits.ROW_CHARACTERS else Bad(f"is over {limits.ROW_CHARACTERS:,} characters long")


def _not_text(value: object, column: str) -> Bad:
    kind = {list: "a list", dict: "an object", bool: "true or false", bytes: "bytes"}.get(type(value), "a number")
    return Bad(f"has no {column}" if missing_name(value) else f"has {kind} as its {column}, not text")
