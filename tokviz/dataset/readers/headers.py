"""Finding the header among the first rows of a sheet or a delimited file, and reading the rows under it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from tokviz.dataset.readers.columns import NUMBER, folded, has_usual_name
from tokviz.dataset.readers.files import LeftOut
from tokviz.dataset.readers.table import Bad, Items, ReadOptions
from tokviz.wording import count

SplitLine = tuple[int, list[str] | Bad]
_MOST_TITLE_ROWS = 30
_YEAR = re.compile(r"(?:19|20)\d\d")


@dataclass(frozen=True)
class Header:
    # 0 where the file has none.
    line: int
    cells: list[str]
    # Whether it has the named columns, and whether it has a name that text columns usually have.
    has_named: bool
    has_usual: bool
    # The share of the rows under it that have as many fields.
    steadiness: float
    is_doubtful: bool = False
    # The rows above it that hold anything.
    above: int = 0

    @property
    def columns(self) -> list[str]:
        names = [cell.strip() or f"column {number}" for number, cell in enumerate(self.cells, 1)]
        times = Counter(names)
        return [name if times[name] == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)]

    def titles(self, of: str) -> list[LeftOut]:
        return [LeftOut(f"{count(self.above, 'line')} of {of}", "above the header")] if self.above else []

    @property
    def rank(self) -> tuple[bool, bool, bool, bool, bool, float]:
        """Higher is likelier, among the ways to read one file."""
        is_wide, is_steady = len(self.cells) > 1, self.steadiness >= 0.5
        splits = is_wide and (self.steadiness >= 0.9 or (is_steady and self.line > 0))
        return self.has_named, is_steady, self.has_usual, splits, not is_wide or splits, self.steadiness


def is_blank(cells: list[str]) -> bool:
    # A lone pair of quotation marks is how a one-column file writes an empty text.
    return cells != [""] and not "".join(cells).strip()


def find_header(head: Iterable[SplitLine], reading: ReadOptions) -> Header | None:
    """None where `head` has no row to take it from."""
    rows = [(line, cells) for line, cells in head if not isinstance(cells, Bad) and not is_blank(cells)]
    if not rows:
        return None
    wanted = set(map(folded, reading.named))

    def header(line: int, cells: list[str]) -> Header:
        under = [row for at, row in rows if at > line]
        steadiness = sum(_fits(row, len(cells)) for row in under) / len(under) if under else 0.5
        has_named, above = bool(wanted & set(map(folded, cells))), sum(at < line for at, _ in rows)
        return Header(line, cells, has_named, has_usual_name(cells), steadiness, above=above)

    usual_width = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
    headless = header(0, [""] * usual_width)
    if reading.header_line is not None:
        return next(
            (header(*row) for row in rows if row[0] == reading.header_line), None if reading.header_line else headless
        )
    candidates = [header(*row) for row in rows[:_MOST_TITLE_ROWS]]
    steady = [each for each in candidates if each.steadiness >= 0.5 and (each is not candidates[-1] or len(rows) == 1)]
    if named := [each for each in (*steady, *candidates) if each.has_named]:
        return named[0]
    last_used = {index: line for line, cells in rows for index, cell in enumerate(cells) if cell and not cell.isspace()}
    full = [each for each in steady if _is_full(each, last_used)]
    for each in full:
        if each.has_usual and not any(map(NUMBER.fullmatch, each.cells)):
            # Rows as full as the header are seldom its titles, and a word such as "review" may be a value.
            return replace(each, is_doubtful=full.index(each) > (len(each.cells) == 1))
        # Plain names are no title, so a usual name further down is only a value.
        if len(each.cells) > 1 and all(cell.strip().isidentifier() for cell in each.cells):
            break
    if candidates[0].has_usual:
        return candidates[0]
    likeness = _header_likeness(full[0], rows) if full else -1
    if likeness < 0:
        return headless
    # A lone column has no other to show by its numbers that the first line is a header.
    is_phrase = len(full[0].cells) == 1 and " " in full[0].cells[0].strip()
    return replace(full[0], is_doubtful=likeness == 0 or is_phrase)


def _fits(cells: list[str], width: int) -> bool:
    """Empty fields past the last column do no harm."""
    return len(cells) >= width and not "".join(cells[width:]).strip()


def _is_full(header: Header, last_used: dict[int, int]) -> bool:
    """A spreadsheet pads its title with empty fields. A header leaves few columns unnamed, such as pandas' index."""
    used = {index for index, line in last_used.items() if line > header.line}
    named = {index for index, cell in enumerate(header.cells) if cell.strip()}
    return 2 * len(named) > len(used - ({0} - named))


def _header_likeness(header: Header, rows: list[tuple[int, list[str]]]) -> int:
    """Each cell is held against the values under it. Above 0 the row is a header, and below 0 it is data."""
    if header.cells == [str(index) for index in range(len(header.cells))]:  # pandas' names for unnamed columns
        return 1
    under = [cells for line, cells in rows if line > header.line and (cells != header.cells or len(cells) == 1)]
    return sum(
        _cell_likeness(
            cell.strip(), [value for cells in under for each in cells[index : index + 1] if (value := each.strip())]
        )
        for index, cell in enumerate(header.cells)
        if cell.strip()
    )


def _cell_likeness(cell: str, values: list[str]) -> int:
    def most(trait: Callable[[str], object]) -> bool:
        return 2 * sum(bool(trait(value)) for value in values) > len(values)

    if cell in values:
        return -3
    if NUMBER.fullmatch(cell):
        return 1 if _YEAR.fullmatch(cell) and not most(_YEAR.fullmatch) else -3
    if most(NUMBER.fullmatch) or (cell.endswith("?") and not any(value.endswith("?") for value in values)):
        return 3
    words = len(cell.split())
    # A column of a few kinds would have this cell among them.
    if most(lambda value: len(value.split()) > 2 * words) or 3 * len(set(values)) <= len(values):
        return 1
    is_name = cell.isidentifier() and not most(lambda value: value.isidentifier() and value.islower() == cell.islower())
    return 1 if is_name else -1 if words > 1 or not cell.replace("-", "_").isidentifier() else 0


def under_header(rows: Iterable[SplitLine], header: Header, is_sheet: bool = False) -> Items:
    """A sheet's cells never slip into another column, so one past the header is a column of its own."""
    names, width = header.columns, len(header.cells)
    for line, cells in rows:
        if line <= header.line:
            continue
        if isinstance(cells, Bad):
            yield line, cells
        elif is_blank(cells) or (cells == [""] and width > 1):
            continue
        elif width > 1 and cells == header.cells:
            yield line, Bad("repeats the header")
        elif len(cells) == width or _fits(cells, width):
            yield line, dict(zip(names, cells, strict=False))
        elif is_sheet:
            further = {f"column {number}": cell for number, cell in enumerate(cells, 1) if number > width and cell}
            yield line, dict(zip(names, [*cells, *[""] * width], strict=False)) | further
        else:
            yield line, Bad(f"has {count(len(cells), 'field')}, and the table has {width}")
