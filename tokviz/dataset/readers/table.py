"""What every format comes down to: rows that know their line."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from tokviz.dataset.readers.files import DataFile, LeftOut
from tokviz.errors import TokvizError
from tokviz.wording import quote

HEAD_ROWS = 200


class Bad(str):
    """In place of a row's values: why it cannot be used, worded to follow "line 7"."""


# Each row with its line or its place in the file: an object, a text, a chat, or `Bad`.
Items = Iterator[tuple[int, Any]]


@dataclass(frozen=True)
class ReadOptions:
    """How to read the data. What is None is worked out from the file."""

    column: str | None = None
    # A second column: the other text of a pair, or the assistant's answer to `column`.
    pair: str | None = None
    answer: str | None = None
    encoding: str | None = None
    separator: str | None = None
    # 0 for a file without a header.
    header_line: int | None = None
    sheet: str | None = None
    # The name of a shape, or "plain" for a column as it is.
    shape: str | None = None

    def __post_init__(self) -> None:
        if self.pair and self.answer:
            raise TokvizError("A second column is either a pair or an answer: give one of them.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise TokvizError(f"The separator is {quote(self.separator)}: give one character, such as ; or tab.")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, ValueError):
            raise TokvizError(f"There is no encoding {quote(self.encoding or '')}: try utf-8 or cp1252.") from None

    @property
    def named(self) -> list[str]:
        return [name for name in (self.column, self.pair, self.answer) if name]


@dataclass
class Table:
    file: DataFile
    # It is told which columns are needed, or None for a look at all of them.
    items: Callable[[Sequence[str] | None], Items]
    # Those that a header names.
    columns: Sequence[str] = ()
    # What a row's number counts.
    unit: str = "line"
    # Each is None in a format that has no such thing.
    encoding: str | None = None
    separator: str | None = None
    header_line: int | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    # The sheet or the key that tells it from the file's other tables.
    part: str | None = None
    # Whether the first row would do as well for data as for a header.
    is_header_doubtful: bool = False
    # Known once the rows were read: how many span several lines, and the first line of the first.
    spanning: tuple[int, int] | None = None
    # Set once questions were taken out of SQuAD's nesting: the key that held them.
    nested_in: str | None = None
    # What the file holds beside its tables.
    left_out: list[LeftOut] = field(default_factory=list)

    @property
    def title(self) -> str:
        inside = f"the {'sheet' if self.sheet else 'list'} {quote(self.part)} of " if self.part else ""
        return inside + quote(self.file.name, 100)
