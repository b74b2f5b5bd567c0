"""Data files with the columns that are measured, and an account of all that is not."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tokviz.dataset.readers.census import Census
from tokviz.dataset.readers.columns import folded, values_of
from tokviz.dataset.readers.contents import Contents, Part, read_contents
from tokviz.dataset.readers.files import MEDIA_FILE, DataFile, LeftOut
from tokviz.dataset.readers.inputs import row_inputs
from tokviz.dataset.readers.media import is_media_column
from tokviz.dataset.readers.rows import DataRow, RowOrigin, Skipped, in_chunks
from tokviz.dataset.readers.shapes import Columns, choose_columns, with_media_columns
from tokviz.dataset.readers.table import Bad, ReadOptions, Table
from tokviz.encoding.chats.process import start_ahead
from tokviz.jobs import Progress
from tokviz.wording import count, listing, quote

_SPLIT = re.compile(r"(?<![a-z])(train|test|validation|valid|val|dev|eval)(?![a-z])")
_SKIPS_A_STEP = 2_000


@dataclass(frozen=True)
class Data:
    contents: Contents
    reading: ReadOptions
    columns: Columns
    is_for_pictures: bool = False

    @classmethod
    def of(cls, contents: Contents, reading: ReadOptions) -> "Data":
        return cls(contents, reading, choose_columns(contents.census, reading))

    def with_media(self) -> "Data":
        """As a checkpoint that takes pictures reads it."""
        if self.is_for_pictures:
            return self
        return replace(self, columns=with_media_columns(self.columns, self.census, self.reading), is_for_pictures=True)

    @cached_property
    def parts(self) -> list[Part]:
        """The tables that have the columns, or all where none has."""
        return [part for part in self.contents.parts if not self._lacks(part)] or list(self.contents.parts)

    @cached_property
    def census(self) -> Census:
        return Census.of_all([part.census for part in self.parts])

    @property
    def table(self) -> Table:
        return self.parts[0].table

    @property
    def files(self) -> list[DataFile]:
        return list({id(part.table.file): part.table.file for part in self.parts}.values())

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)

    @property
    def splits(self) -> dict[str, int]:
        """The rows of each sheet, and of each split that the files' names tell."""
        rows: Counter[str] = Counter()
        for part in self.parts:
            named = _SPLIT.findall(part.table.file.name.lower())
            rows[part.table.part or part.table.file.split or (named[-1] if named else "")] += part.rows
        return {name: rows[name] for name in sorted(rows) if name}

    @cached_property
    def left_out(self) -> list[LeftOut]:
        read, whole = set(map(id, self.parts)), self.contents
        tables = [
            LeftOut(
                f"{part.table.title}, with {count(part.rows, 'row')}", f"no column {self._lacks(part)}", part.rows > 0
            )
            for part in whole.parts
            if id(part) not in read
        ]
        inside = [each for part in whole.parts for each in part.table.left_out if id(part) in read or each.may_be_rows]
        columns = columns_left_out(self.census, self.columns)
        files = [each for each in whole.left_out if not (self.columns.places_media and each.why == MEDIA_FILE.why)]
        return sorted({*files, *tables, *inside, *columns}, key=lambda each: (not each.may_be_rows, each))

    @property
    def unread(self) -> list[str]:
        return unread_columns(self.census, self.columns)

    @cached_property
    def unread_pictures(self) -> list[str]:
        """There are none where the checkpoint takes no pictures, or where a lone column was named."""
        is_alone = self.reading.column and self.columns.kind == "texts"
        return unread_pictures(self.census, self.columns) if self.is_for_pictures and not is_alone else []

    def chunks(self, skipped: Skipped, progress: Progress, by: str | None = None) -> Iterator[list[DataRow]]:
        """With `by`, each row has its value in that column as its group."""
        return in_chunks(self._sized_rows(skipped, progress, by))

    def _sized_rows(self, skipped: Skipped, progress: Progress, by: str | None) -> Iterator[tuple[DataRow, int]]:
        columns, number = self.columns, 0
        keys, names, files = columns.by_key, columns.names, len(self.files)
        for table in (part.table for part in self.parts):
            name = f"{table.file.name}, {table.part}" if len(self.parts) > files and table.part else table.file.name
            origin, is_text = RowOrigin(name, table.unit), names == ("text",)
            folder = table.file.folder
            for line, item in table.items([*names, by] if by else names):
                number += 1
                if type(item) is Bad:
                    size: int | Bad = item
                else:
                    values = (item,) if is_text and type(item) is str else values_of(item, names)
                    inputs, size = row_inputs(keys, values, columns, folder)
                if isinstance(size, Bad):
                    skipped.add(DataRow(number, origin, line, ()), size)
                    if skipped.total % _SKIPS_A_STEP == 0:
                        progress(f"Skipped {skipped.total:,} rows", None)
                else:
                    yield DataRow(number, origin, line, inputs, values_of(item, [by])[0] if by else None), size

    def _lacks(self, part: Part) -> str | None:
        """The columns that the shape cannot do without, and that no row of this table has."""
        has = set(map(folded, part.census.columns))
        missing = [quote(name) for name in self.columns.needed if folded(name) not in has]
        # A table of bad rows alone has no columns, and its rows are listed as skipped.
        return listing(missing) if missing and has else None


def open_data(files: Sequence[DataFile], reading: ReadOptions, progress: Progress = lambda *_: None) -> Data:
    data = Data.of(read_contents(files, reading, progress), reading)
    if data.columns.kind == "chats":
        start_ahead()
    return data


def columns_left_out(census: Census, columns: Columns) -> list[LeftOut]:
    read = (column for name, column in census.columns.items() if _is_read(name, census, columns))
    keys = {key for column in read for key in column.message_keys} if columns.kind == "chats" else ()
    return [
        *(LeftOut(quote(name), "another column") for name in unread_columns(census, columns)),
        *(LeftOut(f"the messages' key {quote(key)}", "unless the template writes it") for key in sorted(keys)),
    ]


def unread_columns(census: Census, columns: Columns) -> list[str]:
    """Those that hold text, bytes or media. An object counts by the columns inside it."""
    return sorted(
        name
        for name, each in census.columns.items()
        if each.holds_text or each.blobs or each.pictures or (is_media_column(name) and each.filled > each.objects)
        if not _is_read(name, census, columns)
    )


def unread_pictures(census: Census, columns: Columns) -> list[str]:
    """Beside ids, or beside pictures that are read, another column is likely to name the same ones."""
    if columns.kind == "ids" or any(map(is_media_column, columns.names)):
        return []
    return [name for name in unread_columns(census, columns) if census.columns[name].holds_pictures]


def _is_read(name: str, census: Census, columns: Columns) -> bool:
    if name in columns.names or folded(name) in set(map(folded, columns.names)) - census.twins:
        return True
    # pandas names a second "text" column "text.1", which lies inside no other.
    outer = name.partition(".")[0]
    is_inside = outer != name and outer in census.columns and census.columns[outer].objects > 0
    return is_inside and _is_read(outer, census, columns)
