"""Several files of any format as one stream of rows, in chunks that are ready to tokenize."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tokviz.case import limits
from tokviz.case.pasted import read_value
from tokviz.dataset.readers.columns import Columns, find_column
from tokviz.dataset.readers.delimited import read_delimited
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.sheets import read_workbook
from tokviz.dataset.readers.structured import read_arrow, read_json
from tokviz.dataset.readers.table import Bad, EmptyFileError, ReadOptions, Table
from tokviz.errors import TokvizError
from tokviz.jobs import Progress

_READERS = {"JSON": read_json, "JSONL": read_json, "Parquet": read_arrow, "Arrow": read_arrow, "XLSX": read_workbook}
_CHUNK_ROWS = 2_000
_CHUNK_CHARACTERS = 400_000
MOST_LISTED = 1_000
_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant"}


class DataRow(NamedTuple):
    # Among the rows of all the files, from 1. Bad rows have numbers too.
    number: int
    table: Table
    line: int
    # One text, two texts, or one list of messages.
    inputs: Sequence[Any]


@dataclass
class Skipped:
    total: int = 0
    first: list[tuple[DataRow, str]] = field(default_factory=list)

    def add(self, row: DataRow, reason: str) -> None:
        self.total += 1
        if len(self.first) < MOST_LISTED:
            self.first.append((row._replace(inputs=()), reason))


def open_tables(files: Sequence[DataFile], reading: ReadOptions, may_be_empty: bool = False) -> Iterator[Table]:
    """Each file's table. An empty file is an error only where all are."""
    empty = []
    for file in files:
        try:
            if file.size == 0:
                raise EmptyFileError(file)
            yield _READERS.get(file.format, read_delimited)(file, reading)
        except EmptyFileError as error:
            empty.append(error)
    if len(empty) == len(files) and not may_be_empty:
        raise empty[0]


def chunks(tables: Iterator[Table], columns: Columns, skipped: Skipped, progress: Progress) -> Iterator[list[DataRow]]:
    chunk: list[DataRow] = []
    number = characters = 0
    is_chat = columns.kind == "chats"
    for table in tables:
        for line, values in table.records([find_column(table, name) for name in columns.names]):
            number += 1
            inputs = _chat(values, columns) if is_chat and not isinstance(values, Bad) else values
            size = inputs if isinstance(inputs, Bad) else len(str(inputs)) if is_chat else _size(inputs, columns)
            if isinstance(size, Bad):
                skipped.add(DataRow(number, table, line, ()), size)
                if skipped.total % _CHUNK_ROWS == 0:
                    progress(f"Skipped {skipped.total:,} rows", None)
                continue
            chunk.append(DataRow(number, table, line, inputs))
            characters += size
            if len(chunk) == _CHUNK_ROWS or characters > _CHUNK_CHARACTERS:
                yield chunk
                chunk, characters = [], 0
    if chunk:
        yield chunk


def draw(all_chunks: Iterator[list[DataRow]], size: int) -> tuple[list[list[DataRow]], int]:
    """Chunks of `size` rows drawn uniformly, the same ones each time, and how many rows there were."""
    chance = random.Random(0)
    kept: list[DataRow] = []
    seen = 0
    for seen, row in enumerate((row for chunk in all_chunks for row in chunk), 1):
        if seen <= size:
            kept.append(row)
        elif (slot := chance.randrange(seen)) < size:
            kept[slot] = row
    kept.sort(key=lambda row: row.number)
    step = max(1, min(_CHUNK_ROWS, _CHUNK_CHARACTERS * len(kept) // (1 + sum(len(str(row.inputs)) for row in kept))))
    return [kept[start : start + step] for start in range(0, len(kept), step)], seen


def _size(values: Sequence[Any], columns: Columns) -> int | Bad:
    size = 0
    for value in values:
        if type(value) is not str:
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
    return Bad(f"has no {column}" if value is None else f"has {kind} as its {column}, not text")


def _chat(values: Sequence[Any], columns: Columns) -> Sequence[Any] | Bad:
    messages: list[dict[str, Any]] = []
    for value, name, is_list, role in zip(
        values, columns.names, columns.hold_messages, ("user", "assistant"), strict=False
    ):
        if value is None or not (is_list or isinstance(value, str)):
            return _not_text(value, name)
        try:
            given = read_value(value, name) if is_list and isinstance(value, str) else value
        except TokvizError:
            given = None
        given = given if is_list else [{"role": role, "content": given}]
        if not (isinstance(given, list) and given and all(isinstance(message, dict) for message in given)):
            return Bad(f"has no list of messages as its {name}")
        messages += map(_message, given)
    if not all(isinstance(each.get("role"), str) and ("content" in each or "tool_calls" in each) for each in messages):
        return Bad("has a message without a role or a content")
    return (messages,)


def _message(given: dict[str, Any]) -> dict[str, Any]:
    if "role" not in given and isinstance(role := given.get("from"), str):
        given = {"role": _SHAREGPT_ROLES.get(role, role), "content": given.get("value")}
    # Arrow gives each message every key that any message has.
    return {key: value for key, value in given.items() if value is not None}
