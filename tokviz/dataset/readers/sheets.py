"""XLSX workbooks."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any

from tokviz.dataset.readers.columns import folded
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.headers import Header, SplitLine, find_header, under_header
from tokviz.dataset.readers.table import HEAD_ROWS, EmptyFileError, ReadOptions, Record, Table
from tokviz.errors import TokvizError
from tokviz.wording import listing, quote


def read_workbook(file: DataFile, reading: ReadOptions) -> Table:
    """The named sheet, or the first that has a text column."""
    with _workbook(file) as book:
        titles = tuple(sheet.title for sheet in book.worksheets)
        wanted = [title for title in titles if not reading.sheet or folded(title) == folded(reading.sheet)]
        headers = {title: header for title in wanted if (header := _header(book[title], reading))}
    if not wanted:
        known = listing(map(quote, titles), 12)
        raise TokvizError(f"{quote(file.name)} has no sheet {quote(reading.sheet or '')}, only {known}: pick one.")
    if not headers:
        raise EmptyFileError(file)
    title = max(headers, key=lambda each: (headers[each].has_named, headers[each].has_usual))
    header = headers[title]

    def records(names: Sequence[str]) -> Iterator[Record]:
        with _workbook(file) as book:
            yield from under_header(_padded(_rows(book[title]), len(header.cells)), header, names)

    return Table(file, header.columns, records, "sheet row", header_line=header.line, sheet=title, sheets=titles)


@contextmanager
def _workbook(file: DataFile) -> Iterator[Any]:
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module="openpyxl")  # They are about styles.
    with file.open() as stream, closing(load_workbook(stream, read_only=True, data_only=True)) as book:
        yield book


def _header(sheet: Any, reading: ReadOptions) -> Header | None:
    head = list(islice(_rows(sheet), HEAD_ROWS + (reading.header_line or 0)))
    return find_header(_padded(iter(head), max((len(cells) for _, cells in head), default=0)), reading)


def _rows(sheet: Any) -> Iterator[SplitLine]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some writers state a size that is too small.
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if any(value is not None for value in values):
            yield number, ["" if value is None else unescape(str(value)) for value in values]


def _padded(rows: Iterator[SplitLine], width: int) -> Iterator[SplitLine]:
    """A sheet stores no cell after a row's last value, and its cells never slip into another column."""
    return ((number, [*cells, *[""] * width][:width]) for number, cells in rows)
