"""Batches and chats as people hand them over: pasted, in a file, or as objects from a collator."""

import json
import math
import re
from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any

from tokviz.case import limits
from tokviz.case.files import parse_json, without_asides
from tokviz.case.logs import without_log_prefixes
from tokviz.case.pictures import Folder, media_in_row, with_sizes
from tokviz.case.pixels import GRIDS, PIXELS, grids_in, of_examples, pixels_in
from tokviz.case.placeholders import with_media
from tokviz.case.printed import Reader
from tokviz.case.trainers import TRAINER_FIELDS, with_completions_joined
from tokviz.errors import TokvizError
from tokviz.wording import quote

_FIELDS = (
    "input_ids",
    "attention_mask",
    "token_type_ids",
    "special_tokens_mask",
    "position_ids",
    "labels",
    "decoder_input_ids",
    "start_positions",
    "end_positions",
    *TRAINER_FIELDS,
)
_ID_FIELDS = ("input_ids", "completion_ids", "chosen_ids", "rejected_ids")
_ALIASES = {
    **{"label": "labels", "label_ids": "labels", "ids": "input_ids"},
    **{name: f"{name}s" for name in ("start_position", "end_position", "assistant_mask")},
    **{f"{part}_input_ids": f"{part}_ids" for part in ("prompt", "chosen", "rejected")},
}
# What a copy from a notebook or a console brings along.
_PROMPTS = re.compile(r"^[ \t]*(?:Out ?\[\d*\]:|(?:>>>|In ?\[\d*\]:).*)", re.MULTILINE)
_REST_OF_LINE = re.compile(r"[-\d \t,]*\d(?=[ \t\r,]*$)", re.ASCII | re.MULTILINE)
_STRING = re.compile(r"""("(?:[^"\\\n]|\\.?)*+(?:"|\Z)|'(?:[^'\\\n]|\\.?)*+(?:'|\Z))(\s*:)?""")
# A key whose value is neither a text nor an object.
_KEY = re.compile(r"""["']([\w -]+)["']\s*:\s*[^\s{"]""")
_TITLE_CHARACTERS = 200
_NAMES = "|".join(name.replace("_", "[_ -]") for name in sorted((*_FIELDS, *_ALIASES), key=len, reverse=True))
# A title, a field's name or a constant, `tensor(` or `dtype=torch.int64`, and `<Grad>`.
_WORDS_OF_A_BATCH = re.compile(
    rf"""\A[^\n\[({{:=]*+[:=] | \b(?:{_NAMES}|true|false|none|null|nan)\b
    | (?<![\w.])[\w.]++(?:\(|=[\w."]*) | <[^<>\n]*>""",
    re.IGNORECASE | re.VERBOSE,
)
# The start of a pair from `dict.items()`.
_ITEM = re.compile(rf"""\(\s*(["'](?:{_NAMES})["'])\s*,""")
# Whatever a program wrote on the line before a whole batch: `step 3:`, `ic| batch:`, `host python[12]:`.
_TITLE = re.compile(
    rf"""^(?:[^\n{{}}\[\]()'"]|\[\w*\]|\(\w*\)){{1,{_TITLE_CHARACTERS}}}?(?<=[:= ])
    (?=(?:\{{|\w+\(\{{|\w+\(\[\()["'](?:{_NAMES}|pixel_\w+)["'])""",
    re.MULTILINE | re.VERBOSE,
)


def _bare(text: str) -> str:
    text = without_log_prefixes(without_asides(text))
    for pattern in (_PROMPTS, _TITLE):
        text = pattern.sub(lambda found: " " * len(found[0]), text)
    return text


def is_batch(start: str) -> bool:
    """Whether a text that starts so holds token ids, where other data holds words.

    Ids stand under a key that names them, or among no other words than those that Python prints around them.
    """
    text = _ITEM.sub(r"{\1:", _bare(start)).strip()
    # Keys stay. Any other string becomes a number if it is one, and else two quotation marks.
    text = _STRING.sub(lambda string: string[0] if string[2] else "0" if string[1][1:-1].isdigit() else '""', text)
    if "{" in text[:_TITLE_CHARACTERS] and (fields := set(map(_field, _KEY.findall(text))) - {None}):
        # Beside a text, labels are classes or tags, and no decoder's targets.
        return not fields.isdisjoint(_ID_FIELDS) or '""' not in text
    return bool(re.search(r"\d", text)) and not re.search(r'[^\W\d_]|""', _WORDS_OF_A_BATCH.sub("", text))


def read_batch(text: str, name: str = "the batch") -> dict[str, Any]:
    """The `batch` of a case, from JSON or from what Python printed."""
    if len(text) > limits.PRINTED_CHARACTERS:
        raise TokvizError(f"There are over {limits.PRINTED_CHARACTERS:,} characters in {name}: give fewer rows.")
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        return with_completions_joined(_read_printed(text, name))
    return with_completions_joined(plain_batch(whole))


def _read_printed(text: str, name: str) -> dict[str, Any]:
    reader = Reader(_bare(text), name)
    if reader.kind == "end":
        raise TokvizError("There is no batch yet: paste what print(batch) gives, or a list of ids.")
    named: dict[str, Any] = {}
    bare: list[Any] = []
    while reader.kind != "end":
        label = reader.label()
        while label is not None and (further := reader.label()) is not None:  # A title, or "input ids:".
            label = f"{label}_{further}" if f"{label}_{further}".lower() in _FIELDS else further
        value = _line_of_numbers(reader) if reader.kind == "number" else reader.value_of(label)
        if label is None:
            bare.append(value)
        elif label in named:
            raise TokvizError(f"{quote(label)} comes twice in {name}: give what one process printed for one batch.")
        else:
            named[label] = value
        _ = reader.take(",") or reader.take(".")  # The scripts of transformers log a sample as a sentence.
    values = [*named.values(), *bare]
    if len(values) == 1 and not any(map(_field, named)):
        return plain_batch(values[0])
    if named and bare:
        raise TokvizError(f"Some values in {name} have a name and some have none: print the batch as one dict.")
    return plain_batch(named or bare)


def _line_of_numbers(reader: Reader) -> list[Any]:
    """Ids without brackets. A line is a row, unless it ends in a comma."""
    numbers = reader.whole_numbers(_REST_OF_LINE) or [reader.value()]
    while (reader.take(",") or not reader.on_new_line) and reader.kind in ("number", "dots"):
        numbers += (reader.on_new_line and reader.whole_numbers(_REST_OF_LINE)) or [reader.value()]
    return numbers


def _field(key: object) -> str | None:
    name = re.sub(r"[ -]", "_", str(key).strip().lower())
    name = _ALIASES.get(name, name)
    return name if name in _FIELDS else None


def plain_batch(batch: Any) -> dict[str, Any]:
    """A batch's text fields as new lists, from a mapping, a list of examples, its items, or the ids alone."""
    if items := _items(batch):
        batch = items
    if isinstance(batch, list | tuple) and batch and all(isinstance(example, Mapping) for example in batch):
        if (
            len(batch) == 1
            and (only := plain_batch(batch[0]))
            and _is_table(only.get("input_ids") or only.get("labels") or only.get("chosen_ids"))
        ):
            return only
        batch = {key: [example.get(key) for example in batch] for key in dict.fromkeys(chain(*batch))}
        batch |= (
            {PIXELS: of_examples(batch[PIXELS])}
            if any(each is not None for each in batch.get(PIXELS, ()))
            else {PIXELS: None}
        )
    if not isinstance(batch, Mapping):
        batch = {"input_ids": batch}
    fields = {name: _lists(value, 0) for key, value in batch.items() if (name := _field(key)) and value is not None}
    if fields.get("input_ids") is not None:
        fields |= {PIXELS: pixels_in(batch[PIXELS])} if batch.get(PIXELS) is not None else {}
        fields |= {GRIDS: grids} if (grids := grids_in(batch.get(GRIDS))) else {}
    return fields or {"input_ids": None}


def _items(batch: Any) -> dict[str, Any] | None:
    """The mapping that has these pairs, or this one pair, as its items."""

    def is_item(each: Any) -> bool:
        return isinstance(each, list | tuple) and len(each) == 2 and isinstance(each[0], str)

    pairs = [batch] if is_item(batch) else batch
    if not (isinstance(pairs, list | tuple) and all(map(is_item, pairs)) and any(_field(key) for key, _ in pairs)):
        return None
    if len(items := dict(pairs)) < len(pairs):
        raise TokvizError("A field comes twice among these items: give those of one batch.")
    return items


def _is_table(value: Any) -> bool:
    return bool(isinstance(value, list) and value and isinstance(value[0], list))


def _lists(value: Any, depth: int) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple) and depth < 6:
        return list(value) if set(map(type, value)) <= {int} else [_lists(item, depth + 1) for item in value]
    if (isinstance(value, float) and value.is_integer()) or (
        isinstance(value, str) and re.fullmatch(r"-?\d{1,15}", value)
    ):
        return int(value)
    is_json = isinstance(value, int | None) or (isinstance(value, float) and math.isfinite(value))
    return value if is_json else str(value)[:40]


def read_chats(
    text: str, name: str = "the chat", folder: Folder = None, takes_pictures: Callable[[], bool] = lambda: True
) -> dict[str, Any]:
    """The `chats` (and `tools`) of a case: from messages, chats, or `{"messages": ...}` objects, one or a line each.

    The paths of pictures start at `folder`. `takes_pictures` is asked only where some stand beside the messages.
    """
    text = without_asides(text)
    lines = [line for line in text.split("\n") if line.strip()]
    if not lines:
        raise TokvizError(f'There is nothing in {name}: give messages, as in [{{"role": "user", "content": "Hi"}}].')
    one_a_line = len(lines) > 1 and all(re.fullmatch(r"\s*(\{.*\}|\[.*\])\s*", line) for line in lines)
    if one_a_line:
        numbered = ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())
        value = [read_value(line, name, number) for number, line in numbered]
    else:
        value = read_value(text, name)
    items = value if isinstance(value, list) else [value]
    if not any(isinstance(item, list) or (isinstance(item, dict) and "messages" in item) for item in items):
        return {"chats": [with_sizes(items, folder)]}
    tools = next((item["tools"] for item in items if isinstance(item, dict) and item.get("tools")), None)
    chats = [with_sizes(item.get("messages") if isinstance(item, dict) else item, folder) for item in items]
    media = [media_in_row(item, folder) if isinstance(item, dict) else {} for item in items]
    if any(parts for each in media for parts in each.values()) and takes_pictures():
        chats = [with_media(chat, each) if _is_chat(chat) else chat for chat, each in zip(chats, media, strict=True)]
    return {"chats": chats, **({"tools": tools} if tools else {})}


def _is_chat(chat: Any) -> bool:
    """The case says what is wrong with any other."""

    def is_message(each: Any) -> bool:
        has_content = isinstance(each, dict) and isinstance(each.get("content"), str | list)
        return (has_content and "role" in each) or (isinstance(each, dict) and each.get("role") == "assistant")

    return isinstance(chat, list) and bool(chat) and all(map(is_message, chat))


def read_value(text: str, name: str, first_line: int = 1) -> Any:
    """JSON, or the same as a Python literal."""
    try:
        return parse_json(text, name[:1].upper() + name[1:] if " " in name else name, first_line)
    except TokvizError:
        if not re.search(r"[{,]\s*'\w+'\s*:|:\s*(?:True|False|None)\b|^\s*\w+\s*=", text):
            raise
    reader = Reader("\n" * (first_line - 1) + text, name)
    reader.label()
    value = reader.value()
    if reader.kind != "end":
        reader.fail("the end")
    return value
