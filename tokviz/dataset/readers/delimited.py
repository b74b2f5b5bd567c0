"""CSV, TSV and plain text."""

import csv
from collections import deque
from collections.abc import Iterator
from itertools import islice

from tokviz.case import limits
from tokviz.dataset.readers.columns import NUMBER
from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.headers import Header, SplitLine, find_header, under_header
from tokviz.dataset.readers.table import HEAD_ROWS, Bad, Items, ReadOptions, Table
from tokviz.dataset.readers.text_files import TextFile, as_text
from tokviz.errors import TokvizError
from tokviz.wording import quote

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}


def read_delimited(file: DataFile, reading: ReadOptions) -> list[Table]:
    text = as_text(file, reading.encoding)
    if not any(line.strip() for line in text.lines()):
        return []
    ways = sorted(_ways(text, reading), key=lambda way: way[1].rank, reverse=True)
    if file.format == "text" and not reading.separator:
        # Excel's "Unicode text" is a table, but a line of prose may hold any separator.
        ways = [way for way in ways if _is_table(*way, reading)]
        if not ways:
            return [Table(file, lambda _: _plain_lines(text), encoding=text.encoding)]
    if not ways:
        where = f"at line {reading.header_line}" if reading.header_line else "that can be split into fields"
        raise TokvizError(f"{quote(file.name)} has no row {where}: check the header line and the quotation marks.")
    (separator, header), *others = ways
    if rivals := [other for other, its in others if its.rank == header.rank and len(header.cells) > 1 < len(its.cells)]:
        raise TokvizError(
            f"{quote(file.name)} splits as steadily at each {SEPARATORS[separator]} as at each "
            f"{SEPARATORS[rivals[0]]}: set the separator."
        )
    spaced = len(header.cells) > 1 and all(cell.startswith(" ") for cell in header.cells[1:])

    def noting_spans(rows: Iterator[SplitLine]) -> Iterator[SplitLine]:
        total = first = 0
        for line, cells in rows:
            if line >= header.line and type(cells) is list and ("\n" in (row := "".join(cells)) or "\r" in row):
                total, first = total + 1, first or line
            yield line, cells
        table.spanning = (total, first) if total else None

    def items(_: object) -> Items:
        return under_header(noting_spans(split_rows(text.lines(), separator, spaced)), header)

    table = Table(file, items, header.columns, "line", text.encoding, separator, header.line)
    table.is_header_doubtful, table.left_out = header.is_doubtful, header.titles(table.title)
    return [table]


def _ways(text: TextFile, reading: ReadOptions) -> Iterator[tuple[str, Header]]:
    """Each separator with the header that it gives. The one that the file's name promises comes first."""
    separators = sorted(SEPARATORS, key=lambda each: each != ("," if text.file.format == "CSV" else "\t"))
    for separator in [reading.separator] if reading.separator else separators:
        rows = split_rows(text.lines(), separator, spaced=False)
        if header := find_header(islice(rows, HEAD_ROWS + (reading.header_line or 0)), reading):
            yield separator, header


def _is_table(separator: str, header: Header, reading: ReadOptions) -> bool:
    if len(header.cells) == 1:
        return bool(reading.header_line) or (header.has_named and header.line == 1)
    return header.has_named or (
        header.steadiness >= 0.9 and header.line > 0 and (header.has_usual or separator == "\t")
    )


def _plain_lines(text: TextFile) -> Items:
    for number, line in enumerate(text.lines(), 1):
        if not line.isspace():
            yield number, line.rstrip("\r\n")


def split_rows(lines: Iterator[str], separator: str, spaced: bool) -> Iterator[SplitLine]:
    """Each row's first line and its fields. With `spaced`, a space follows each separator.

    An unclosed quotation mark swallows the lines after it, so those are read again.
    """
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
    taken: list[str] = []
    again: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    number, width = 1, 0
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=spaced, strict=True):
                if separator == "\t" and _are_whole_rows(taken, width or len(cells)):
                    yield from enumerate((line.rstrip("\r\n").split("\t") for line in taken), number)
                elif len(taken) > 1 and _joins_rows(taken, cells, separator):
                    raise csv.Error
                else:
                    yield number, cells
                    width = len(cells) or width
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # Many TSV files quote nothing, so that a quotation mark is part of the text.
            literal = taken[0].rstrip("\r\n").split("\t")
            yield number, literal if separator == "\t" else Bad("has a quotation mark that does not close its field")
            again.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()


def _are_whole_rows(lines: list[str], width: int) -> bool:
    """Whether lines that two quotation marks would join each have all their fields, so that the marks are text."""
    return len(lines) > 1 and width > 1 and all(line.count("\t") == width - 1 for line in lines if line.strip())


def _joins_rows(lines: list[str], cells: list[str], separator: str) -> bool:
    """Whether a later quotation mark closes a stray one, so that the lines between them were rows of their own.

    A text of several lines may hold separators too, so each line needs a number or one word wherever this row has one.
    """
    at = next((at for at, cell in enumerate(cells) if "\n" in cell or "\r" in cell), 0)
    places = [place for place in (*range(at), *range(at + 1 - len(cells), 0)) if _kind(cells[place])]
    split = [line.rstrip("\r\n").split(separator) for line in lines if line.strip()]
    return len(places) * (len(split) - 1) > 1 and all(
        len(parts) >= len(cells)
        and not parts[at].startswith(" ")
        and all(_kind(parts[place]) == _kind(cells[place]) for place in places)
        for parts in split
    )


def _kind(cell: str) -> str | None:
    return None if not cell or " " in cell else "number" if NUMBER.fullmatch(cell) else "word"
