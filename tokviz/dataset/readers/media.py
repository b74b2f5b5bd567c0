"""Rows that come with pictures, videos or sounds."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tokviz.case.pictures import MEDIA_COLUMNS, Folder, Part, kind_of, media_in_row, part_for, sources_in, with_sizes
from tokviz.dataset.converters import parsed
from tokviz.dataset.readers.columns import folded

# A photograph takes megabytes.
MEDIA_ROWS_AT_ONCE = 8
_CHARACTERS_SHOWN = 200


def is_media_column(name: object) -> bool:
    return folded(str(name)) in MEDIA_COLUMNS


def few_at_once(items: Iterable[Any], most: int) -> Iterator[list[Any]]:
    """Lists of `most` rows, or of fewer where they may hold photographs."""
    some, heavy = [], 0
    for item in items:
        some.append(item)
        heavy += type(item) is not str and _may_hold_media(item)
        if len(some) == most or heavy == MEDIA_ROWS_AT_ONCE:
            yield some
            some, heavy = [], 0
    if some:
        yield some


def _may_hold_media(item: Any) -> bool:
    if type(item) is list:
        return _has_parts(item)
    if isinstance(item, dict):
        for name, value in item.items():
            if name in MEDIA_COLUMNS or (type(value) is list and _has_parts(value)):
                return True
    return False


def _has_parts(chat: list[Any]) -> bool:
    is_of_objects = bool(chat) and type(chat[0]) is dict
    return is_of_objects and any(type(each) is dict and type(each.get("content")) is list for each in chat)


def media_parts(row: Mapping[str, Any], folder: Folder) -> dict[str, list[Part]]:
    """A CSV file holds a list as text."""
    cells = {key: row[key] for key in row.keys() & MEDIA_COLUMNS}
    printed = (
        key for key, cell in cells.items() if isinstance(cell, str) and cell.startswith(("['", '["', "[{", "[]"))
    )
    return media_in_row(cells | {key: parsed(cells[key]) for key in printed}, folder)


def content_text(content: Any) -> str:
    """A message's content as it reads in a line about its row."""
    return " ".join(map(_part_text, content)) if isinstance(content, list) else str(content)


def _part_text(part: Any) -> str:
    if not (kind := kind_of(part)):
        return str(part.get("text", part) if isinstance(part, dict) else part)
    return f"[{kind} {part['width']} × {part['height']}]" if {"width", "height"} <= part.keys() else f"[{kind}]"


def to_show(name: str, cell: Any) -> Any:
    """A cell without its photographs."""
    if not is_media_column(name) or cell is None:
        return with_sizes(cell, None)
    kind = MEDIA_COLUMNS[folded(name)]
    return ", ".join(
        _part_text(part_for(kind, each, None)) if isinstance(each, dict | bytes) else str(each)[:_CHARACTERS_SHOWN]
        for each in sources_in(cell)
    )
