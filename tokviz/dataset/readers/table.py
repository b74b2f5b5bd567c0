"""What every format comes down to: named columns, and records that know their line."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from tokviz.dataset.readers.files import DataFile
from tokviz.errors import TokvizError
from tokviz.wording import quote

HEAD_ROWS = 200


class Bad(str):
    """In place of a row's values: why it cannot be used, worded to follow "line 7"."""


# A row's line, and its values in the columns that were asked for.
Record = tuple[int, Sequence[Any] | Bad]


class EmptyFileError(TokvizError):
    def __init__(self, file: DataFile) -> None:
        super().__init__(f"{quote(file.name)} is empty: give a file with a text in each row.")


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


@dataclass(frozen=True)
class Table:
    file: DataFile
    columns: list[str]
    records: Callable[[Sequence[str]], Iterator[Record]]
    # What a record's number counts.
    unit: str = "line"
    # Each is None in a format that has no such thing.
    encoding: str | None = None
    separator: str | None = None
    header_line: int | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    # Whether the first row would do as well for data as for a header.
    is_header_doubtful: bool = False
    # For questions that were taken out of SQuAD's nesting: the key that held them.
    nested_in: str | None = None

    @cached_property
    def head(self) -> list[tuple[int, Sequence[Any]]]:
        """The first good rows, with every column."""
        records = islice(self.records(self.columns), HEAD_ROWS)
        return [(line, values) for line, values in records if not isinstance(values, Bad)]

    @cached_property
    def first_values(self) -> dict[str, list[Any]]:
        """The head, by column."""
        return {name: [values[index] for _, values in self.head] for index, name in enumerate(self.columns)}
