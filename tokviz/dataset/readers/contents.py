"""A first pass over all the files, which takes account of every table and column in them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from tokviz.dataset.readers.arrow import read_arrow
from tokviz.dataset.readers.census import Census
from tokviz.dataset.readers.columns import values_of
from tokviz.dataset.readers.conll import read_conll
from tokviz.dataset.readers.delimited import read_delimited
from tokviz.dataset.readers.files import DataFile, LeftOut
from tokviz.dataset.readers.folders import unpacked
from tokviz.dataset.readers.json_files import read_json
from tokviz.dataset.readers.media import few_at_once, to_show
from tokviz.dataset.readers.sheets import read_workbook
from tokviz.dataset.readers.table import Bad, ReadOptions, Table
from tokviz.errors import TokvizError
from tokviz.jobs import Progress
from tokviz.wording import count, listing, quote

_READERS = {
    "JSON": read_json,
    "JSONL": read_json,
    "Parquet": read_arrow,
    "Arrow": read_arrow,
    "XLSX": read_workbook,
    "CoNLL": read_conll,
}
# Few enough that rows of the longest kind fit in memory together.
_ROWS_AT_ONCE = 100
_ROWS_A_STEP = 10_000
_MOST_NAMED = 5
_ROWS_SHOWN = 20


@dataclass(frozen=True)
class Part:
    table: Table
    census: Census
    # The bad ones too.
    rows: int

    @cached_property
    def head(self) -> list[tuple[int, list[Any]]]:
        """The first good rows with their lines, to show and never to decide by."""
        names = list(self.census.columns)
        first = islice(self.table.items(names), _ROWS_SHOWN)
        return [
            (line, list(map(to_show, names, values_of(item, names)))) for line, item in first if type(item) is not Bad
        ]


@dataclass(frozen=True)
class Contents:
    files: Sequence[DataFile]
    parts: Sequence[Part]
    census: Census
    # The files that are not read.
    left_out: Sequence[LeftOut]


def read_contents(files: Sequence[DataFile], reading: ReadOptions, progress: Progress) -> Contents:
    # Two globs may match one file.
    distinct = {file.source.absolute() if isinstance(file.source, Path) else id(file): file for file in files}
    found = list(unpacked(distinct.values()))
    data_files = [file for file in found if not file.left_out]
    parts: list[Part] = []
    seen = 0
    for done, file in enumerate(data_files):
        for table in _READERS.get(file.format, read_delimited)(file, reading) if file.start else ():
            census, rows, items = Census(quote(file.name)), 0, table.items(None)
            census.declare(table.columns)
            for some in few_at_once(map(itemgetter(1), items), _ROWS_AT_ONCE):
                census.take([item for item in some if type(item) is not Bad])
                rows, seen = rows + len(some), seen + len(some)
                if seen % _ROWS_A_STEP < len(some):
                    progress(f"Looking through {seen:,} rows", done / len(data_files) if done else None)
            if rows or table.columns:
                parts.append(Part(table, census, rows))
    if not parts:
        raise TokvizError(f"{quote(data_files[0].name)} is empty: give a file with a text in each row.")
    census = Census.of_all([part.census for part in parts])
    if len(data_files) == 1:
        census.name = parts[0].census.name
    if not census.columns:
        raise TokvizError(f"{census.name} holds no rows: give a list of objects or of strings.")
    return Contents(data_files, parts, census, list(_files_left_out(found)))


def _files_left_out(files: Sequence[DataFile]) -> Iterator[LeftOut]:
    """A folder may hold a picture for each row, so many files of one kind are named together."""
    alike = defaultdict(list)
    for file in files:
        if file.left_out:
            alike[file.left_out].append(quote(file.name, 100))
    for kind, names in alike.items():
        together = [f"{count(len(names), kind.what)}, {listing(sorted(names), 3)}"]
        yield from (kind._replace(what=what) for what in (names if len(names) <= _MOST_NAMED else together))
