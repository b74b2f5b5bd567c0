"""What each column holds, counted over every row, so that no choice depends on which rows come first."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import filterfalse
from typing import Any

from tokviz.case.inputs import strings
from tokviz.dataset.readers.columns import NUMBER, fields_of, folded, is_chat
from tokviz.encoding.chats.messages import usual_role

_ROLE = re.compile(r"""["'](?:role|from)["']\s*:\s*["'](\w+)""")
_MOST_IN_A_NAME = 8
_PRINTED_LIST = re.compile(r"\s*\[")


@dataclass
class Column:
    # Rows with any value, with a string, with a list or a printed one, and with messages.
    filled: int = 0
    texts: int = 0
    lists: int = 0
    chats: int = 0
    # Of the strings and chats that are no mere numbers.
    words: int = 0
    characters: int = 0
    # Whether any row has words or a sentence inside a list or an object, and whether any chat has more than a prompt.
    has_inner_text: bool = False
    has_inner_sentences: bool = False
    has_answers: bool = False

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

    def take(self, values: list[Any]) -> None:
        texts = [value for value in values if isinstance(value, str)]
        printed = list(filter(_PRINTED_LIST.match, texts))
        nested = [value for value in values if isinstance(value, list | dict)] if len(texts) < len(values) else []
        wordy = [value for value in nested if value and not (type(value) is list and type(value[0]) in (int, float))]
        chats = list(filter(is_chat, (*printed, *wordy)))
        worded = [*filterfalse(NUMBER.fullmatch, texts), *(str(chat) for chat in chats if not isinstance(chat, str))]
        worded = list(filter(None, map(str.strip, worded)))
        self.filled += sum(value is not None for value in values) if len(texts) < len(values) else len(texts)
        self.texts += len(texts)
        self.lists += len(printed) + sum(isinstance(value, list) for value in nested)
        self.chats += len(chats)
        self.words += len(worded) + "".join(worded).count(" ")
        self.characters += sum(map(len, worded))
        inner = [] if self.has_inner_sentences else [text for each in wordy for text in strings(each) if text.strip()]
        self.has_inner_text = self.has_inner_text or bool(inner)
        self.has_inner_sentences = self.has_inner_sentences or any(text.count(" ") > _MOST_IN_A_NAME for text in inner)
        roles = (role for chat in chats for role in _ROLE.findall(str(chat)))
        self.has_answers = self.has_answers or any(usual_role(role) not in ("system", "user") for role in roles)

    def __add__(self, other: "Column") -> "Column":
        pairs = ((getattr(self, each.name), getattr(other, each.name)) for each in fields(self))
        sums: list[Any] = [a or b if isinstance(a, bool) else a + b for a, b in pairs]
        return Column(*sums)


@dataclass
class Census:
    # What a sentence calls the data.
    name: str
    rows: int = 0
    _spellings: defaultdict[str, Column] = field(default_factory=lambda: defaultdict(Column))
    # Folded names that stand for two columns of one row.
    _twins: set[str] = field(default_factory=set)

    def declare(self, names: Iterable[str]) -> None:
        """Columns that a header names, whatever the rows hold."""
        for name in names:
            self._spellings[name] += Column()

    def take(self, items: Sequence[Any]) -> None:
        self.rows += len(items)
        if set(map(type, items)) == {str}:
            self._spellings["text"].take(list(items))
            return
        rows, by_name = list(map(fields_of, items)), defaultdict(list)
        for row in rows:
            for name, value in row.items():
                by_name[name].append(value)
        for name, values in by_name.items():
            self._spellings[name].take(values)
        for name, alike in _by_folded_name(by_name).items():
            if len(alike) > 1 and any(len(row.keys() & alike) > 1 for row in rows):
                self._twins.add(name)

    @classmethod
    def of_all(cls, parts: Sequence["Census"]) -> "Census":
        whole = cls(parts[0].name if len(parts) == 1 else "The data")
        for part in parts:
            whole.rows += part.rows
            whole._twins |= part._twins
            for name, column in part._spellings.items():
                whole._spellings[name] += column
        return whole

    @property
    def columns(self) -> Mapping[str, Column]:
        """Another row's spelling of a name is the same column, which goes by the commonest."""
        columns: dict[str, Column] = {}
        for name, alike in _by_folded_name(self._spellings).items():
            if name in self._twins or len(alike) == 1:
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
