"""XLSX workbooks."""

import warnings
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice, pairwise
from math import inf
from typing import Any
from zipfile import ZipFile

from tokviz.case import limits
from tokviz.dataset.readers.columns import folded
from tokviz.dataset.readers.files import DataFile, LeftOut
from tokviz.dataset.readers.headers import Header, SplitLine, find_header, under_header
from tokviz.dataset.readers.table import HEAD_ROWS, Bad, Items, ReadOptions, Table
from tokviz.errors import TokvizError
from tokviz.wording import listing, quote

_ROW_BYTES = 4 * limits.ROW_CHARACTERS
_WIDEST_GAP = 50


def read_workbook(file: DataFile, reading: ReadOptions) -> list[Table]:
    """The named sheet, or all that are not hidden."""
    _check_row_sizes(file)
    with _workbook(file) as book:
        titles = tuple(sheet.title for sheet in book.worksheets)
        shown = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"] or list(titles)
        wanted = [title for title in titles if folded(title) == folded(reading.sheet)] if reading.sheet else shown
        headers = {title: _header(file, book[title], reading if title in wanted else ReadOptions()) for title in titles}
    if not wanted:
        known = listing(map(quote, titles), 12)
        raise TokvizError(f"{quote(file.name)} has no sheet {quote(reading.sheet or '')}, only {known}: pick one.")
    filled = {title: header for title, header in headers.items() if header}
    why = "not the sheet that was picked" if reading.sheet else "hidden"
    others = [
        LeftOut(f"the sheet {quote(title)} of {quote(file.name)}", why, may_be_rows=not reading.sheet)
        for title in filled
        if title not in wanted
    ]

    def table(title: str, header: Header) -> Table:
        def items(_: object) -> Items:
            with _workbook(file) as book:
                yield from under_header(_rows(file, book[title], made.left_out), header, is_sheet=True)

        made = Table(file, items, header.columns, "sheet row", header_line=header.line, sheet=title, sheets=titles)
        made.part, made.is_header_doubtful = title if len(filled) > 1 else None, header.is_doubtful
        made.left_out = [*others, *header.titles(made.title)]
        return made

    return [table(title, header) for title, header in filled.items() if title in wanted]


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
def _workbook(file: DataFile, data_only: bool = False) -> Iterator[Any]:
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module="openpyxl")  # They are about styles.
    with file.open() as stream, closing(load_workbook(stream, read_only=True, data_only=data_only)) as book:
        yield book


def _header(file: DataFile, sheet: Any, reading: ReadOptions) -> Header | None:
    head = list(islice(_rows(file, sheet, []), HEAD_ROWS + (reading.header_line or 0)))
    # A stray cell far to the right of the table makes no column.
    used = sorted(
        {index for _, cells in head if not isinstance(cells, Bad) for index, cell in enumerate(cells) if cell}
    )
    ends = (before for before, after in pairwise([*used, inf]) if after - before > _WIDEST_GAP)
    rows = list(_padded(iter(head), int(next(ends, -1)) + 1))
    # The header line that was given may be another sheet's.
    return find_header(rows, reading) or find_header(rows, replace(reading, header_line=0))


def _values(file: DataFile, sheet: Any, left_out: list[LeftOut]) -> Iterator[list[Any]]:
    """Each row's values. A formula gives its saved result, or else its text, as one that only starts with = must."""
    unsaved = LeftOut(f"the results of formulas in {quote(file.name, 100)}", "not saved, so their own text is read")
    sheet.reset_dimensions()  # Some writers state a size that is too small.
    with closing(_saved_rows(file, sheet.title)) as saved_rows:
        for number, cells in enumerate(sheet.iter_rows()):
            values = [cell.value for cell in cells]
            if formulas := [at for at, cell in enumerate(cells) if cell.data_type == "f"]:
                saved = next(row for at, row in saved_rows if at == number)
                for at in formulas:
                    if saved[at].value is not None or saved[at].data_type == "str":
                        values[at] = saved[at].value
                    else:
                        values[at] = getattr(values[at], "text", values[at])
                        left_out += [] if unsaved in left_out else [unsaved]
            yield values


def _saved_rows(file: DataFile, title: str) -> Generator[tuple[int, Any], None, None]:
    """openpyxl gives either formulas or their results, so a sheet that has some is read twice."""
    with _workbook(file, data_only=True) as book:
        book[title].reset_dimensions()
        yield from enumerate(book[title].iter_rows())


def _rows(file: DataFile, sheet: Any, left_out: list[LeftOut]) -> Iterator[SplitLine]:
    from openpyxl.utils.escape import unescape

    for number, values in enumerate(_values(file, sheet, left_out), 1):
        if sum(len(value) for value in values if isinstance(value, str)) > limits.ROW_CHARACTERS:
            yield number, Bad(f"is over {limits.ROW_CHARACTERS:,} characters long")
        elif any(value is not None for value in values):
            yield number, ["" if value is None else unescape(str(value)) for value in values]


def _padded(rows: Iterator[SplitLine], width: int) -> Iterator[SplitLine]:
    """A sheet stores no cell after a row's last value."""
    return ((number, cells if isinstance(cells, Bad) else [*cells, *[""] * width][:width]) for number, cells in rows)
