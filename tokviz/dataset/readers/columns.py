"""A row's columns, and the names that they go by."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

# The likeliest first.
USUAL_NAMES = (
    "messages", "conversations", "conversation", "chat", "text", "texts", "content", "sentence", "review", "body",
    "document", "article", "comment", "tweet", "prompt", "instruction", "question", "sentence1", "premise", "文本",
)  # fmt: skip
NUMBER = re.compile(r"\s*[-+]?\d[\d.,:/ -]*\s*")
_CHAT = re.compile(r"""\s*\[\s*\{.*["'](?:role|from)["']\s*:""", re.DOTALL)


@lru_cache(maxsize=1024)
def folded(name: str) -> str:
    """A name as people mean it: "Review Text " is "review_text"."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def has_usual_name(names: Iterable[str]) -> bool:
    return any(folded(name) in USUAL_NAMES for name in names)


def is_chat(value: object) -> bool:
    if isinstance(value, str):
        return bool(_CHAT.match(value))
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, dict) and ("role" in item or "from" in item) for item in items)


def has_columns(value: dict[str, Any]) -> bool:
    """`datasets` writes a picture or a sound as its bytes and its path."""
    return not is_chat(value) and value.keys() != {"bytes", "path"}


def fields_of(item: object) -> dict[str, Any]:
    """A row's values by column. An object inside it also gives columns such as "translation.de"."""
    if not isinstance(item, Mapping):
        return {"text": item} if type(item) is str else {"messages": item} if isinstance(item, list) else {}
    fields: dict[str, Any] = {}
    for name, value in item.items():
        fields[str(name)] = value
        if isinstance(value, dict) and has_columns(value):
            fields |= {f"{name}.{key}": each for key, each in value.items()}
    return fields


def values_of(item: Any, names: Sequence[str]) -> list[Any]:
    """None for a column that the row lacks."""
    try:
        return [item[name] for name in names]
    except (LookupError, TypeError):
        fields = fields_of(item)
        loosely = {folded(name): value for name, value in fields.items()}
        return [fields[name] if name in fields else loosely.get(folded(name)) for name in names]
