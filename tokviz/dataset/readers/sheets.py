"""XLSX workbooks."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice, pairwise
from math import inf
from typing import Any
from zipfile import ZipFile

from tokviz.case import limits
from tokviz.dataset.readers.columns import folded
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.headers import Header, SplitLine, find_header, under_header
from tokviz.dataset.readers.table import HEAD_ROWS, Bad, EmptyFileError, ReadOptions, Record, Table
from tokviz.errors import TokvizError
from tokviz.wording import listing, quote

_ROW_BYTES = 4 * limits.ROW_CHARACTERS
_WIDEST_GAP = 50


def read_workbook(file: DataFile, reading: ReadOptions) -> Table:
    """The named sheet, or the first that is not hidden and has a text column."""
    _check_row_sizes(file)
    with _workbook(file) as book:
        titles = tuple(sheet.title for sheet in book.worksheets)
        shown = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"] or list(titles)
        wanted = [title for title in titles if folded(title) == folded(reading.sheet)] if reading.sheet else shown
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

    return Table(file, header.columns, records, "sheet row", None, None, header.line, title, titles, header.is_doubtful)


def _check_row_sizes(file: DataFile) -> None:
    """openpyxl builds a whole cell before anyone can refuse it, and a small file can unpack into a huge one."""
    with file.open() as stream, ZipFile(stream) as archive:
        for member in (each for each in archive.infolist() if each.file_size > _ROW_BYTES and "xml" in each.filename):
            with archive.open(member) as part:
                since_end = 0
                while block := part.read(2**20):
                    since_end = 0 if b"row>" in block or b"si>" in block else since_end + len(block)
                    if since_end > _ROW_BYTES:
                        raise file.row_too_long()


@contextmanager
def _workbook(file: DataFile) -> Iterator[Any]:
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module="openpyxl")  # They are about styles.
    with file.open() as stream, closing(load_workbook(stream, read_only=True, data_only=True)) as book:
        yield book


def _header(sheet: Any, reading: ReadOptions) -> Header | None:
    head = list(islice(_rows(sheet), HEAD_ROWS + (reading.header_line or 0)))
    # A stray cell far to the right of the table makes no column.
    used = sorted(
        {index for _, cells in head if not isinstance(cells, Bad) for index, cell in enumerate(cells) if cell}
    )
    ends = (before for before, after in pairwise([*used, inf]) if after - before > _WIDEST_GAP)
    return find_header(_padded(iter(head), int(next(ends, -1)) + 1), reading)


def _rows(sheet: Any) -> Iterator[SplitLine]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some writers state a size that is too small.
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if sum(len(value) for value in values if isinstance(value, str)) > limits.ROW_CHARACTERS:
            yield number, Bad(f"is over {limits.ROW_CHARACTERS:,} characters long")
        elif any(value is not None for value in values):
            yield number, ["" if value is None else unescape(str(value)) for value in values]


def _padded(rows: Iterator[SplitLine], width: int) -> Iterator[SplitLine]:
    """A sheet stores no cell after a row's last value, and its cells never slip into another column."""
    return ((number, cells if isinstance(cells, Bad) else [*cells, *[""] * width][:width]) for number, cells in rows)
