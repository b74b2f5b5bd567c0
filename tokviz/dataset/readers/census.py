"""What each column holds, counted over every row, so that no choice depends on which rows come first."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import filterfalse
from typing import Any

from tokviz.case.inputs import strings
from tokviz.dataset.converters import parsed
from tokviz.dataset.readers.columns import fields_of, folded, has_columns, is_chat
from tokviz.encoding.chats.marking import REASONING_KEYS
from tokviz.encoding.chats.messages import usual_role

_ROLE = re.compile(r"""["'](?:role|from)["']\s*:\s*["'](\w+)""")
_MESSAGE_KEYS = {"role", "content", "from", "value", "name", "tool_calls", "tool_call_id", "function_call"}
_MESSAGE_KEYS |= set(REASONING_KEYS)
_MOST_IN_A_NAME = 8
_PRINTED_LIST = re.compile(r"\s*\[")
# A number, a date or a time. A longer run of figures is text.
_FIGURE = re.compile(r"\s*[-+]?\d[\d.,:/ -]{,40}\s*")
# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+")
_CHARACTERS_A_WORD = 3
_PICTURE_ENDS = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff")
_PICTURE_STARTS = (b"\xff\xd8\xff", b"\x89PNG", b"GIF8")


@dataclass
class Column:
    # Rows with any value, with a string, with a list or a printed one, and with messages.
    filled: int = 0
    texts: int = 0
    lists: int = 0
    chats: int = 0
    # Rows with an object whose keys are columns of their own, with bytes, and with a picture or its path.
    objects: int = 0
    blobs: int = 0
    pictures: int = 0
    # Of the strings and chats that are no mere numbers.
    words: int = 0
    characters: int = 0
    # Whether any row has words or a sentence inside a list or an object, and whether any chat has more than a prompt.
    has_inner_text: bool = False
    has_inner_sentences: bool = False
    has_answers: bool = False
    # The unusual keys under which any message holds text.
    message_keys: frozenset[str] = frozenset()

    @property
    def holds_text(self) -> bool:
        return self.characters > 0 or self.has_inner_text

    @property
    def holds_sentences(self) -> bool:
        return self.has_inner_sentences or self.words > 2 * max(self.texts, self.chats)

    @property
    def holds_chats(self) -> bool:
        return 2 * self.chats >= self.filled > 0

    @property
    def holds_lists(self) -> bool:
        return 2 * self.lists >= self.filled > 0

    @property
    def holds_pictures(self) -> bool:
        return 2 * self.pictures >= self.filled > 0

    def take(self, values: list[Any], is_inner: bool = False) -> None:
        """The keys of an object are columns of their own, unless it `is_inner`, and so lies in another."""
        texts = [value for value in values if isinstance(value, str)]
        printed = list(filter(_PRINTED_LIST.match, texts))
        nested = [value for value in values if isinstance(value, list | dict)] if len(texts) < len(values) else []
        whole = [value for value in nested if is_inner or isinstance(value, list) or not has_columns(value)]
        wordy = [value for value in whole if value and not (type(value) is list and type(value[0]) in (int, float))]
        chats = list(filter(is_chat, (*printed, *wordy)))
        worded = [*filterfalse(_FIGURE.fullmatch, texts), *(str(chat) for chat in chats if not isinstance(chat, str))]
        worded = list(filter(None, map(str.strip, worded)))
        self.filled += sum(value is not None for value in values) if len(texts) < len(values) else len(texts)
        self.texts += len(texts)
        self.lists += len(printed) + sum(isinstance(value, list) for value in nested)
        self.chats += len(chats)
        self.objects += len(nested) - len(whole)
        self.blobs += sum(type(value) is bytes for value in values) if len(texts) < len(values) else 0
        self.pictures += sum(map(_is_picture, values))
        self.words += len(worded) + _gaps("\n".join(worded))
        self.characters += sum(map(len, worded))
        inner = [] if self.has_inner_sentences else [text for each in wordy for text in strings(each) if text.strip()]
        self.has_inner_text = self.has_inner_text or bool(inner)
        self.has_inner_sentences = self.has_inner_sentences or any(map(is_sentence, inner))
        self.message_keys |= {key for chat in chats for key in _keys_with_text(chat)}
        roles = (role for chat in chats for role in _ROLE.findall(str(chat)))
        self.has_answers = self.has_answers or any(usual_role(role) not in ("system", "user") for role in roles)

    def __add__(self, other: "Column") -> "Column":
        pairs = ((getattr(self, each.name), getattr(other, each.name)) for each in fields(self))
        sums: list[Any] = [a + b if type(a) is int else a | b for a, b in pairs]
        return Column(*sums)


def is_sentence(text: str) -> bool:
    return _gaps(text) > _MOST_IN_A_NAME


def _gaps(text: str) -> int:
    """About how often one word ends and another begins."""
    unspaced = () if text.isascii() else _UNSPACED.findall(text)
    return text.count(" ") + sum((len(run) - 1) // _CHARACTERS_A_WORD for run in unspaced)


def _is_picture(value: Any) -> bool:
    value = value[0] if isinstance(value, list) and value else value
    value = value.get("bytes") or value.get("path") if isinstance(value, dict) else value
    if isinstance(value, str):
        return value[-5:].lower().endswith(_PICTURE_ENDS) or value.startswith("data:image/")
    if isinstance(value, bytes):
        return value.startswith(_PICTURE_STARTS) or value[8:12] == b"WEBP"
    return hasattr(value, "getexif")


def _keys_with_text(chat: Any) -> list[str]:
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):  # The row is then skipped.
        chat = parsed(chat)
    messages = (each for each in (chat if isinstance(chat, list) else [chat]) if isinstance(each, dict))
    return [str(key) for each in messages for key in each.keys() - _MESSAGE_KEYS if any(strings(each[key]))]


@dataclass
class Census:
    # What a sentence calls the data.
    name: str
    rows: int = 0
    _spellings: defaultdict[str, Column] = field(default_factory=lambda: defaultdict(Column))
    # Folded names that stand for two columns of one row.
    twins: set[str] = field(default_factory=set)

    def declare(self, names: Iterable[str]) -> None:
        """Columns that a header names, whatever the rows hold."""
        vars(self).pop("columns", None)
        for name in names:
            self._spellings[name] += Column()

    def take(self, items: Sequence[Any]) -> None:
        vars(self).pop("columns", None)
        self.rows += len(items)
        if set(map(type, items)) == {str}:
            self._spellings["text"].take(list(items))
            return
        rows, by_name = list(map(fields_of, items)), defaultdict(list)
        for row in rows:
            for name, value in row.items():
                by_name[name].append(value)
        outer = {str(name) for item in items if isinstance(item, Mapping) for name in item}
        for name, values in by_name.items():
            self._spellings[name].take(values, is_inner=name not in outer)
        for name, alike in _by_folded_name(by_name).items():
            if len(alike) > 1 and any(len(row.keys() & alike) > 1 for row in rows):
                self.twins.add(name)

    @classmethod
    def of_all(cls, parts: Sequence["Census"]) -> "Census":
        whole = cls(parts[0].name if len(parts) == 1 else "The data")
        for part in parts:
            whole.rows += part.rows
            whole.twins |= part.twins
            for name, column in part._spellings.items():
                whole._spellings[name] += column
        return whole

    @cached_property
    def columns(self) -> Mapping[str, Column]:
        """Another row's spelling of a name is the same column, which goes by the commonest."""
        columns: dict[str, Column] = {}
        for name, alike in _by_folded_name(self._spellings).items():
            if name in self.twins or len(alike) == 1:
                columns |= {each: self._spellings[each] for each in alike}
            else:
                commonest = max(alike, key=lambda each: (self._spellings[each].filled, each))
                columns[commonest] = sum((self._spellings[each] for each in alike), Column())
        return columns


def _by_folded_name(names: Iterable[str]) -> dict[str, list[str]]:
    alike = defaultdict(list)
    for name in names:
        alike[folded(name)].append(name)
    return alike
