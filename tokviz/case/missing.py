"""Values that stand for nothing: None, and the NaN that pandas and NumPy put in an empty cell."""

from collections.abc import Iterator
from typing import Any

# A batch keeps a value that JSON cannot carry as its text.
_AS_TEXT = {"nan": "NaN", "<NA>": "NA"}


def missing_name(value: object, may_be_text: bool = False) -> str | None:
    """What a missing value is called, or None for any other value."""
    if value is None:
        return "None"
    is_plain = isinstance(value, list | tuple | dict | int) or (isinstance(value, str) and not may_be_text)
    return None if is_plain else _AS_TEXT.get(str(value))


def missing_in(rows: Any, may_be_text: bool = False) -> Iterator[tuple[int, str]]:
    """The row and the name of each missing value."""
    for number, row in enumerate(rows if isinstance(rows, list | tuple) else [rows]):
        values = row if isinstance(row, list | tuple) else [row]
        for value in () if set(map(type, values)) <= {int, dict} else values:
            if name := missing_name(value, may_be_text):
                yield number, name
