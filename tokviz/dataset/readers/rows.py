"""Several files of any format as one stream of rows, in chunks that are ready to tokenize."""

import random
from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tokviz.dataset.readers.arrow import read_arrow
from tokviz.dataset.readers.columns import find_column, folded
from tokviz.dataset.readers.conll import read_conll
from tokviz.dataset.readers.delimited import read_delimited
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.inputs import row_inputs
from tokviz.dataset.readers.json_files import read_json
from tokviz.dataset.readers.shapes import SHAPES, Columns
from tokviz.dataset.readers.sheets import read_workbook
from tokviz.dataset.readers.table import Bad, EmptyFileError, ReadOptions, Table
from tokviz.jobs import Progress

_READERS = {
    "JSON": read_json,
    "JSONL": read_json,
    "Parquet": read_arrow,
    "Arrow": read_arrow,
    "XLSX": read_workbook,
    "CoNLL": read_conll,
}
_CHUNK_ROWS = 2_000
_CHUNK_CHARACTERS = 400_000
MOST_LISTED = 1_000
REFUSED = "is refused by the chat template"


class RowOrigin(NamedTuple):
    file: str
    # What a row's `line` counts.
    unit: str


class DataRow(NamedTuple):
    # Among the rows of all the files, from 1. Bad rows have numbers too.
    number: int
    origin: RowOrigin
    line: int
    # One text or two. For the other kinds, one object, or one for each side of a preference.
    inputs: Sequence[Any]
    # Its value in the column that the rows are grouped by.
    group: Any = None


@dataclass
class Skipped:
    total: int = 0
    first: list[tuple[DataRow, str]] = field(default_factory=list)
    # How many of them the chat template refused.
    refused: int = 0

    def __copy__(self) -> "Skipped":
        return replace(self, first=list(self.first))

    def add(self, row: DataRow, reason: str) -> None:
        self.total += 1
        self.refused += reason.startswith(REFUSED)
        self._list(row._replace(inputs=()), reason)

    def merge(self, other: "Skipped") -> None:
        self.total += other.total
        self.refused += other.refused
        for each in other.first:
            self._list(*each)

    def _list(self, row: DataRow, reason: str) -> None:
        insort(self.first, (row, reason), key=lambda each: each[0].number)
        del self.first[MOST_LISTED:]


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


def chunks(
    tables: Iterator[Table], columns: Columns, skipped: Skipped, progress: Progress, by: str | None = None
) -> Iterator[list[DataRow]]:
    return in_chunks(_sized_rows(tables, columns, skipped, progress, by))


def _sized_rows(
    tables: Iterator[Table], columns: Columns, skipped: Skipped, progress: Progress, by: str | None
) -> Iterator[tuple[DataRow, int]]:
    number = 0
    for table in tables:
        present, origin = _present(table, columns), RowOrigin(table.file.name, table.unit)
        names = [*present.values(), *([find_column(table, by)] if by else [])]
        for line, values in table.records(names):
            number += 1
            group = None
            if by and not isinstance(values, Bad):
                *values, group = values
            inputs, size = ((), values) if isinstance(values, Bad) else row_inputs(present, values, columns)
            if isinstance(size, Bad):
                skipped.add(DataRow(number, origin, line, ()), size)
                if skipped.total % _CHUNK_ROWS == 0:
                    progress(f"Skipped {skipped.total:,} rows", None)
            else:
                yield DataRow(number, origin, line, inputs, group), size


def in_chunks(rows: Iterable[tuple[DataRow, int]]) -> Iterator[list[DataRow]]:
    """Each row comes with about how many characters it has."""
    chunk: list[DataRow] = []
    characters = 0
    for row, size in rows:
        chunk.append(row)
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


def _present(table: Table, columns: Columns) -> dict[str, str]:
    """The columns in this table. A later file may lack one that the shape can do without."""
    optional = {each.split("|")[0] for each in SHAPES[columns.shape].takes} if columns.shape in SHAPES else set()
    has = set(map(folded, table.columns))
    wanted = columns.by_key.items()
    return {key: find_column(table, name) for key, name in wanted if key not in optional or folded(name) in has}
