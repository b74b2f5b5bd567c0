"""Finding the header among the first rows of a sheet or a delimited file, and reading the rows under it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tokviz.dataset.readers.columns import NUMBER, folded, has_usual_name
from tokviz.dataset.readers.table import Bad, ReadOptions, Record
from tokviz.wording import count

SplitLine = tuple[int, list[str] | Bad]
_MOST_TITLE_ROWS = 30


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

    @property
    def columns(self) -> list[str]:
        names = [cell.strip() or f"column {number}" for number, cell in enumerate(self.cells, 1)]
        times = Counter(names)
        return [name if times[name] == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)]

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
        return Header(line, cells, bool(wanted & set(map(folded, cells))), has_usual_name(cells), steadiness)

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
    full = [each for each in steady if _is_full(each, rows)]
    for each in full:
        if each.has_usual and not any(map(NUMBER.fullmatch, each.cells)):
            return each
        # Plain names are no title, so a usual name further down is only a value.
        if len(each.cells) > 1 and all(cell.strip().isidentifier() for cell in each.cells):
            break
    if candidates[0].has_usual:
        return candidates[0]
    return full[0] if full and not _is_data(full[0], rows) else headless


def _fits(cells: list[str], width: int) -> bool:
    """Empty fields past the last column do no harm."""
    return len(cells) >= width and not "".join(cells[width:]).strip()


def _is_full(header: Header, rows: list[tuple[int, list[str]]]) -> bool:
    """A spreadsheet pads its title with empty fields. A header leaves few columns unnamed, such as pandas' index."""
    used = {index for line, cells in rows if line > header.line for index, cell in enumerate(cells) if cell.strip()}
    named = {index for index, cell in enumerate(header.cells) if cell.strip()}
    return 2 * len(named) > len(used - ({0} - named))


def _is_data(header: Header, rows: list[tuple[int, list[str]]]) -> bool:
    """A header holds no number, no value of its own column, and no sentence."""
    under = [cells for line, cells in rows if line > header.line and cells != header.cells]
    if header.cells == [str(index) for index in range(len(header.cells))]:  # pandas' names for unnamed columns
        return False
    return any(
        NUMBER.fullmatch(cell)
        or len(cell.split()) > 3
        or any(cell and cells[index : index + 1] == [cell] for cells in under)
        for index, cell in enumerate(header.cells)
    )


def under_header(rows: Iterable[SplitLine], header: Header, names: Sequence[str]) -> Iterator[Record]:
    indices = [header.columns.index(name) for name in names]
    width = len(header.cells)
    for line, cells in rows:
        if line <= header.line:
            continue
        if isinstance(cells, Bad):
            yield line, cells
        elif is_blank(cells) or (cells == [""] and width > 1):
            continue
        elif len(cells) != width and not _fits(cells, width):
            yield line, Bad(f"has {count(len(cells), 'field')}, and the table has {width}")
        elif width > 1 and cells == header.cells:
            yield line, Bad("repeats the header")
        else:
            yield line, [cells[index] for index in indices]
